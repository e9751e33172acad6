"""The record of what each day was scored by."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

from meigara.errors import StoreError
from meigara.screening.scored_by import METHOD_VERSION, ScoredBy
from meigara.storage.access import MarketContext
from meigara.storage.store import Store

# A rescore replaces a day's quant scores, and leaves its totals as they were made.
Subject = Literal["scores", "totals"]


def record_scoring(context: MarketContext, days: Sequence[date], *, is_ranked: bool) -> None:
    """Store what `days` were scored by, in the transaction that publishes their scores."""
    database = context.store.database
    used = ScoredBy.now(context.settings, context.market.settings)
    number = next((key for key, each in _stored(context.store).items() if each == used), None)
    if number is None:
        number = database.value(
            """INSERT INTO scoring_settings (method, is_assumed, settings)
               VALUES (:method, 0, :settings) RETURNING id""",
            method=used.method,
            settings=used.model_dump_json(exclude={"method", "is_assumed"}),
        )
    database.execute(
        """INSERT INTO scored_days SELECT :market, value, :scores_by, :totals_by
           FROM json_each(:days) WHERE true
           ON CONFLICT (market, date) DO UPDATE
           SET scores_by = :scores_by, totals_by = coalesce(:totals_by, totals_by)""",
        market=context.market.id,
        days=list(days),
        scores_by=number,
        totals_by=number if is_ranked else None,
    )


def of_day(store: Store, market: str, day: date, subject: Subject = "scores") -> ScoredBy:
    """What a stored day's quant scores, or the parts of its totals, were scored by."""
    if found := history(store, market, subject, day, day):
        return found[day]
    raise StoreError(f"The store has no record of what made {market}'s {subject} of {day}.")


def is_by_older_method(store: Store, market: str, day: date) -> bool:
    """Whether an earlier version of the formulas made a day's stored scores."""
    found = history(store, market, "scores", day, day)
    return day in found and found[day].method != METHOD_VERSION


def history(
    store: Store, market: str, subject: Subject, first: date = date.min, last: date = date.max
) -> dict[date, ScoredBy]:
    """`of_day` for every day of a range that has the subject, oldest first."""
    stored = _stored(store)
    rows = store.database.rows(
        f"""SELECT date, {subject}_by AS number FROM scored_days
            WHERE market = :market AND date BETWEEN :first AND :last AND number IS NOT NULL
            ORDER BY date""",
        market=market,
        first=first,
        last=last,
    )
    return {day: stored[number] for day, number in rows}


def _stored(store: Store) -> dict[int, ScoredBy]:
    return {
        row["id"]: ScoredBy(method=row["method"], is_assumed=row["is_assumed"], **row["settings"])
        for row in store.database.rows("SELECT * FROM scoring_settings")
    }
