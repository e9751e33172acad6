"""Fixed-Share: weights that drift towards the parts that have been predicting."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

import polars as pl

from meigara.learning.ic import spearman_of_each
from meigara.learning.tables import PARTS
from meigara.settings.learning import LearningSettings
from meigara.settings.markets import Weights

State = Literal["warmup", "active"]


@dataclass(frozen=True)
class Learner:
    """The weights of one market and track, and how many days they have learned from."""

    weights: Weights
    updates: int = 0
    state: State = "warmup"


@dataclass(frozen=True)
class Lesson:
    """What one scored day showed once its 20-day returns were in: an IC by part and by total."""

    day: date
    ics: Mapping[str, float]
    sample_size: int


def lesson_of(day: date, rows: pl.DataFrame, min_stocks: int) -> Lesson | None:
    """The ICs of a day's shadow rows with their `excess_return`; None if too few have one."""
    matured = rows.drop_nulls("excess_return")
    if matured.height < min_stocks:
        return None
    columns = {part: f"{part}_score" for part in PARTS}
    columns |= {total: f"total_{total}" for total in ("fixed", "learned")}
    scores = (matured[column].to_numpy() for column in columns.values())
    ics = spearman_of_each(scores, matured["excess_return"].to_numpy())
    return Lesson(day, dict(zip(columns, ics, strict=True)), matured.height)


def update(learner: Learner, ics: Mapping[str, float], settings: LearningSettings) -> Learner:
    """The learner after one more matured day.

    1. w ← w × exp(rate × IC), normalised.
    2. w ← (1 − share) × w + share / 3.
    3. A weight under the floor is pinned to it and the others are scaled, as often as needed.

    The first `warmup_updates` updates leave it in `warmup`, and later ones `active`.
    """
    grown = {part: weight * math.exp(settings.rate * ics[part]) for part, weight in learner.weights}
    whole, share = sum(grown.values()), settings.share
    shared = {part: (1 - share) * grown[part] / whole + share / len(grown) for part in grown}
    updates = learner.updates + 1
    state: State = "active" if updates > settings.warmup_updates else "warmup"
    return Learner(Weights(**_floored(shared, settings.floor)), updates, state)


def _floored(weights: dict[str, float], floor: float) -> dict[str, float]:
    while min(weights.values()) < floor:
        free = {part: weight for part, weight in weights.items() if weight > floor}
        scale = (1 - floor * (len(weights) - len(free))) / sum(free.values())
        weights = {part: free[part] * scale if part in free else floor for part in weights}
    return weights
