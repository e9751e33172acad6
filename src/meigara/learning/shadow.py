"""Shadow rows: the fixed and the learned total, on the same stocks and parts."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from meigara.rotation.rows import Evaluated, Scores, by_column
from meigara.rotation.tiers import totals
from meigara.settings.markets import Weights

# The total that made the day's tiers.
RANKED_TOTAL = (
    pl.when(pl.col("ranked_by") == "learned").then("total_learned").otherwise("total_fixed")
)


def shadow_columns(
    scores: Scores,
    evaluations: Mapping[str, Evaluated],
    fixed: Weights,
    learned: Weights,
    ranked_by: str,
) -> dict[str, Sequence[Any]]:
    """The `SHADOW_COLUMNS` of the stocks that pass the filters and have an evaluation, by code."""
    codes = sorted(x for x in scores.quant_score if x in scores.passing and x in evaluations)
    if not (made := by_column([evaluations[code] for code in codes])):
        return {}
    value, momentum, quant = (
        list(map(figures.__getitem__, codes))
        for figures in (scores.value_score, scores.momentum_score, scores.quant_score)
    )
    return made | {
        "evaluated_on": made["last_evaluated_on"],
        "value_score": value,
        "momentum_score": momentum,
        "quant_score": quant,
        "total_fixed": totals(fixed, made["business_score"], value, momentum),
        "total_learned": totals(learned, made["business_score"], value, momentum),
        "total_baseline": totals(fixed, made["baseline_score"], value, momentum),
        "ranked_by": [ranked_by] * len(codes),
    }
