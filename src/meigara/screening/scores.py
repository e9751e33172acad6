"""From features to robust scores, pillars, `quant_score` and percentiles."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import polars as pl

from meigara.errors import InputError
from meigara.screening.filters import fail_reason
from meigara.screening.robust import robust_z
from meigara.screening.tables import FEATURE_COLUMNS, SCORE_COLUMNS
from meigara.settings.markets import Filters
from meigara.settings.screening import PILLARS, ScreeningSettings

NEUTRAL = 50.0
_MAX_Z = 3
# Scores that are equal on paper must tie.
_DECIMALS = 10


def require_known_metrics(settings: ScreeningSettings) -> None:
    """Refuse a configured metric that no feature defines."""
    known = [name for name, dtype in FEATURE_COLUMNS.items() if dtype.is_numeric()]
    if unknown := [name for name in settings.metrics if name not in known]:
        raise InputError(
            f"Unknown metric {unknown[0]} in [screening.metrics]. "
            f"Remove it, or name one of {', '.join(sorted(known))}."
        )


def scores(features: pl.DataFrame, settings: ScreeningSettings, limits: Filters) -> pl.DataFrame:
    """`SCORE_COLUMNS` for `features`, which must be sorted by date and code.

    A metric scores `50 + z x 50/3`, a pillar is the mean of its scored metrics or 50 with none,
    and `quant_score` is the pillars' weighted sum. A stock that fails a filter keeps its scores.
    """
    require_known_metrics(settings)
    metrics = {name: metric for name, metric in settings.metrics.items() if metric.pillar != "none"}
    z = robust_z(features, list(metrics), settings.min_peers)
    scored = features.with_columns(
        _score(pl.lit(-z[name] if metric.lower_is_better else z[name])).alias(f"{name}_score")
        for name, metric in metrics.items()
    ).with_columns(
        _pillar([name for name in metrics if metrics[name].pillar == pillar]).alias(
            f"{pillar}_score"
        )
        for pillar in PILLARS
    )
    weighted = (pl.col(f"{pillar}_score") * weight for pillar, weight in settings.weights)
    ranked = scored.with_columns(
        quant_score=reduce(add, weighted).round(_DECIMALS), fail_reason=fail_reason(limits)
    ).with_columns(
        hard_pass=pl.col("fail_reason").is_null().cast(pl.Int8), percentile=_percentile()
    )
    return pl.concat([pl.DataFrame(schema=SCORE_COLUMNS), ranked], how="diagonal")


def _score(z: pl.Expr) -> pl.Expr:
    return NEUTRAL + z.clip(-_MAX_Z, _MAX_Z) * (NEUTRAL / _MAX_Z)


def _pillar(metrics: Sequence[str]) -> pl.Expr:
    parts = [pl.col(f"{metric}_score") for metric in metrics]
    total = reduce(add, (part.fill_null(0.0) for part in parts), pl.lit(0.0))
    count = reduce(add, (part.is_not_null().cast(pl.Int32) for part in parts), pl.lit(0))
    return pl.when(count > 0).then(total / count).otherwise(NEUTRAL)


def _percentile() -> pl.Expr:
    """100 x rank / n among those that pass. Of equal scores, the earlier row ranks higher."""
    passing = pl.when(pl.col("fail_reason").is_null()).then("quant_score")
    place = passing.rank("ordinal", descending=True).over("date").cast(pl.Int64)
    count = passing.is_not_null().sum().over("date").cast(pl.Int64)
    return 100 * (count - place + 1) / count
