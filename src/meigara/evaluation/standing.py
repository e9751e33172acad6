"""Which evaluations count in the rotation on a day."""

from datetime import date

import polars as pl

from meigara.storage import reused_codes
from meigara.storage.store import Store


def admit(store: Store, market: str, track: str, day: date, known_by: date = date.max) -> None:
    """Let evaluations that no night has seen yet count from `day` on."""
    store.database.execute(
        """UPDATE evaluations INDEXED BY evaluations_not_entered SET entered_on = :day
           WHERE market = :market AND track = :track AND entered_on IS NULL
             AND date <= :day AND known_from <= :known_by""",
        market=market,
        track=track,
        day=day,
        known_by=known_by,
    )


def valid_evaluations(
    store: Store, market: str, track: str, day: date, *, with_tonight: bool = True
) -> pl.DataFrame:
    """`code, last_evaluated_on, business_score, percentile_then` of each stock's newest one."""
    newest = store.database.frame(
        "evaluations_in_rotation",
        """WHERE market = :market AND track = :track AND expires_on > :day AND entered_on <= :day
             AND (:with_tonight OR last_evaluated_on < :day)
           GROUP BY +code HAVING last_evaluated_on = max(last_evaluated_on)""",
        columns=("code", "last_evaluated_on", "business_score", "percentile_then"),
        market=market,
        track=track,
        day=day,
        with_tonight=with_tonight,
    )
    return reused_codes.without_former(newest, store, market, day, "last_evaluated_on")


def evaluated_codes(store: Store, market: str, track: str, day: date) -> set[str]:
    """The stocks that have an evaluation made for `day`."""
    rows = store.database.rows(
        "SELECT code FROM evaluations WHERE market = :market AND track = :track AND date = :day",
        market=market,
        track=track,
        day=day,
    )
    return {row["code"] for row in rows}


def has_evaluations(store: Store, track: str) -> bool:
    """Whether any market has an evaluation on the track."""
    query = "SELECT 1 FROM evaluations WHERE track = :track LIMIT 1"
    return store.database.value(query, track=track) is not None
