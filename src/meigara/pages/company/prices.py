"""Closing prices, for drawing."""

import polars as pl

from meigara.market.history import MarketHistory
from meigara.screening.bars import adjusted_bars


def closes(history: MarketHistory) -> pl.DataFrame:
    """`code, date, close`, each stock on the share basis of its last close.

    Days with no trade or a suspect close are left out.
    """
    if history.prices.is_empty():
        return history.prices.select("code", "date", "close")
    basis = (pl.col("adj_close") / pl.col("close")).last().over("code")
    bars = adjusted_bars(history).drop_nulls("adj_close")
    return bars.select("code", "date", close=pl.col("adj_close") / basis)
