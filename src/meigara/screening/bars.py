"""From bars as traded to one believed, split-adjusted row for each stock and trading day."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from meigara.market.history import MarketHistory
from meigara.screening import suspects
from meigara.screening.splits import with_bases

_PRICE_COLUMNS = ("code", "date", "open", "close", "volume", "traded_value", "adjusted_on")


def adjusted_bars(history: MarketHistory, earlier: Sequence[pl.DataFrame] = ()) -> pl.DataFrame:
    """A row for each stock and trading day from its first bar on, by code and date.

    `earlier` holds older bars of the stocks that `unsettled` named, oldest first. They only inform
    the verdicts. Bars on closed days are ignored, though a split on one counts.

    Columns
    -------
    close, adj_open, adj_close
        The close as traded, and prices on the original basis. Null for no trade or a suspect close.
    traded_value
        As given, else close x volume. 0 for no trade or a suspect close.
    is_suspect, suspect_close, suspect_move
        Whether the day's close is not believed; if so, it and its multiple of the last accepted.
    has_bar
        Whether the source has a row for the day, be it one of no trade.
    stretch
        An integer that changes with the stock, and wherever its history starts afresh.
    stretch_days
        Days of the stretch so far, this one included. Null before a stock's first trade.
    """
    prices = history.prices.select(_PRICE_COLUMNS)
    if older := [bars.select(_PRICE_COLUMNS) for bars in earlier if bars.height]:
        prices = _merged(pl.concat(older).sort("code", maintain_order=True), prices)
    first = min([history.first, *prices["date"].bottom_k(1)])
    days = pl.Series(history.market.calendar.days(first, history.last), dtype=pl.Date)
    bars = _on_open_days(prices, days)
    trades = suspects.judge(_trades(bars, history), history.market.settings.suspect)
    return _believed(_every_day(bars, trades, days)).filter(pl.col("date") >= history.first)


def unsettled(history: MarketHistory, prices: pl.DataFrame, codes: pl.Series) -> pl.Series:
    """Those of `codes` whose verdicts after `prices` could depend on bars before them."""
    if prices.is_empty():
        return codes
    first, last = prices.select(first=pl.min("date"), last=pl.max("date")).row(0)
    days = pl.Series(history.market.calendar.days(first, last), dtype=pl.Date)
    trades = _trades(_on_open_days(prices.select(_PRICE_COLUMNS), days), history)
    calm = suspects.settled(trades, history.market.settings.suspect)
    return codes.filter(~codes.is_in(calm.implode()))


def _merged(older: pl.DataFrame, newer: pl.DataFrame) -> pl.DataFrame:
    return older.merge_sorted(newer, "code", maintain_order=True)


def _on_open_days(prices: pl.DataFrame, days: pl.Series) -> pl.DataFrame:
    """Number the stocks and trading days, and drop bars of other days."""
    day = pl.col("date").replace_strict(days, range(len(days)), default=None, return_dtype=pl.Int64)
    return (
        prices.with_columns(day=day)
        .drop_nulls("day")
        .with_columns(stock=pl.col("code").rle_id().cast(pl.Int64))
    )


def _trades(bars: pl.DataFrame, history: MarketHistory) -> pl.DataFrame:
    close = pl.col("close")
    trades = with_bases(bars.filter(close > 0, close.is_finite()), history.splits)
    confirmed = history.confirmed.with_columns(is_confirmed=True)
    if confirmed.is_empty():
        trades = trades.with_columns(is_confirmed=False)
    else:
        trades = trades.join(confirmed, ["code", "date"], how="left", maintain_order="left")
    return trades.with_columns(
        pl.col("is_confirmed").fill_null(False), adj_close=close * pl.col("price_basis")
    )


def _every_day(bars: pl.DataFrame, trades: pl.DataFrame, days: pl.Series) -> pl.DataFrame:
    """Lay the trades out on a grid of days. Their places are computed, which spares a join."""
    length = len(days) - pl.col("day")
    stocks = bars.filter(pl.col("stock").diff().ne_missing(0)).select(
        "code", "stock", "day", offset=length.cum_sum() - length - pl.col("day")
    )
    grid = stocks.select("code", "stock", day=pl.int_ranges("day", len(days))).explode("day")

    def places(rows: pl.DataFrame) -> pl.Series:
        return stocks["offset"].gather(rows["stock"]) + rows["day"]

    nowhere = pl.repeat(None, grid.height, dtype=pl.get_index_type(), eager=True)
    source = nowhere.scatter(places(trades), pl.int_range(trades.height, eager=True))
    return grid.with_columns(
        *trades.select(pl.exclude("code", "stock", "day", "date").gather(source)),
        date=days.gather(grid["day"]),
        has_bar=pl.repeat(False, grid.height, eager=True).scatter(places(bars), True),
    )


def _believed(grid: pl.DataFrame) -> pl.DataFrame:
    close, suspect, day = pl.col("close"), pl.col("is_suspect"), pl.col("day")
    believed, is_fresh = ~suspect, pl.col("is_fresh").fill_null(False)
    begins = is_fresh | pl.col("stock").diff().ne_missing(0)
    value = pl.col("traded_value").fill_null(close * pl.col("volume"))
    began_on = pl.when(is_fresh).then(day).when(begins).then(-1).forward_fill()
    return grid.select(
        "code",
        "date",
        "adjusted_on",
        "has_bar",
        close=pl.when(believed).then(close),
        adj_open=pl.when(believed, pl.col("open") > 0).then(pl.col("open") * pl.col("price_basis")),
        adj_close=pl.when(believed).then("adj_close"),
        traded_value=pl.when(believed, value > 0, value.is_finite()).then(value).otherwise(0.0),
        is_suspect=suspect.fill_null(False),
        suspect_close=pl.when(suspect).then(close),
        suspect_move="move",
        stretch=begins.cum_sum().cast(pl.Int64),
        stretch_days=pl.when(began_on >= 0).then(day - began_on + 1),
    )


def suspect_closes(bars: pl.DataFrame, first: date = date.min) -> pl.DataFrame:
    """`code, date, close, move` of each close from `first` on that is not believed."""
    return bars.filter("is_suspect", pl.col("date") >= first).select(
        "code", "date", close="suspect_close", move="suspect_move"
    )
