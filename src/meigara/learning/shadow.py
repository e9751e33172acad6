"""Shadow rows: the fixed and the learned total, on the same stocks and parts."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from meigara.rotation.rows import Evaluated, Scores
from meigara.rotation.totals import totals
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
) -> dict[str, list[Any]]:
    """The `SHADOW_COLUMNS` of the stocks that pass the filters and have an evaluation, by code."""
    codes = [code for code in scores.quant_score if code in scores.passing and code in evaluations]
    codes.sort()
    made = [evaluations[code] for code in codes]
    business, baseline = [x.business_score for x in made], [x.baseline_score for x in made]
    value = [scores.value_score[code] for code in codes]
    momentum = [scores.momentum_score[code] for code in codes]
    by_rules = totals(fixed, [each or 0 for each in baseline], value, momentum)
    return {
        "code": codes,
        "business_score": business,
        "value_score": value,
        "momentum_score": momentum,
        "total_fixed": totals(fixed, business, value, momentum),
        "total_learned": totals(learned, business, value, momentum),
        "total_baseline": [
            None if x is None else by for x, by in zip(baseline, by_rules, strict=True)
        ],
        "baseline_score": baseline,
        "quant_score": [scores.quant_score[code] for code in codes],
        "ranked_by": [ranked_by] * len(codes),
        "evaluated_on": [each.last_evaluated_on for each in made],
        "model": [each.model for each in made],
        "prompt_version": [each.prompt_version for each in made],
    }
