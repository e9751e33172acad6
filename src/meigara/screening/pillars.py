"""Which metrics make up a stock's pillar: the rule that both scores and explains."""

from typing import Literal

import polars as pl

from meigara.screening.definitions import with_is_financial
from meigara.screening.metrics import METRICS

NEUTRAL = 50.0
# Until this version of the formulas, every known figure was scored and the rest left out.
_SINCE_METHOD = 2

# A `neutral` metric counts as 50. The last three are left out of the mean.
Part = Literal["scored", "neutral", "unsuited", "rare", "unknown"]


def suits(name: str) -> pl.Expr:
    """Whether a metric says something of each row's company, given `is_financial`."""
    is_for_all = name not in METRICS or METRICS[name].suits == "all"
    return pl.lit(True) if is_for_all else ~pl.col("is_financial")


def scorable(name: str) -> pl.Expr:
    """A metric's values that get a score, and so are peers. The others are null."""
    needs_positive = name in METRICS and METRICS[name].is_scored_if_positive
    return pl.when(suits(name), pl.col(name) > 0 if needs_positive else True).then(name)


def is_common(name: str) -> pl.Expr:
    """Whether half of one day's listed stocks have a metric."""
    return pl.col(name).count() * 2 >= pl.len()


def peers(day: pl.DataFrame, name: str, method: int) -> pl.DataFrame:
    """`sector` and the metric, of the rows of a day's `quant_scores` that it was scored among."""
    values = scorable(name) if method >= _SINCE_METHOD else pl.col(name)
    return with_is_financial(day[["sector", name]]).select("sector", values).drop_nulls(name)


def part_in_pillar(day: pl.DataFrame, code: str, name: str, method: int) -> Part:
    """How a metric entered a stock's pillar, from a day's `quant_scores` and its `method`."""
    day = day[[each for each in ("code", "sector", name, f"{name}_score") if each in day]]
    own = with_is_financial(day.filter(code=code))
    has_score = f"{name}_score" in own and own[f"{name}_score"].count() > 0
    if method < _SINCE_METHOD:
        return "scored" if has_score else "unknown"
    if not own.select(suits(name).all()).item():
        return "unsuited"
    if not day.select(is_common(name)).item():
        return "rare"
    return "scored" if has_score else "neutral"
