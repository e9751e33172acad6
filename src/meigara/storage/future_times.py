"""Stored times that lie in the future, as a clock that ran ahead leaves them.

Spending and evaluations are not among these: the evaluation step corrects its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from meigara.market.exchange import Market
from meigara.storage.store import Store

# Clocks drift, and are set back a little in the ordinary way.
_TOLERANCE = timedelta(minutes=10)
_MOMENTS = {
    "runs": ("started_at", "finished_at"),
    "reports": ("written_at",),
    "notifications": ("queued_at", "attempted_at"),
    "confirmations": ("confirmed_at",),
    "files": ("retired_at",),
    "intents": ("started_at",),
    "audit": ("called_at",),
}
_UTC_DATES = ("audit", "watchlist", "relation_verdicts")
# Where in a sync mark the clock's date stands. J-Quants' marks hold dates of real bars only.
_MARKED_DATES = {"sec.index": "$", "sec.filer": "$.checked_on", "yahoo.symbol": "$.unknown_on"}


@dataclass(frozen=True)
class _Place:
    """Some rows of a table, the time in them, and the statement that corrects it."""

    table: str
    time: str
    condition: str
    correction: str


def latest(store: Store, market: Market, now: datetime) -> date | None:
    """The furthest day in the future among the market's stored times and the shared ones."""
    found = (
        store.database.value(
            f"SELECT max({place.time}) FROM {place.table} WHERE {place.condition}",
            **_bounds(market, now),
        )
        for place in _places()
    )
    furthest = max(filter(None, found), default=None)
    return date.fromisoformat(furthest[:10]) if furthest else None


def correct(store: Store, market: Market, now: datetime) -> None:
    """Bring those times back, each in the way that is safe if the true time is not known.

    A record is dated `now`, the latest that it can be. What a source was asked counts as never
    asked. An approval is void, and an unfinished run of a day yet to come is dropped.
    """
    with store.database.transaction():
        for place in _places():
            statement = f"{place.correction} WHERE {place.condition}"
            store.database.execute(statement, **_bounds(market, now))


def _bounds(market: Market, now: datetime) -> dict[str, object]:
    limit = now + _TOLERANCE
    return {
        "market": market.id,
        "now": now,
        "today": now.date(),
        "limit": limit,
        "utc_limit": limit.date(),
        "local_limit": market.calendar.local_date(limit),
        "never": date.min,
    }


def _places() -> Iterator[_Place]:
    to_come = "market = :market AND date > :local_limit"
    yield _Place("runs", "date", f"{to_come} AND status != 'completed'", "DELETE FROM runs")
    yield _Place("run_notes", "date", to_come, "DELETE FROM run_notes")
    yield _Place(
        "approvals",
        "requested_at",
        "requested_at > :limit",
        """UPDATE approvals SET requested_at = :now, expires_at = :now, date = :today,
               status = iif(status IN ('pending', 'approved'), 'void', status)""",
    )
    for table, columns in _MOMENTS.items():
        for column in columns:
            yield _Place(table, column, f"{column} > :limit", f"UPDATE {table} SET {column} = :now")
    for table in _UTC_DATES:
        yield _Place(table, "date", "date > :utc_limit", f"UPDATE {table} SET date = :today")
    for kind, path in _MARKED_DATES.items():
        marked = f"json_extract(value, '{path}')"
        yield _Place(
            "sync_marks",
            marked,
            f"market = :market AND kind = '{kind}' AND {marked} > :local_limit",
            f"UPDATE sync_marks SET value = replace(value, {marked}, :never)",
        )
