"""`meigara demo --direct`, beside that of version 0.1."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import release
from benchmarks.harness import Row, Timing, pooled

_REPEATS = 5


def rows(scratch: Path) -> Iterator[Row]:
    """The sides take turns, each time in an empty folder."""
    if release.python():
        turns = [_turn() for _ in range(_REPEATS)]
        ours, theirs = (pooled(list(side)) for side in zip(*turns, strict=True))
        yield Row("`meigara demo --direct`", "version 0.1", ours, theirs, 1, at_most=True)


def _turn() -> list[Timing]:
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        return release.both((Path(first), Path(second)), "demo", "--direct")
