"""Read model: closing prices, for drawing."""

from collections.abc import Collection
from datetime import date

import polars as pl

from meigara.market.history import MarketHistory
from meigara.screening.bars import adjusted_bars
from meigara.storage.as_of import AsOf


def read_closes(as_of: AsOf, codes: Collection[str], first: date) -> pl.DataFrame:
    """`code, date, close` from `first` on, each stock on the share basis of its last close.

    Days with no trade or a suspect close are left out.
    """
    prices, nothing = as_of.prices(first, codes), pl.DataFrame()
    splits, confirmed = as_of.splits(), as_of.confirmed()
    # Bars need no listings or statements.
    history = MarketHistory(
        as_of.market, first, as_of.day, nothing, prices, splits, nothing, confirmed, nothing
    )
    return closes(history)


def closes(history: MarketHistory) -> pl.DataFrame:
    """The same of a history that is already read."""
    if history.prices.is_empty():
        return history.prices.select("code", "date", "close")
    basis = (pl.col("adj_close") / pl.col("close")).last().over("code")
    bars = adjusted_bars(history).drop_nulls("adj_close")
    return bars.select("code", "date", close=pl.col("adj_close") / basis)
