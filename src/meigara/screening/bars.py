"""From bars as traded to one believed, split-adjusted row for each stock and trading day."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from meigara.market.history import MarketHistory, by_code
from meigara.screening import suspects
from meigara.screening.splits import with_bases

_VALUE = pl.col("traded_value").fill_null(pl.col("close") * pl.col("volume"))
_KEPT = (pl.col("code", "date", "open", "close", "adjusted_on"), _VALUE)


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
    prices = history.prices.select(_KEPT)
    if older := [bars.select(_KEPT) for bars in earlier if bars.height]:
        prices = by_code(pl.concat([*older, prices]))
    grid = _grid(prices, history, history.last)
    verdicts = suspects.judge(grid, history.market.settings.suspect)
    return _believed(grid.hstack(verdicts)).filter(pl.col("date") >= history.first)


def unsettled(history: MarketHistory, prices: pl.DataFrame, codes: pl.Series) -> pl.Series:
    """Those of `codes` whose verdicts after `prices` could depend on bars before them."""
    (last,) = prices.select(pl.max("date").fill_null(history.last)).row(0)
    grid = _grid(prices.select(_KEPT), history, last)
    settled = suspects.settled(grid, history.market.settings.suspect)
    return codes.filter(~codes.is_in(settled.implode()))


def _grid(prices: pl.DataFrame, history: MarketHistory, last: date) -> pl.DataFrame:
    """Every trading day of each stock up to `last`, with `adj_close` null for no trade."""
    (first,) = prices.select(pl.min("date").fill_null(last)).row(0)
    days = pl.Series(history.market.calendar.days(first, last), dtype=pl.Date)
    grid = with_bases(_every_day(prices, days), history.splits).drop("share_basis")
    close, confirmed = pl.col("close"), history.confirmed
    is_confirmed = pl.struct("code", "date").is_in(confirmed.to_struct().implode())
    return grid.with_columns(
        adj_close=pl.when(close > 0, close.is_finite()).then(close * pl.col("price_basis")),
        is_confirmed=is_confirmed if confirmed.height else False,
    )


def _every_day(prices: pl.DataFrame, days: pl.Series) -> pl.DataFrame:
    """Lay bars out on `days`, dropping the others. Their places are computed, to spare a join."""
    day = pl.col("day")
    number = pl.col("date").replace_strict(
        days, range(len(days)), default=None, return_dtype=pl.Int32
    )
    bars = (
        prices.select(stock=pl.col("code").rle_id(), day=number)
        .with_row_index("row")
        .drop_nulls("day")
        .with_columns(pl.col("stock").rle_id())
    )
    stocks = bars.filter(pl.col("stock").diff().ne_missing(0))
    offsets = (len(days) - stocks["day"]).cum_sum() - len(days)
    grid = stocks.select("row", "stock", day=pl.int_ranges(day, len(days), dtype=pl.Int32)).explode(
        "day"
    )
    nowhere = pl.repeat(None, grid.height, dtype=pl.get_index_type(), eager=True)
    source = nowhere.scatter(offsets.gather(bars["stock"]) + bars["day"], bars["row"])
    return grid.drop("row").with_columns(
        *prices.drop("code", "date")[source],
        code=prices["code"].gather(grid["row"]),
        date=days.gather(grid["day"]),
        has_bar=source.is_not_null(),
    )


def _believed(grid: pl.DataFrame) -> pl.DataFrame:
    close, suspect, day = pl.col("close"), pl.col("is_suspect"), pl.col("day")
    believed, is_fresh = pl.col("adj_close").is_not_null() & ~suspect, pl.col("is_fresh")
    begins = is_fresh | pl.col("stock").diff().ne_missing(0)
    value = pl.col("traded_value")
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
        is_suspect=suspect,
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
