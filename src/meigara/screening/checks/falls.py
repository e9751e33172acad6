"""Falls the size of a usual split, where none is recorded."""

import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.screening.checks.findings import as_findings
from meigara.screening.definitions import YEAR_DAYS

_USUAL_SPLITS = (1.5, 2.0, 3.0, 4.0, 5.0, 10.0)
# The day's own move, on top of the split.
_OWN_MOVE = 0.05
_USUAL_VALUE_DAYS = 20
# Bad news of that size trades many times the usual value, or next to nothing at a price limit.
_QUIET = (0.15, 2.5)


def split_sized_falls(
    bars: pl.DataFrame, confirmed: pl.DataFrame, calendar: TradingCalendar
) -> pl.DataFrame:
    """Findings on accepted closes near 1 / `multiple` of the day before's, on a quiet day.

    It is an `unrecorded_split` if the price halved or more and the number of shares traded rose by
    the square root of that, and otherwise a `split_sized_fall`. Either holds for a year of trading
    days, or until the price jumps back, as it does when the split is recorded a day late.
    """
    close, stretch = pl.col("adj_close"), pl.col("stretch")
    step = pl.when(stretch == stretch.shift()).then(close.shift() / close)
    steps = bars.select(step).to_series()
    found = []
    for row in (steps > _USUAL_SPLITS[0] * (1 - _OWN_MOVE)).arg_true():
        ratio = min(_USUAL_SPLITS, key=lambda usual: abs(steps[row] / usual - 1))
        fall = bars.row(row, named=True)
        code, day = fall["code"], fall["date"]
        if abs(steps[row] / ratio - 1) > _OWN_MOVE or confirmed.filter(code=code, date=day).height:
            continue
        start = max(row - _USUAL_VALUE_DAYS, 0)
        earlier = bars[start:row].with_columns(step=steps[start:row]).filter(code=code)
        usual, highest = earlier.select(pl.median("traded_value"), 1 / pl.min("step")).row(0)
        is_back = (highest or 1) > ratio**0.75  # the end of a spike
        if is_back or not usual or not _QUIET[0] <= fall["traded_value"] / usual <= _QUIET[1]:
            continue
        is_split = ratio >= 2 and fall["traded_value"] / usual >= ratio**-0.5
        year = slice(row, row + YEAR_DAYS)
        rebounds = bars[year].filter(steps[year] < ratio**-0.75, code=code)["date"]
        found.append(
            {
                "code": code,
                "kind": "unrecorded_split" if is_split else "split_sized_fall",
                "date": day,
                "multiple": ratio,
                "until": rebounds.first() or calendar.shift(day, YEAR_DAYS),
            }
        )
    return as_findings(pl.DataFrame(found)) if found else as_findings()
