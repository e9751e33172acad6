"""The one number that ranks evaluated stocks."""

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
