"""The broker's records: the audit log, approvals and intents.

They are written without the workspace's lock, each in one brief transaction. A reading agent that
took the lock could make a night skip, and one that waited for it would hang for as long as a night.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from meigara import clock
from meigara.errors import LockedError, MeigaraError, StoreError
from meigara.storage.database import Database
from meigara.storage.store import Store

ApprovalStatus = Literal["pending", "approved", "declined", "used", "void"]
IntentStatus = Literal["running", "done", "failed", "unknown"]

_WAITING = "audit-waiting"
_PATIENCE_SECONDS = 5
_TABLES = ("audit", "approvals", "intents")


@dataclass(frozen=True)
class Entry:
    """A row of the `audit` view."""

    id: str
    market: str | None
    date: date
    called_at: datetime
    session: str
    tool: str
    arguments: str
    decision: str
    control: str | None = None
    detail: str | None = None
    fingerprint: str | None = None
    cost_usd: float = 0


@dataclass(frozen=True)
class Approval:
    """A row of the `approvals` view."""

    id: str
    market: str | None
    date: date
    tool: str
    arguments: dict[str, Any]
    fingerprint: str
    max_usd: float
    effect: str
    reason: str
    status: ApprovalStatus
    requested_at: datetime
    expires_at: datetime

    @property
    def standing(self) -> ApprovalStatus | Literal["expired"]:
        is_open = self.status in ("pending", "approved")
        # One that was asked for under a clock that ran ahead would otherwise stay open until then.
        is_in_time = self.requested_at <= clock.now() < self.expires_at
        return "expired" if is_open and not is_in_time else self.status


@dataclass(frozen=True)
class Intent:
    """An action that was begun."""

    id: str
    market: str | None
    session: str
    tool: str
    fingerprint: str
    status: IntentStatus
    message: str
    cost_usd: float
    last_call: int
    started_at: datetime


_ENTRY = TypeAdapter(Entry)


@contextmanager
def noting(root: Path, patience_seconds: float = _PATIENCE_SECONDS) -> Iterator[Store]:
    """One transaction beside whoever holds the lock. The store is never created or migrated."""
    with Store(root) as store:
        store.database.execute("PRAGMA query_only = false")
        store.database.execute(f"PRAGMA busy_timeout = {patience_seconds * 1000:.0f}")
        try:
            with store.database.transaction():
                yield store
        except StoreError as error:
            if getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise LockedError("A run is writing to the store. Wait for it to end.") from None
            raise


def log(root: Path, entry: Entry) -> None:
    """Add to the audit log at once. While the store is busy the entry waits in a file beside it."""
    try:
        with noting(root, patience_seconds=0.1) as store:
            add_entry(store, entry)
    except MeigaraError:
        (root / _WAITING).mkdir(exist_ok=True)
        (root / _WAITING / f"{entry.id}.json").write_bytes(_ENTRY.dump_json(entry))
    else:
        file_waiting(root)


def file_waiting(root: Path) -> None:
    """Move the waiting entries into the store, if it is free."""
    waiting = {}
    for path in (root / _WAITING).glob("*.json"):
        # Another server may be writing this one, or may just have filed it.
        with suppress(OSError, ValidationError):
            waiting[path] = asdict(_ENTRY.validate_json(path.read_bytes()))
    if waiting:
        with suppress(MeigaraError, OSError):
            with noting(root, patience_seconds=0.1) as store:
                store.database.insert("audit", waiting.values(), "REPLACE")
            for path in waiting:
                path.unlink(missing_ok=True)


def add_entry(store: Store, entry: Entry) -> None:
    """Add to the audit log in the caller's transaction. An action's end replaces its start."""
    store.database.insert("audit", [asdict(entry)], "REPLACE")


def entries(store: Store, since: date = date.min) -> list[Entry]:
    """The audit log, oldest first."""
    query = "SELECT * FROM audit WHERE called_at >= :since ORDER BY called_at, rowid"
    return [Entry(**row) for row in store.database.rows(query, since=since)]


def save_approval(store: Store, approval: Approval) -> None:
    """Store a request for approval, or a change in it."""
    store.database.insert("approvals", [asdict(approval)], "REPLACE")


def approvals(store: Store, fingerprint: str | None = None) -> list[Approval]:
    """The requests for one action, or for any, oldest first."""
    rows = store.database.rows(
        """SELECT * FROM approvals WHERE fingerprint = coalesce(:fingerprint, fingerprint)
           ORDER BY requested_at, rowid""",
        fingerprint=fingerprint,
    )
    return [Approval(**row) for row in rows]


def save_intent(store: Store, intent: Intent) -> None:
    """Store an intent, or a change in it."""
    store.database.insert("intents", [asdict(intent)], "REPLACE")


def intents(store: Store, since: datetime) -> list[Intent]:
    """The actions begun after a moment, oldest first."""
    query = "SELECT * FROM intents WHERE started_at > :since ORDER BY started_at, rowid"
    return [Intent(**row) for row in store.database.rows(query, since=since)]


def charged(store: Store, intent: Intent) -> float:
    """What the ledger has recorded for an intent's market, in nights and notes, since it began."""
    spent: float = store.database.value(
        """SELECT total(cost_usd) FROM llm_calls
           WHERE id > :last_call
             AND account IN (:market || ' ' || date, :market || ' ' || date || ' review')""",
        last_call=intent.last_call,
        market=intent.market,
    )
    return spent


def after_restore(restored: Store, present: Path | None) -> None:
    """Keep what agents did since the backup, if the `present` database can be read.

    Every open approval is void either way: it may have been used since, and it was given for a
    store that is no longer there.
    """
    if present:
        with suppress(StoreError), closing(Database(present, writable=False)) as later:
            for table in _TABLES:
                rows = later.rows(f"SELECT * FROM {table} ORDER BY rowid")
                restored.database.insert(table, map(dict, rows), "REPLACE")
    restored.database.execute(
        "UPDATE approvals SET status = 'void' WHERE status IN ('pending', 'approved')"
    )
