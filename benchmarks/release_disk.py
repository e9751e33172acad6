"""The disk that a year of single nights takes, with reports and backups, beside version 0.1.

The nights run one after another in one process for each version, on a simulated clock, since what
the backups keep goes by the date. Each version runs `python -m benchmarks.nights_in_a_row`.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import release
from benchmarks.harness import LAST_DAY, market_home, megabytes, side_by_side
from meigara.workspace import Workspace

_STOCKS, _NIGHTS = 1000, 250
_FOLDERS = ("data/parquet", "data/reports", "backups")


def rows(scratch: Path) -> Iterator[str]:
    """The size of each part is reported on standard error."""
    if not release.python():
        return
    homes = release.pair(market_home(scratch, _STOCKS), "year")
    calendar = Workspace.load(homes[0]).market("jp").calendar
    days = calendar.days(calendar.shift(LAST_DAY, 1 - _NIGHTS), LAST_DAY)
    side_by_side(
        *(
            [python, "-m", "benchmarks.nights_in_a_row", home, *days]
            for python, home in zip((sys.executable, release.python()), homes, strict=True)
        )
    )
    for folder in _FOLDERS:
        sizes = " MB against ".join(f"{megabytes(home / folder):,.0f}" for home in homes)
        print(f"{folder}: {sizes} MB", file=sys.stderr)
    ours, theirs = map(megabytes, homes)
    verdict = "met" if ours <= theirs else "**not met**"
    yield (
        f"| Disk after {_NIGHTS} nights of {_STOCKS:,} stocks | version 0.1 | {ours:,.0f} MB | "
        f"{theirs:,.0f} MB | {ours / theirs:.2f}× the size | ≤ 1×, {verdict} |"
    )
