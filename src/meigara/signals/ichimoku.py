"""Ichimoku Kinko Hyo on daily, weekly and monthly candles.

With mid(n) = (the highest high + the lowest low of n periods) / 2:

    conversion = mid(9)     span_a = (conversion + base) / 2, as it was 25 periods ago
    base       = mid(26)    span_b = mid(52), as it was 25 periods ago

The shift is the traditional 26 periods, counting the current one. Three states of −1, 0 or 1 add
up to `score`: the close against the `cloud` between the spans, the `cross` of conversion and
base, and the `lagging` span, which is the close against that of 25 periods ago.

A line is null until its whole window follows the period in which the stock's history starts.
"""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl

from meigara.signals import ichimoku_checks
from meigara.signals.candles import PERIODS, CandleHistory, Candles, Frame, Prices
from meigara.signals.definition import Chart, Signal, Words

_CONVERSION, _BASE, _SPAN_B, _SHIFT = 9, 26, 52, 25
_LINES = ("conversion", "base", "span_a", "span_b")
_STATES = ("cloud", "cross", "lagging", "score")
_CHARTED_PERIODS = 120
# Prices that differ by less are equal ones that took different ways through a split.
_SAME_PRICE = 1e-9


def readings(candle_history: CandleHistory, days: Sequence[date]) -> pl.DataFrame:
    """The lines and states of every stock that traded on each of `days`."""
    columns: dict[str, Prices] = {}
    for frame in PERIODS:
        by_day = [_lines(candles) for candles in candle_history.walk(frame, days)]
        columns |= {f"{frame}_{name}": np.stack([x[name] for x in by_day]) for name in by_day[0]}
    return candle_history.traded(days, columns).select(
        "date",
        "code",
        pl.col(SIGNAL.prices) / pl.col("basis"),
        *(state for frame in PERIODS for state in _states(frame)),
    )


def describe(row: Mapping[str, Any], words: Words) -> str:
    """Each frame's place against the cloud, or that all three of its states agree."""

    def phrase(frame: Frame) -> str:
        score, cloud = row[f"{frame}_score"], row[f"{frame}_cloud"]
        if score in (-3, 3):
            return "all_up" if score > 0 else "all_down"
        return "unknown" if cloud is None else ("below", "inside", "above")[cloud + 1]

    return words["separator"].join(
        words["reading"].format(frame=words[frame], state=words[phrase(frame)]) for frame in PERIODS
    )


def charts(candle_history: CandleHistory, words: Words) -> list[Chart]:
    """A chart for each frame in which the history's one stock has a line."""
    labels = {name: words[name] for name in ("close", *_LINES, "lagging")}
    drawn = ((frame, _chart_rows(candle_history, frame)) for frame in PERIODS)
    return [
        Chart(words[f"{frame}_score"], rows, labels, ("span_a", "span_b"))
        for frame, rows in drawn
        if rows["conversion"].count()
    ]


def _midpoint(candles: Candles, periods: int, ago: int = 0) -> Prices:
    window = slice(-periods - ago, -ago or None)
    highest = np.fmax.reduce(candles.high[window], initial=np.nan)
    lowest = np.fmin.reduce(candles.low[window], initial=np.nan)
    return np.where(candles.age >= periods + ago, (highest + lowest) / 2, np.nan)


def _lines(candles: Candles, ago: int = _SHIFT) -> dict[str, Prices]:
    earlier_close = candles.close[max(-1 - _SHIFT, -len(candles.close))]
    return {
        "close": candles.close[-1].copy(),
        "conversion": _midpoint(candles, _CONVERSION),
        "base": _midpoint(candles, _BASE),
        "span_a": (_midpoint(candles, _CONVERSION, ago) + _midpoint(candles, _BASE, ago)) / 2,
        "span_b": _midpoint(candles, _SPAN_B, ago),
        "earlier_close": np.where(candles.age > _SHIFT, earlier_close, np.nan),
    }


def _states(frame: Frame) -> list[pl.Expr]:
    def against(one: str, other: str) -> pl.Expr:
        excess = pl.col(f"{frame}_{one}") / pl.col(f"{frame}_{other}") - 1
        return (excess > _SAME_PRICE).cast(pl.Int8) - (excess < -_SAME_PRICE).cast(pl.Int8)

    both_spans = against("close", "span_a") + against("close", "span_b")
    cloud = (both_spans / 2).cast(pl.Int8)  # towards 0: a close on an edge is inside
    cross, lagging = against("conversion", "base"), against("close", "earlier_close")
    states = (cloud, cross, lagging, cloud + cross + lagging)
    return [state.alias(f"{frame}_{name}") for name, state in zip(_STATES, states, strict=True)]


def _chart_rows(candle_history: CandleHistory, frame: Frame) -> pl.DataFrame:
    """A row for each period, with the spans drawn ahead and the lagging span behind."""
    day, today = pl.col("date"), candle_history.history.last
    started = candle_history.recent.filter("is_fresh")["date"][-1]
    ahead = candle_history.history.market.calendar.days(today, today + timedelta(days=32 * _SHIFT))
    period = day.dt.truncate(PERIODS[frame]).alias("period")
    past = candle_history.recent.filter(day >= started).group_by(period).agg(day.max()).sort("date")
    future = pl.DataFrame({"date": ahead}).group_by(period).agg(day.max()).sort("date")
    future = future.filter(pl.col("period") > past["period"][-1]).head(_SHIFT)
    ends = past["date"].tail(_CHARTED_PERIODS + _SHIFT).to_list()
    basis = candle_history.recent["basis"].drop_nulls()[-1]
    lines = [
        {name: float(line[0]) / basis for name, line in _lines(candles, ago=0).items()}
        for candles in candle_history.walk(frame, ends)
    ]
    rows = pl.DataFrame(lines).fill_nan(None).with_columns(date=pl.Series(ends))
    return (
        pl.concat([rows, future.select("date")], how="diagonal")
        .select(
            "date",
            "close",
            "conversion",
            "base",
            pl.col("span_a", "span_b").shift(_SHIFT),
            lagging=pl.col("close").shift(-_SHIFT),
        )
        .tail(_CHARTED_PERIODS + _SHIFT)
    )


SIGNAL = Signal(
    name="ichimoku",
    prices=[f"{frame}_{line}" for frame in PERIODS for line in _LINES],
    states=[f"{frame}_{state}" for frame in PERIODS for state in _STATES],
    scores=[f"{frame}_score" for frame in PERIODS],
    reach=dict.fromkeys(PERIODS, _SPAN_B + _SHIFT),
    compute=readings,
    ranges=ichimoku_checks.RANGES,
    continuity=ichimoku_checks.CONTINUITY,
    work_out=ichimoku_checks.work_out,
    describe=describe,
    charts=charts,
)
