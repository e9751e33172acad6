"""Which evaluations count in the rotation on a day, and which are not of today's version."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Literal

import polars as pl

from meigara.evaluation.messages import UnavailableError
from meigara.evaluation.own_rubric import load_rubric
from meigara.evaluation.prompt_files import scoring_version
from meigara.evaluation.results import IMPORTED, stored_track
from meigara.rotation.rows import Evaluated
from meigara.settings.evaluator import EvaluatorSettings
from meigara.storage.access import MarketContext
from meigara.storage.store import Store

Origin = Literal["current", "older", "imported"]


def admit(store: Store, market: str, track: str, day: date, known_by: date = date.max) -> None:
    """Let evaluations that no night has seen yet count from `day` on.

    An imported one waits for the day on which it was known, whenever it was imported.
    """
    store.database.execute(
        """UPDATE evaluations INDEXED BY evaluations_not_entered SET entered_on = :day
           WHERE market = :market AND track = :track AND entered_on IS NULL
             AND date <= :day AND known_from <= iif(backend = 'imported', :day, :known_by)""",
        market=market,
        track=track,
        day=day,
        known_by=known_by,
    )


def older_codes(context: MarketContext, evaluations: Mapping[str, Evaluated]) -> set[str]:
    """The stocks whose evaluation has the `origin` of `older`."""
    market, track = context.market.id, context.track
    version = current_version(context.workspace.home, context.settings.evaluator, market, track)
    return {
        code
        for code, each in evaluations.items()
        if each.prompt_version != version and version and each.backend != IMPORTED
    }


def current_version(home: Path, settings: EvaluatorSettings, market: str, track: str) -> str | None:
    """The `prompt_version` that an evaluation made now would have. None if a prompt is missing."""
    if track == "rules":
        return load_rubric(home).rules_version
    try:
        return scoring_version(home, settings, market)
    except UnavailableError:
        return None


def origin(version: str | None) -> pl.Expr:
    """`current` under today's `version`, `older` under another rubric or prompt, or `imported`."""
    return (
        pl.when(backend=IMPORTED)
        .then(pl.lit(IMPORTED))
        .when(pl.col("prompt_version") != pl.lit(version, pl.String))
        .then(pl.lit("older"))
        .otherwise(pl.lit("current"))
    )


def not_current(
    store: Store, market: str, track: str, day: date, version: str | None
) -> pl.DataFrame:
    """`code, last_evaluated_on, origin` of those unexpired on `day` that are older or imported."""
    rows = store.database.frame(
        "evaluations",
        """WHERE market = :market AND track = :track AND date <= :day AND expires_on > :day
             AND (backend = 'imported' OR prompt_version != :version)""",
        ("code", "date", "backend", "prompt_version"),
        market=market,
        track=stored_track(track),
        day=day,
        version=version,
    )
    return rows.select("code", last_evaluated_on="date", origin=origin(version))


def evaluated_codes(store: Store, market: str, track: str, day: date) -> set[str]:
    """The stocks that Meigara has evaluated for `day`."""
    rows = store.database.rows(
        """SELECT code FROM evaluations
           WHERE market = :market AND track = :track AND date = :day AND backend != 'imported'""",
        market=market,
        track=track,
        day=day,
    )
    return {row["code"] for row in rows}


def has_evaluations(store: Store, track: str) -> bool:
    """Whether any market has an evaluation on the track, imported ones aside."""
    query = "SELECT 1 FROM evaluations WHERE track = :track AND backend != 'imported' LIMIT 1"
    return store.database.value(query, track=track) is not None
