"""The stored snapshots of the user's accounts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from datetime import date

from meigara.portfolio.snapshot import Account, Held, Snapshot, in_force
from meigara.storage import reused_codes
from meigara.storage.store import Store


def snapshots(store: Store, market: str | None = None, until: date = date.max) -> list[Snapshot]:
    """Those of one market or all, in the order in which they apply: by date, then as imported."""
    chosen, held = "market = coalesce(:market, market) AND date <= :until", defaultdict(list)
    lines = f"""SELECT holdings.* FROM holdings JOIN holding_snapshots ON id = snapshot
                WHERE {chosen} ORDER BY holdings.rowid"""
    for snapshot, *line in store.database.rows(lines, market=market, until=until):
        held[snapshot].append(Held(*line))
    heads = f"SELECT * FROM holding_snapshots WHERE {chosen} ORDER BY date, id"
    return [
        Snapshot(
            Account(row["market"], row["broker"], row["account"]),
            row["date"],
            row["counted_on"],
            tuple(held[row["id"]]),
            row["import_number"],
        )
        for row in store.database.rows(heads, market=market, until=until)
    ]


def held_on(store: Store, market: str, day: date) -> list[Snapshot]:
    """Each account's snapshot that is in force at a day's close."""
    return in_force(snapshots(store, market, day), day)


def codes(store: Store, market: str, day: date) -> set[str]:
    """The stocks held on a day, less those whose code has since gone to another company."""
    current = held_on(store, market, day)
    began = reused_codes.beginnings(store, market, day) if current else {}
    return {
        held.code
        for snapshot in current
        for held in snapshot.held
        if held.kind == "stock" and snapshot.counted_on >= began.get(held.code, date.min)
    }


def add(store: Store, new: Iterable[Snapshot]) -> None:
    """Store the snapshots of one import."""
    database, number = store.database, last_import(store) + 1
    with database.transaction():
        for snapshot in new:
            head = dict(zip(("market", "broker", "account"), snapshot.account, strict=True))
            days = {"date": snapshot.date, "counted_on": snapshot.counted_on}
            database.insert("holding_snapshots", [{"import_number": number, **head, **days}])
            own = {"snapshot": database.value("SELECT max(id) FROM holding_snapshots")}
            database.insert("holdings", (own | asdict(held) for held in snapshot.held))


def last_import(store: Store) -> int:
    """The latest import's number, or 0."""
    return int(store.database.value("SELECT max(import_number) FROM holding_snapshots") or 0)


def remove(store: Store, number: int) -> None:
    """Take an import back."""
    store.database.execute("DELETE FROM holding_snapshots WHERE import_number = :n", n=number)
