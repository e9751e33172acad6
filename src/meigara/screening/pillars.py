"""Which metrics make up a stock's pillar: the rule that both scores and explains."""

from collections.abc import Collection
from typing import Literal, NamedTuple

import polars as pl

from meigara.screening.definitions import with_is_financial
from meigara.screening.metrics import METRICS

NEUTRAL = 50.0
# Until this version of the formulas, every known figure was scored and the rest left out.
_SINCE_METHOD = 2

# A `neutral` metric counts as 50. The last three are left out of the mean.
Part = Literal["scored", "neutral", "unsuited", "rare", "unknown"]


class Standing(NamedTuple):
    """How a metric entered a stock's pillar, and the medians of those that it was scored among."""

    part: Part
    sector_peers: int
    sector_median: float | None
    market_median: float | None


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


def standings(
    day: pl.DataFrame, code: str, names: Collection[str], method: int
) -> dict[str, Standing]:
    """A stock's `Standing` in each metric, from a day's `quant_scores` and its `method`."""
    is_own, is_old = pl.col("code") == code, method < _SINCE_METHOD

    def standing(name: str) -> pl.Expr:
        values = pl.col(name) if is_old else scorable(name)
        in_sector, score = values.filter(pl.col("is_peer")), f"{name}_score"
        has_score = (is_own & pl.col(score).is_not_null()).any() if score in day else pl.lit(False)
        if is_old:
            part = pl.when(has_score).then(pl.lit("scored")).otherwise(pl.lit("unknown"))
        else:
            part = pl.coalesce(
                pl.when((is_own & ~suits(name)).any()).then(pl.lit("unsuited")),
                pl.when(~is_common(name)).then(pl.lit("rare")),
                pl.when(has_score).then(pl.lit("scored")).otherwise(pl.lit("neutral")),
            )
        return pl.struct(
            part=part,
            sector_peers=in_sector.count(),
            sector_median=in_sector.median(),
            market_median=values.median(),
        ).alias(name)

    sector = pl.col("sector")
    rows = with_is_financial(day).with_columns(is_peer=sector == sector.filter(is_own).first())
    found = rows.select(map(standing, names))
    return {name: Standing(**found[name].item()) for name in names}
