"""What a source remembers between syncs."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from pydantic import TypeAdapter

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


def forget(store: Store, market: str) -> None:
    """Make the next sync a first load. The stored data stays until that replaces it."""
    store.database.execute("DELETE FROM sync_marks WHERE market = :market", market=market)
