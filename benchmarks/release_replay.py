"""A replay of the real Tokyo files that `--files` names, beside version 0.1."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from benchmarks import release
from benchmarks.harness import LAST_DAY, REAL_HOME, Row

_FIRST_DAY = date(2023, 1, 4)


def rows(scratch: Path) -> Iterator[Row]:
    """Each side runs once."""
    if release.python() and (real := scratch / REAL_HOME).is_dir():
        span = ("--market", "jp", "--from", _FIRST_DAY, "--to", LAST_DAY)
        ours, theirs = release.both(release.pair(real, "real-replay"), "replay", *span)
        yield Row(f"`replay` of real stocks from {_FIRST_DAY}", "version 0.1", ours, theirs, 2)
