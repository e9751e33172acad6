"""A replay, nights and disk space for 4,000 stocks, beside version 0.1."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import investor, release
from benchmarks.harness import LAST_DAY, STOCKS, Row, market_home, megabytes, pooled
from meigara.workspace import Workspace

_DAYS, _NIGHTS = 120, 7


def rows(scratch: Path) -> Iterator[Row]:
    """Disk space is reported on standard error. It is taken before filings are added."""
    if not release.python():
        return
    homes = release.pair(market_home(scratch), "nights")
    calendar = Workspace.load(homes[0]).market("jp").calendar
    *replayed, plain = calendar.days(
        calendar.shift(LAST_DAY, -_DAYS - _NIGHTS), calendar.shift(LAST_DAY, -_NIGHTS)
    )
    span = ("--market", "jp", "--from", replayed[0], "--to", replayed[-1])
    ours, theirs = release.both(homes, "replay", *span)
    yield Row(f"{_DAYS} days of `replay`, {STOCKS:,} stocks", "version 0.1", ours, theirs, 2)

    release.both(homes, "run", "--direct", "--date", plain)
    for folder in ("", "data/parquet", "data/reports", "backups"):
        sizes = " MB against ".join(f"{megabytes(home / folder):,.1f}" for home in homes)
        print(f"{folder or 'The workspace'}: {sizes} MB", file=sys.stderr)

    investor.move_in(homes[0], plain)
    nights = calendar.days(calendar.shift(plain, 1), LAST_DAY)
    turns = [release.both(homes, "run", "--direct", "--date", day) for day in nights]
    ours, theirs = (pooled(list(side)) for side in zip(*turns, strict=True))
    work = "A night with filings, holdings, a screen and tripwires"
    yield Row(work, "a night of version 0.1", ours, theirs, 1.3, at_most=True)
