"""What `verify ichimoku` holds the stored rows to. On purpose it shares nothing with `ichimoku`."""

import math
from collections.abc import Callable, Hashable, Iterator
from datetime import date
from itertools import groupby

import polars as pl

from meigara.signals.definition import Case, Rules

_PERIOD_OF: dict[str, Callable[[date], Hashable]] = {
    "daily": lambda day: day,
    "weekly": lambda day: day.isocalendar()[:2],
    "monthly": lambda day: (day.year, day.month),
}
_LINES = pl.col("^.*_(conversion|base|span_a|span_b)$")
_STATES = pl.col("^.*_(cloud|cross|lagging)$")


def _is_close(one: pl.Expr, other: pl.Expr) -> pl.Expr:
    return (one / other - 1).abs() < 1e-9


def _cloud_is_still(frame: str, period: str) -> list[pl.Expr]:
    within = ("code", pl.col("date").dt.truncate(period))
    spans = (pl.col(f"{frame}_span_a"), pl.col(f"{frame}_span_b"))
    return [_is_close(span, span.first(ignore_nulls=True).over(within)) for span in spans]


_LEADING_A = (pl.col("daily_conversion") + pl.col("daily_base")) / 2
RANGES: Rules = {
    "every line is a positive price": [_LINES.is_between(0, math.inf, closed="none")],
    "every state is -1, 0 or 1": [_STATES.is_between(-1, 1)],
    "a score is the sum of its states": [
        pl.col(f"{frame}_score").eq_missing(
            pl.col(f"{frame}_cloud") + pl.col(f"{frame}_cross") + pl.col(f"{frame}_lagging")
        )
        for frame in _PERIOD_OF
    ],
}
CONTINUITY: Rules = {
    "daily span A is what was stored 25 days before": [
        _is_close(pl.col("daily_span_a"), _LEADING_A.shift(25).over("code"))
    ],
    "the weekly cloud is still within a week": _cloud_is_still("weekly", "1w"),
    "the monthly cloud is still within a month": _cloud_is_still("monthly", "1mo"),
}


def work_out(case: Case) -> dict[str, float | None]:
    """One stock's row, from its whole history, one price at a time."""
    limits, adjusted = case.market.settings.suspect, {}
    for day, (high, low, close) in case.trades.items():
        later_splits = math.prod(ratio for ex_date, ratio in case.splits.items() if ex_date > day)
        high = high if high and 1 <= high / close <= limits.high else close
        low = low if low and limits.low <= low / close <= 1 else close
        adjusted[day] = [price / later_splits for price in (high, low, close)]
    days = case.market.calendar.days(min(adjusted), case.day)
    row: dict[str, float | None] = {}
    for frame, period_of in _PERIOD_OF.items():
        periods = [
            [price for day in in_period for price in adjusted.get(day, ())]
            for _, in_period in groupby(days, period_of)
        ]
        row |= {f"{frame}_{name}": value for name, value in _figures(periods[:0:-1])}
    return row


def _figures(newest_first: list[list[float]]) -> Iterator[tuple[str, float | None]]:
    """The figures of periods that each list their prices, the close last."""

    def middle(start: int, stop: int) -> float:
        prices = [price for period in newest_first[start:stop] for price in period]
        return (max(prices) + min(prices)) / 2 if prices and stop <= len(newest_first) else math.nan

    def close(ago: int) -> float:
        return newest_first[ago][-1] if ago < len(newest_first) and newest_first[ago] else math.nan

    def side(one: float, other: float) -> float:
        if math.isnan(one + other):
            return math.nan
        return 0 if math.isclose(one, other) else math.copysign(1, one - other)

    figures = {"conversion": middle(0, 9), "base": middle(0, 26)}
    figures |= {"span_a": (middle(25, 34) + middle(25, 51)) / 2, "span_b": middle(25, 77)}
    to_a, to_b = side(close(0), figures["span_a"]), side(close(0), figures["span_b"])
    figures["cloud"] = to_a if to_a == to_b else 0 * (to_a + to_b)
    figures["cross"] = side(figures["conversion"], figures["base"])
    figures["lagging"] = side(close(0), close(25))
    figures["score"] = figures["cloud"] + figures["cross"] + figures["lagging"]
    return ((name, None if math.isnan(value) else value) for name, value in figures.items())
