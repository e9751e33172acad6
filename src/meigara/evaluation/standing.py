"""Which evaluations count in the rotation on a day, and which are not of today's version."""

from datetime import date
from pathlib import Path
from typing import Literal

import polars as pl

from meigara.evaluation.messages import UnavailableError
from meigara.evaluation.own_rubric import load_rubric
from meigara.evaluation.results import IMPORTED, stored_track
from meigara.evaluation.roles.role_set import scoring_version
from meigara.evaluation.rules import scoring
from meigara.settings.evaluator import EvaluatorSettings
from meigara.storage import reused_codes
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


def valid_evaluations(
    store: Store, market: str, track: str, day: date, *, with_tonight: bool = True
) -> pl.DataFrame:
    """Each stock's newest one.

    Its columns are `code, last_evaluated_on, business_score, percentile_then, backend,
    prompt_version, expires_on, is_first_pass`.

    Without tonight's they are what a selection sees, so they include imported
    ones that its night will admit. A replay of imported ones goes by their dates alone.
    """
    counts, is_known = "entered_on <= :day", "backend = 'imported' AND known_from <= :day"
    if track == IMPORTED:
        counts = is_known
    elif not with_tonight:
        counts += f" OR entered_on IS NULL AND {is_known}"
    newest = store.database.frame(
        "evaluations_in_rotation",
        f"""WHERE market = :market AND track = :track AND expires_on > :day AND ({counts})
             AND (:with_tonight OR last_evaluated_on < :day)
           GROUP BY +code HAVING last_evaluated_on = max(last_evaluated_on)""",
        columns=(
            "code",
            "last_evaluated_on",
            "business_score",
            "percentile_then",
            "backend",
            "prompt_version",
            "expires_on",
            "is_first_pass",
        ),
        market=market,
        track=stored_track(track),
        day=day,
        with_tonight=with_tonight,
    )
    return reused_codes.without_former(newest, store, market, day, "last_evaluated_on")


def standing_evaluations(
    context: MarketContext, day: date, *, with_tonight: bool = True
) -> pl.DataFrame:
    """The day's `valid_evaluations`, each with its `origin`.

    That is `current` for one made under today's rubric and prompts (or rules), `older` for one
    made under others, and `imported`.
    """
    market, track = context.market.id, context.track
    version = current_version(context.workspace.home, context.settings.evaluator, market, track)
    valid = valid_evaluations(context.store, market, track, day, with_tonight=with_tonight)
    return valid.with_columns(origin=origin(version))


def current_version(home: Path, settings: EvaluatorSettings, market: str, track: str) -> str | None:
    """The `prompt_version` that an evaluation made now would have. None if a prompt is missing."""
    if track == "rules":
        return scoring.version(load_rubric(home))
    try:
        return scoring_version(home, settings, market)
    except UnavailableError:
        return None


def origin(version: str | None) -> pl.Expr:
    """An evaluation's `Origin`, from its `backend` and `prompt_version` and today's `version`."""
    return (
        pl.when(backend=IMPORTED)
        .then(pl.lit(IMPORTED))
        .when(pl.col("prompt_version") != pl.lit(version, pl.String))
        .then(pl.lit("older"))
        .otherwise(pl.lit("current"))
    )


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
