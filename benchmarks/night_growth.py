"""How a whole `--direct` night grows with the runs stored before it, and with the market."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import LAST_DAY, STOCKS, Row, Timing, copy_of, meigara, pooled
from meigara.screening.features import LOOKBACK_DAYS
from meigara.workspace import Workspace

_MONTH, _FIVE_YEARS = 20, 1225
_NIGHTS = 5


def rows(scratch: Path) -> Iterator[Row]:
    """The five years' replay is reported on standard error, for its memory."""
    home = harness.market_home(scratch, days=LOOKBACK_DAYS + _FIVE_YEARS + _NIGHTS)
    old, young = _nights((home, _FIVE_YEARS), (home, _MONTH))
    yield Row("A night on five years of runs", "one on a month of them", old, young, 1.3, True)

    homes = (harness.market_home(scratch, stocks) for stocks in (10 * STOCKS, STOCKS))
    large, usual = _nights(*((home, _MONTH) for home in homes))
    yield Row(f"A night for {10 * STOCKS:,} stocks", f"one for {STOCKS:,}", large, usual, 12, True)


def _nights(*sides: tuple[Path, int]) -> list[Timing]:
    """Give each market so many replayed days. Then they run the last nights by turns."""
    calendar = Workspace.load(sides[0][0]).market("jp").calendar
    eve, *nights = calendar.days(calendar.shift(LAST_DAY, -_NIGHTS), LAST_DAY)
    homes = [copy_of(home, f"growth-{number}") for number, (home, _) in enumerate(sides)]
    for home, (origin, days) in zip(homes, sides, strict=True):
        replayed = harness.replay(home, calendar.shift(eve, 1 - days), eve)
        print(f"Replay of {days} days on {origin.name}: {replayed}", file=sys.stderr)
    turns = [[meigara(home, "run", "--direct", "--date", day) for home in homes] for day in nights]
    return [pooled(list(side)) for side in zip(*turns, strict=True)]
