"""Taking back the latest import of evaluations."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from meigara.errors import InputError
from meigara.evaluation.imported.rows import GIVEN, HAS_RANKED, IS_IMPORTED
from meigara.sources import removal
from meigara.storage import runs
from meigara.storage.store import Store
from meigara.workspace import Workspace

_RESTORED = (*GIVEN, "grade")
_WAS_REPLACED = """(market, date, code, received_at) IN (
    SELECT market, date, code, replaced_at FROM replaced_evaluations)"""


@dataclass(frozen=True)
class Undo:
    """An import of evaluations. Those that have ranked stay on record, and only `end`."""

    market: str
    imported_at: datetime
    removed: int
    restored: int
    ended: int
    end: date


def keep_for_undo(store: Store, stored: Any, replaced_at: datetime) -> None:
    """Remember a stored row that an import is about to replace."""
    row = {name: stored[name] for name in ("market", "date", "code", "received_at")}
    row |= {"given": {name: stored[name] for name in _RESTORED}, "replaced_at": replaced_at}
    store.database.insert("replaced_evaluations", [row])


def is_latest_import(store: Store, market: str | None) -> bool:
    """Whether evaluations were imported after the latest import of market data or filings."""
    latest, of_data = _latest(store, market), removal.latest_import(store, market)
    if latest is None:
        return False
    return of_data is None or of_data.imported_at <= latest[1]


def plan_undo(workspace: Workspace, store: Store, market: str | None) -> Undo:
    """What taking back the latest import of evaluations would do."""
    if latest := _latest(store, market):
        name, imported_at = latest
        last_run = runs.latest_completed(store, name)
        end = workspace.market(name).calendar.shift(last_run, 1) if last_run else date.min
        ((unranked, restored, ended),) = store.database.rows(
            f"""SELECT total(NOT {HAS_RANKED}), total(NOT {HAS_RANKED} AND {_WAS_REPLACED}),
                       total({HAS_RANKED} AND expires_on > :end)
                FROM evaluations WHERE {IS_IMPORTED} AND received_at = :at""",
            market=name,
            at=imported_at,
            end=end,
        )
        if unranked or ended:
            return Undo(name, imported_at, int(unranked - restored), int(restored), int(ended), end)
    raise InputError("Nothing of the latest import, of evaluations, is left to undo.")


def undo(store: Store, planned: Undo) -> None:
    """Carry out a plan, in one transaction."""
    place = {"market": planned.market, "at": planned.imported_at, "end": planned.end}
    rows = f"{IS_IMPORTED} AND received_at = :at"
    records = "FROM replaced_evaluations WHERE market = :market AND replaced_at = :at"
    columns = ", ".join(f"{name} = :{name}" for name in (*_RESTORED, "received_at"))
    with store.database.transaction():
        for before in store.database.rows(f"SELECT * {records}", **place):
            store.database.execute(
                f"""UPDATE evaluations SET {columns}
                    WHERE {rows} AND date = :date AND code = :code AND NOT {HAS_RANKED}""",
                **dict(before) | before["given"] | place,
            )
        store.database.execute(f"DELETE {records}", **place)
        store.database.execute(
            f"DELETE FROM evaluations WHERE {rows} AND NOT {HAS_RANKED}", **place
        )
        store.database.execute(
            f"UPDATE evaluations SET expires_on = min(expires_on, :end) WHERE {rows}", **place
        )


def _latest(store: Store, market: str | None) -> tuple[Any, datetime] | None:
    rows = store.database.rows(
        """SELECT market, received_at FROM evaluations
           WHERE backend = 'imported' AND market = coalesce(:market, market)
           ORDER BY received_at DESC LIMIT 1""",
        market=market,
    )
    return (rows[0]["market"], rows[0]["received_at"]) if rows else None
