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
    """The same of plain numbers, rounded in the same way. A night's `verify` compares the two."""
    a, b, c, scale = weights.business, weights.value, weights.momentum, 10.0**SCORE_DECIMALS
    stocks = zip(business, value, momentum, strict=True)
    return [round((a * x + b * y + c * z) * scale) / scale for x, y, z in stocks]
