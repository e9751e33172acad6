"""The one number that ranks evaluated stocks."""

from collections.abc import Iterable

import polars as pl

from meigara.screening.definitions import SCORE_DECIMALS
from meigara.settings.markets import Weights


def total(weights: Weights) -> pl.Expr:
    """`business × business_score + value × value_score + momentum × momentum_score`."""
    return (
        weights.business * pl.col("business_score")
        + weights.value * pl.col("value_score")
        + weights.momentum * pl.col("momentum_score")
    ).round(SCORE_DECIMALS)


def totals(
    weights: Weights, business: Iterable[float], value: Iterable[float], momentum: Iterable[float]
) -> list[float]:
    """The `total` of each stock, from its three scores."""
    parts = {"business_score": business, "value_score": value, "momentum_score": momentum}
    stocks = pl.DataFrame([pl.Series(name, part, pl.Float64) for name, part in parts.items()])
    return stocks.select(total(weights)).to_series().to_list()
