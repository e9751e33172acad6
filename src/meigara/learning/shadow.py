"""Shadow rows: the fixed and the learned total, on the same stocks and parts."""

import polars as pl

from meigara.rotation.totals import total
from meigara.settings.markets import Weights

# The total that made the day's tiers.
RANKED_TOTAL = (
    pl.when(pl.col("ranked_by") == "learned").then("total_learned").otherwise("total_fixed")
)


def shadow_rows(
    scores: pl.DataFrame, evaluations: pl.DataFrame, fixed: Weights, learned: Weights
) -> pl.DataFrame:
    """A row, by code, for each stock of `scores` that passes the filters and has an evaluation."""
    passing = scores.lazy().filter(hard_pass=1).drop("hard_pass")
    parts = passing.join(evaluations.lazy(), "code").sort("code").collect(engine="in-memory")
    by_rules = parts.with_columns(business_score="baseline_score").select(total(fixed)).to_series()
    return parts.with_columns(
        total_fixed=total(fixed), total_learned=total(learned), total_baseline=by_rules
    )
