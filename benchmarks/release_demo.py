"""`meigara demo --direct`, beside that of version 0.1."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import release
from benchmarks.harness import Row


def rows(scratch: Path) -> Iterator[Row]:
    """Each side runs once, in an empty folder."""
    if release.python():
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            ours, theirs = release.both((Path(first), Path(second)), "demo", "--direct")
        yield Row("`meigara demo --direct`", "version 0.1", ours, theirs, 1, at_most=True)
