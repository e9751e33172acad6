"""Stored times that lie in the future, as a clock that ran ahead leaves them.

The store's own tables are listed here. The features' are handed in as `others`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from meigara import clock
from meigara.market.exchange import Market
from meigara.settings.markets import MARKET_IDS
from meigara.storage import runs
from meigara.storage.access import MarketContext
from meigara.storage.store import Store

# Clocks drift, and are set back a little in the ordinary way.
_TOLERANCE = timedelta(minutes=10)


@dataclass(frozen=True)
class Place:
    """Some rows of a table, the time in them, and the statement that corrects it.

    The SQL may use the parameters that `_bounds` names.
    """

    table: str
    time: str
    condition: str
    correction: str


def moment(table: str, column: str) -> Place:
    """When something happened. It is dated `now`, the latest that it can be."""
    return Place(table, column, f"{column} > :limit", f"UPDATE {table} SET {column} = :now")


def utc_date(table: str) -> Place:
    """The `date` on which a row was written. It becomes today's."""
    return Place(table, "date", "date > :utc_limit", f"UPDATE {table} SET date = :today")


_TO_COME = "market = :market AND date > :local_limit"
_OWN = (
    Place("runs", "date", f"{_TO_COME} AND status != 'completed'", "DELETE FROM runs"),
    Place("run_notes", "date", _TO_COME, "DELETE FROM run_notes"),
    moment("runs", "started_at"),
    moment("runs", "finished_at"),
    moment("reports", "written_at"),
    moment("files", "retired_at"),
)


def completed_too_soon(context: MarketContext) -> tuple[Market, date] | None:
    """A completed day, of any market, that by the clock has not closed yet.

    Its prices are real, so the clock is behind, and nothing may be corrected by it.
    """
    for market in map(context.workspace.market, MARKET_IDS):
        day = runs.latest_completed(context.store, market.id)
        if day and day > market.calendar.latest_closed(clock.now()):
            return market, day
    return None


def latest(store: Store, market: Market, now: datetime, others: Sequence[Place]) -> date | None:
    """The furthest day in the future among the market's stored times and the shared ones."""
    found = (
        store.database.value(
            f"SELECT max({place.time}) FROM {place.table} WHERE {place.condition}",
            **_bounds(market, now),
        )
        for place in (*_OWN, *others)
    )
    furthest = max(filter(None, found), default=None)
    return date.fromisoformat(furthest[:10]) if furthest else None


def correct(store: Store, market: Market, now: datetime, others: Sequence[Place]) -> None:
    """Bring those times back. An unfinished run of a day yet to come is dropped."""
    with store.database.transaction():
        for place in (*_OWN, *others):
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
