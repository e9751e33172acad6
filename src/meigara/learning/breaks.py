"""Days on which what is being measured changed, so that before and after may not compare."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Literal

import polars as pl

_VERSIONS: tuple[Literal["model", "prompt_version"], ...] = ("model", "prompt_version")


@dataclass(frozen=True)
class Break:
    """A change of model, prompt version or universe, or outcomes that were recomputed.

    A universe is given by its size. For outcomes, `before` is the oldest scored day that changed,
    and `after` the number of returns that did.
    """

    day: date
    kind: Literal["model", "prompt_version", "universe", "outcomes"]
    before: str | int | None
    after: str | int | None
    is_reviewed: bool


def version_breaks(shadow: pl.DataFrame, reviewed: Collection[date]) -> list[Break]:
    """Days whose newest evaluation has another model or prompt version than the day before's."""
    newest = (
        shadow.group_by("date")
        .agg(pl.col(*_VERSIONS).sort_by("evaluated_on", "code").last())
        .sort("date")
    )
    return [
        Break(now["date"], kind, before[kind], now[kind], now["date"] in reviewed)
        for before, now in pairwise(newest.iter_rows(named=True))
        for kind in _VERSIONS
        if before[kind] != now[kind]
    ]


def universe_breaks(passing: pl.DataFrame, limit: float, reviewed: Collection[date]) -> list[Break]:
    """Days on which the stocks that came or went are at least `limit` of the day before's."""
    by_date = passing.group_by("date").agg("code").sort("date")
    universes = ((day, set(codes)) for day, codes in by_date.iter_rows())
    return [
        Break(day, "universe", len(before), len(now), day in reviewed)
        for (_, before), (day, now) in pairwise(universes)
        if len(before ^ now) / len(before) >= limit
    ]
