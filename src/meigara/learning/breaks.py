"""Days on which what is being measured changed, so that before and after may not compare."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Literal

import polars as pl

from meigara.screening.scored_by import ScoredBy

_VERSIONS: tuple[Literal["model", "prompt_version"], ...] = ("model", "prompt_version")


@dataclass(frozen=True)
class Break:
    """A change of model, prompt version, scoring or universe, or outcomes that were recomputed.

    A universe is given by its size. For outcomes, `before` is the oldest scored day that changed,
    and `after` the number of returns that did. Of scoring, `changes` names the fields of
    `ScoredBy` that differ, and `is_assumed` says that one side's were never recorded.
    """

    day: date
    kind: Literal["model", "prompt_version", "scoring", "universe", "outcomes"]
    before: str | int | None
    after: str | int | None
    is_reviewed: bool
    changes: tuple[str, ...] = ()
    is_assumed: bool = False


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


def scoring_breaks(history: Mapping[date, ScoredBy], reviewed: Collection[date]) -> list[Break]:
    """Days whose scores are unlike those of the scored day before."""
    return [
        Break(
            day,
            "scoring",
            None,
            None,
            day in reviewed,
            tuple(changes),
            is_assumed=before.is_assumed or now.is_assumed,
        )
        for (_, before), (day, now) in pairwise(history.items())
        if now is not before and (changes := now.differences(before))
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
