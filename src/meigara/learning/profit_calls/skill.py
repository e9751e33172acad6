"""How well probabilities told the quarters that rose from those that did not."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

# With fewer quarters that rose, or that did not, the interval is not to be trusted.
LEAST_OF_EACH = 20
_BINS = 5


@dataclass(frozen=True)
class Band:
    """The calls of one fifth of the range of probabilities: their mean, and how many came true."""

    calls: int
    said: float
    came_true: float


@dataclass(frozen=True)
class Skill:
    """The model's AUC and the baseline's on the same quarters, and their gap's interval."""

    calls: int
    settled: int
    verdict: Literal["too_early", "better", "no_better", "worse"] = "too_early"
    model_auc: float | None = None
    baseline_auc: float | None = None
    low: float | None = None
    high: float | None = None
    bands: tuple[Band, ...] = ()


def skill(results: pl.DataFrame, calls: int) -> Skill:
    """Judge `results`, which has `code, probability, baseline, is_up`.

    AUC is the chance that a quarter that rose had a higher number than one that did not, ties
    counting half. The 95% interval is DeLong's for two AUCs on one sample, with each company's
    quarters added up first, since they are not independent.
    """
    rose = int(results["is_up"].sum())
    companies = results["code"].n_unique()
    if min(rose, results.height - rose, companies) < LEAST_OF_EACH:
        return Skill(calls, results.height)
    from scipy.special import stdtrit

    is_up = pl.col("is_up")
    rows = results.with_columns(model=_beaten("probability"), free=_beaten("baseline"))
    model, free = rows.filter(is_up).select("model", "free").mean().row(0)
    gain = model - free
    influence = (pl.col("model") - pl.col("free") - gain) / pl.len().over(is_up)
    by_company = rows.with_columns(influence=influence).group_by("code").agg(pl.sum("influence"))
    variance = float((by_company["influence"].sort() ** 2).sum()) * companies / (companies - 1)
    margin = float(stdtrit(companies - 1, 0.975)) * variance**0.5
    low, high = gain - margin, gain + margin
    verdict: Literal["better", "no_better", "worse"]
    verdict = "better" if low > 0 else "worse" if high < 0 else "no_better"
    return Skill(calls, results.height, verdict, model, free, low, high, _bands(results))


def _beaten(name: str) -> pl.Expr:
    """For each quarter, the share of those of the other kind with which it is rightly ordered."""
    value, is_up = pl.col(name), pl.col("is_up")
    others_below = value.rank() - value.rank().over(is_up)
    share = others_below / (pl.len() - pl.len().over(is_up))
    return pl.when(is_up).then(share).otherwise(1 - share)


def _bands(results: pl.DataFrame) -> tuple[Band, ...]:
    band = (pl.col("probability") * _BINS).floor().clip(upper_bound=_BINS - 1).alias("band")
    rows = results.group_by(band).agg(pl.len(), pl.mean("probability"), pl.mean("is_up"))
    return tuple(Band(*row) for row in rows.sort("band").drop("band").iter_rows())
