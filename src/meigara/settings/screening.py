"""Settings for features and scores."""

import math
from collections.abc import Collection, Mapping
from typing import Any, Literal, Self

from pydantic import PositiveInt, model_validator

from meigara.settings.section import Fraction, SettingsTable


class PillarWeights(SettingsTable):
    """The shares of the pillars in `quant_score`."""

    value: Fraction
    quality: Fraction
    growth: Fraction
    momentum: Fraction
    stability: Fraction

    @model_validator(mode="after")
    def _sum_to_one(self) -> Self:
        if not math.isclose(sum(weight for _, weight in self), 1, abs_tol=1e-6):
            raise ValueError("the weights of the five pillars must sum to 1")
        return self


PILLARS = tuple(PillarWeights.model_fields)


class MetricSettings(SettingsTable):
    """Where a feature is scored, and which way is better."""

    pillar: Literal["value", "quality", "growth", "momentum", "stability", "none"]
    lower_is_better: bool = False


class ScreeningSettings(SettingsTable):
    """The `[screening]` table."""

    min_peers: PositiveInt
    weights: PillarWeights
    metrics: dict[str, MetricSettings]


_NAMESAKES = ("earnings_yield", "roe", "profit_growth", "forecast_growth")


def default_metrics(shipped: Mapping[str, Any], named: Collection[str]) -> dict[str, Any]:
    """The default metrics of a workspace whose `[screening.metrics]` has the `named` ones.

    One that names `roe` has it in the place of `core_roe`, so that a quantity is scored once, or
    not at all if it was switched off. So with each of the core metrics' namesakes.
    """
    metrics = dict(shipped)
    for name in _NAMESAKES:
        if name in named:
            core = f"core_{name}"
            metrics[name] = metrics[core] if core in named else metrics.pop(core)
    return metrics
