"""All that decides a day's scores besides its data, and how two such sets differ."""

from typing import Self

import polars as pl
from pydantic import BaseModel, ConfigDict

from meigara.screening.filters import fail_reason
from meigara.screening.formulas.own_metrics import scored_formulas
from meigara.settings import Settings
from meigara.settings.markets import Filters, MarketSettings, SuspectPrices
from meigara.settings.screening import MetricSettings

# Raise it whenever the same data and settings would give other scores. That records a break.
METHOD_VERSION = 2

_TOLERANCE = 1e-6


class ScoredBy(BaseModel):
    """The version of the formulas, and the settings that they were given.

    `metrics` holds only those that were scored, and `formulas` what those of the user's own were.
    `is_assumed` marks a day from before these were recorded. They are read back for ever, so a
    field added here or to a part needs a default or a migration.
    """

    model_config = ConfigDict(frozen=True)

    method: int
    is_assumed: bool
    min_peers: int
    weights: dict[str, float]
    metrics: dict[str, MetricSettings]
    formulas: dict[str, str] = {}
    filters: Filters
    suspect: SuspectPrices

    @classmethod
    def now(cls, settings: Settings, market: MarketSettings) -> Self:
        """What a run would score by."""
        screening = settings.screening
        metrics = screening.metrics.items()
        return cls(
            method=METHOD_VERSION,
            is_assumed=False,
            min_peers=screening.min_peers,
            weights=dict(screening.weights),
            metrics={name: metric for name, metric in metrics if metric.pillar != "none"},
            formulas={name: str(each.term) for name, each in scored_formulas(settings).items()},
            filters=market.filters,
            suspect=market.suspect,
        )

    def metrics_of(self, pillar: str) -> dict[str, MetricSettings]:
        return {name: metric for name, metric in self.metrics.items() if metric.pillar == pillar}

    def differences(self, other: Self) -> list[str]:
        """The fields that make the two sets' scores unlike. Filters only choose who is ranked."""
        fields = ("method", "metrics", "formulas", "weights", "min_peers")
        found = [name for name in fields if getattr(self, name) != getattr(other, name)]
        return [name for name in found if name != "formulas" or "metrics" not in found]

    def scores_alike(self, other: Self, pillar: str) -> bool:
        """Whether the same data gives a pillar the same score under both."""
        ours, theirs = ((x.method, x.min_peers, x.metrics_of(pillar)) for x in (self, other))
        own = (self.formulas.get(x) == other.formulas.get(x) for x in self.metrics_of(pillar))
        return ours == theirs and all(own)

    def fits(self, scores: pl.DataFrame) -> bool:
        """Whether a day's `quant_scores` bear out these weights, filters and choice of metrics."""
        scored = {
            name
            for name in scores.columns
            if f"{name}_score" in scores and scores[f"{name}_score"].count()
        }
        scorable = {name for name in self.metrics if scores[name].count()}
        weighted = pl.sum_horizontal(
            pl.col(f"{pillar}_score") * weight for pillar, weight in self.weights.items()
        )
        agreements = scores.select(
            weights=((pl.col("quant_score") - weighted).abs() <= _TOLERANCE).all(),
            filters=fail_reason(self.filters).eq_missing(pl.col("fail_reason")).all(),
        )
        return scored == scorable and all(agreements.row(0))
