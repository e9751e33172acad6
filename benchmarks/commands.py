"""The commands that an investor waits for, on 4,000 stocks, beside Python importing polars."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import harness, investor
from benchmarks.harness import LAST_DAY, Row, command, pooled, timed_command
from meigara import query
from meigara.workspace import Workspace

_DAYS, _REPEATS = 120, 9


def rows(scratch: Path) -> Iterator[Row]:
    """It uses the workspace that `release_nights` left, if there is one. The sides take turns."""
    if not (home := scratch / "nights").exists():
        home = harness.copy_of(harness.market_home(scratch), home.name)
        calendar = Workspace.load(home).market("jp").calendar
        harness.replay(home, calendar.shift(LAST_DAY, 1 - _DAYS), LAST_DAY)
        investor.move_in(home, LAST_DAY)
    code = query("SELECT min(code) FROM holdings", home=home).item()
    for shown, *arguments in (
        ("top", "top"),
        ("explain CODE", "explain", code),
        ("portfolio", "portfolio"),
        ("screen FORMULA", "screen", investor.SCREEN),
        ("filings --search WORD", "filings", "--search", "為替"),
    ):
        sides = (command(home, *arguments), (sys.executable, "-c", "import polars"))
        turns = [[timed_command(*side) for side in sides] for _ in range(_REPEATS)]
        ours, bare = (pooled(list(side)) for side in zip(*turns, strict=True))
        yield Row(f"`{shown}`", "Python importing polars", ours, bare, 3, at_most=True)
