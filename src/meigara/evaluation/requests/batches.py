"""Message Batches that are still out."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from meigara.evaluation.costs.ledger import Call
from meigara.evaluation.dossier import Dossier
from meigara.evaluation.messages import Origin
from meigara.storage.store import Store


@dataclass(frozen=True)
class Batch:
    """A batch, with all that is needed to read its replies, whatever has changed meanwhile.

    `key` is ours, and begins the name of each request in it. `id` is the service's, once known.
    """

    key: str
    market: str
    date: date
    submitted_at: datetime
    roles: dict[str, Any]
    dossiers: list[Dossier]
    id: str | None = None
    is_first_pass: bool = False

    def name_of(self, call: Call) -> str:
        return f"{self.key}-{call.id}"


def add(store: Store, batch: Batch, calls: Iterable[Call]) -> None:
    """Record a batch that is about to be sent, and which requests are in it."""
    with store.database.transaction():
        store.database.insert("open_batches", [_batches().dump_python(batch)])
        for call in calls:
            store.database.execute(
                "UPDATE llm_calls SET status = 'submitted', batch_key = :key WHERE id = :id",
                key=batch.key,
                id=call.id,
            )


def confirm(store: Store, batch: Batch, batch_id: str) -> None:
    """Record that the service has the batch, under this id."""
    names = {"key": batch.key, "id": batch_id}
    with store.database.transaction():
        store.database.execute("UPDATE open_batches SET id = :id WHERE key = :key", **names)
        store.database.execute(
            "UPDATE llm_calls SET batch_id = :id WHERE batch_key = :key", **names
        )


def still_out(store: Store, market: str) -> list[Batch]:
    """A market's open batches, oldest first."""
    rows = store.database.rows(
        "SELECT * FROM open_batches WHERE market = :market ORDER BY rowid", market=market
    )
    return [_batches().validate_python(dict(row)) for row in rows]


def unanswered(store: Store, batch: Batch) -> list[Call]:
    """The batch's requests whose replies are not stored yet."""
    rows = store.database.rows(
        """SELECT id, code, reserved_usd, role, model, prompt_version FROM llm_calls
           WHERE batch_key = :key AND status = 'submitted' ORDER BY id""",
        key=batch.key,
    )
    return [Call(row, code, Origin(*origin), usd) for row, code, usd, *origin in rows]


def close(store: Store, batch: Batch) -> None:
    """Forget a batch whose stocks are all settled."""
    store.database.execute("DELETE FROM open_batches WHERE key = :key", key=batch.key)


@cache
def _batches() -> TypeAdapter[Batch]:
    """Built on first use, since every night looks for batches and most find none."""
    return TypeAdapter(Batch)
