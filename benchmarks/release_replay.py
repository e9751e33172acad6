"""A replay of the real Tokyo files that `--files` names, beside version 0.1."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from benchmarks import release
from benchmarks.harness import LAST_DAY, REAL_HOME, Row, pooled

_FIRST_DAY = date(2023, 1, 4)


def rows(scratch: Path) -> Iterator[Row]:
    """The sides take turns."""
    if release.python() and (real := scratch / REAL_HOME).is_dir():
        span = ("--market", "jp", "--from", _FIRST_DAY, "--to", LAST_DAY)
        turns = [release.both(release.pair(real, "real-replay"), "replay", *span) for _ in range(3)]
        ours, theirs = (pooled(list(side)) for side in zip(*turns, strict=True))
        yield Row(f"`replay` of real stocks from {_FIRST_DAY}", "version 0.1", ours, theirs, 2)
