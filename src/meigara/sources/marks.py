"""What a source remembers between syncs."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from meigara.storage.future_times import Place
from meigara.storage.store import Store

Mark = TypeVar("Mark")


class Marks(Generic[Mark]):
    """A market's marks of one kind, by key. `shape` is their type."""

    def __init__(self, store: Store, market: str, kind: str, shape: type[Mark]) -> None:
        self._database = store.database
        self._place = {"market": market, "kind": kind}
        self._shape = TypeAdapter(shape)

    def read(self) -> dict[str, Mark]:
        rows = self._database.rows(
            "SELECT key, value FROM sync_marks WHERE market = :market AND kind = :kind",
            **self._place,
        )
        return {key: self._shape.validate_python(value) for key, value in rows}

    def write(self, marks: Mapping[str, Mark]) -> None:
        """Add marks, replacing those with the same key."""
        rows = (
            self._place | {"key": key, "value": self._shape.dump_json(mark).decode()}
            for key, mark in marks.items()
        )
        self._database.insert("sync_marks", rows, "REPLACE")

    def remove_before(self, key: str) -> None:
        """Drop the marks whose keys sort before this one."""
        self._database.execute(
            "DELETE FROM sync_marks WHERE market = :market AND kind = :kind AND key < :key",
            **self._place,
            key=key,
        )


def forget(store: Store, market: str, code: str | None = None) -> None:
    """Make the next sync a first load, of a market or stock. Stored data stays until then.

    J-Quants is fetched day by day, so it starts again even for one stock.
    """
    store.database.execute(
        """DELETE FROM sync_marks WHERE market = :market AND (
               :code IS NULL OR :code IN (key, json_extract(value, '$.code'))
               OR kind LIKE 'jquants.%'
           )""",
        market=market,
        code=code,
    )


def checked_on(kind: str, path: str) -> Place:
    """Where a mark holds the clock's date. From the future, it counts as never asked."""
    marked = f"json_extract(value, '{path}')"
    return Place(
        "sync_marks",
        marked,
        f"market = :market AND kind = '{kind}' AND {marked} > :local_limit",
        f"UPDATE sync_marks SET value = replace(value, {marked}, :never)",
    )
