"""Yahoo's bars, which are always adjusted for splits up to today, as they were traded.

These rules serve a sync and an imported file alike.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.market.tables import INDEXES, PRICES

CHART = pl.Schema(
    {"date": pl.Date()}
    | dict.fromkeys(("open", "high", "low", "close", "volume", "split", "dividend"), pl.Float64())
)
_SIGNIFICANT_DIGITS = 6  # Yahoo's prices have single precision
_LARGEST_SPLIT_DENOMINATOR = 20
_SAME_JUMP = 0.15
_OF_QUOTE = {
    "high": "regularMarketDayHigh",
    "low": "regularMarketDayLow",
    "volume": "regularMarketVolume",
}
_PER_SHARE = pl.col("open", "high", "low", "close", "dividend")


def prices(chart: pl.DataFrame, code: str) -> pl.DataFrame:
    """Bars as traded: prices and dividends times every later split, and volume over the same.

    `chart` must reach to today, and has a `split` and a `dividend` of 0 on a day without one. Yahoo
    books a spin-off as a split too, so a ratio between 1 and 2 that is no simple fraction becomes
    a `price_factor`. Of two bars for one day the later counts. A bar without a close is one that
    Yahoo has yet to fill in, and is kept only for its split or dividend.
    """
    ratio = pl.col("ratio")
    later = pl.col("applied").cum_prod(reverse=True).shift(-1, fill_value=1.0)
    multiples = (ratio * n for n in range(1, _LARGEST_SPLIT_DENOMINATOR + 1))
    is_simple = pl.any_horizontal((value - value.round()).abs() < 1e-4 for value in multiples)
    is_spin_off = ratio.is_between(1, 2) & ~is_simple
    bars = (
        chart.fill_nan(None)
        .sort("date", maintain_order=True)
        .with_columns(pl.col("split", "dividend").max().over("date"))
        .unique("date", keep="last", maintain_order=True)
        .with_columns(ratio=pl.when(pl.col("split") > 0).then("split").otherwise(1.0))
        .with_columns(applied=ratio.pow(_times_applied()))
        .with_columns(
            (_PER_SHARE * later).round_sig_figs(_SIGNIFICANT_DIGITS),
            (pl.col("volume") / later).round(),
            code=pl.lit(code),
            split_ratio=pl.when(is_spin_off).then(1.0).otherwise(ratio),
            price_factor=pl.when(is_spin_off).then(ratio),
        )
    )
    return PRICES.conform(
        bars.filter((pl.col("close") > 0) | (ratio != 1) | (pl.col("dividend") > 0))
    )


def with_closing_quote(
    chart: pl.DataFrame, meta: Mapping[str, Any], calendar: TradingCalendar
) -> pl.DataFrame:
    """The chart, with the last session's close from the quote where its bar has none yet.

    `regularMarketPrice` is that close only if `regularMarketTime` is not before that day's closing
    bell. An earlier one may be stale. The open stays unknown until a later sync brings the bar.
    """
    price, at = meta.get("regularMarketPrice"), meta.get("regularMarketTime")
    if not (isinstance(price, int | float) and price > 0 and isinstance(at, datetime)):
        return chart
    day, chart = calendar.local_date(at), chart.fill_nan(None)
    is_final = calendar.is_open(day) and at >= calendar.closes_at(day)
    if not is_final or chart.filter(pl.col("date") >= day, pl.col("close") > 0).height:
        return chart
    begun = chart.filter(date=day).tail(1).to_dicts() or [{"split": 0, "dividend": 0}]
    bar = begun[0] | {"date": day, "close": price}
    for name, key in _OF_QUOTE.items():
        quoted = meta.get(key)
        bar[name] = quoted if isinstance(quoted, int | float) and quoted > 0 else bar.get(name)
    return pl.concat([chart, pl.DataFrame([bar], CHART)]) if bar["volume"] else chart


def levels(chart: pl.DataFrame, index: str) -> pl.DataFrame:
    """An index's opens and closes, by date. Of two closes for one day the later counts."""
    figures = pl.col("open", "close")
    rows = (
        chart.fill_nan(None)
        .filter(pl.col("close") > 0)
        .unique("date", keep="last", maintain_order=True)
        .with_columns(pl.when(figures > 0).then(figures.round(3)), index=pl.lit(index))
    )
    return INDEXES.conform(rows).sort("date")


def _times_applied() -> pl.Expr:
    """1, unless the close jumps by the split's own ratio: Yahoo then applied it 0 or 2 times.

    Only a ratio of 2 or more, either way, can be told from an ordinary move.
    """
    close = pl.when(pl.col("close") > 0).then("close")
    jump = (close.backward_fill() / close.forward_fill().shift()).log()
    size = pl.col("ratio").log()
    is_large = ~pl.col("ratio").is_between(0.5, 2, closed="none")
    return (
        pl.when(is_large & ((jump + size).abs() < _SAME_JUMP))
        .then(0)
        .when(is_large & ((jump - size).abs() < _SAME_JUMP))
        .then(2)
        .otherwise(1)
    )
