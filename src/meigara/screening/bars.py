"""From bars as traded to one believed, split-adjusted row for each stock and trading day."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl

from meigara.market.history import MarketHistory
from meigara.screening.grid import Grid
from meigara.screening.splits import bases
from meigara.screening.suspects import Closes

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
    prices = pl.concat(bars.select(_KEPT) for bars in (*earlier, history.prices))
    grid = Grid(prices, history.market.calendar, history.last)
    rows = _laid_out(prices.drop("code", "date"), grid, history.splits)
    confirmed = grid.locate(history.confirmed).filter("is_on_the_day")["row"].to_numpy()
    verdicts = Closes(grid, rows["adj_close"], history.market.settings.suspect).judge(confirmed)
    bars = grid.keys().hstack(_believed(rows, grid, verdicts))
    has_earlier = prices.height > history.prices.height
    return bars.filter(pl.col("date") >= history.first) if has_earlier else bars


def unsettled(history: MarketHistory, prices: pl.DataFrame, codes: pl.Series) -> pl.Series:
    """Those of `codes` whose verdicts after `prices` could depend on bars before them."""
    (last,) = prices.select(pl.max("date").fill_null(history.last)).row(0)
    grid = Grid(prices, history.market.calendar, last)
    closes = _laid_out(prices.select("close"), grid, history.splits)["adj_close"]
    settled = Closes(grid, closes, history.market.settings.suspect).settled()
    return codes.filter(~codes.is_in(settled.implode()))


def _laid_out(figures: pl.DataFrame, grid: Grid, splits: pl.DataFrame) -> pl.DataFrame:
    """The figures on the grid's rows, with `price_basis`, and `adj_close` null for no trade."""
    changes, close = grid.locate(bases(splits).rename({"split_on": "date"})), pl.col("close")
    basis = grid.held(1.0, changes["row"].to_numpy(), changes["price_basis"])
    return (
        figures.rechunk()[grid.source]
        .with_columns(price_basis=basis)
        .with_columns(adj_close=pl.when(close > 0, close.is_finite()).then(close * basis))
    )


def _believed(rows: pl.DataFrame, grid: Grid, verdicts: pl.DataFrame) -> pl.DataFrame:
    suspect_rows, moves = verdicts.drop_nulls().get_columns()
    fresh = verdicts.filter(pl.col("move").is_null())["row"].to_numpy()
    move = grid.sparse(suspect_rows.to_numpy(), moves)
    begins, began = np.union1d(grid.starts, fresh), pl.lit(grid.held(-1, fresh, fresh))
    close, value, suspect = pl.col("close"), pl.col("traded_value"), move.is_not_null()
    believed = rows["adj_close"].is_not_null() & ~suspect
    return rows.select(
        "adjusted_on",
        has_bar=grid.source.is_not_null(),
        close=pl.when(believed).then(close),
        adj_open=pl.when(believed, pl.col("open") > 0).then(pl.col("open") * pl.col("price_basis")),
        adj_close=pl.when(believed).then("adj_close"),
        traded_value=pl.when(believed, value > 0, value.is_finite()).then(value).otherwise(0.0),
        is_suspect=suspect,
        suspect_close=pl.when(suspect).then(close),
        suspect_move=move,
        stretch=grid.held(0, begins, np.arange(1, len(begins) + 1)).set_sorted(),
        stretch_days=pl.when(began >= 0).then(pl.row_index() + 1 - began).cast(pl.Int32),
    )


def suspect_closes(bars: pl.DataFrame, first: date = date.min) -> pl.DataFrame:
    """`code, date, close, move` of each close from `first` on that is not believed."""
    return bars.filter("is_suspect", pl.col("date") >= first).select(
        "code", "date", close="suspect_close", move="suspect_move"
    )
