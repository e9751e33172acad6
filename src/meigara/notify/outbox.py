"""Messages waiting to be sent, and what became of those that were."""

from contextlib import closing, suppress
from dataclasses import asdict, dataclass, fields
from datetime import date, datetime
from pathlib import Path
from typing import Literal

from meigara import clock
from meigara.errors import StoreError
from meigara.storage.backups.restoring import portable_rows
from meigara.storage.database import Database
from meigara.storage.store import Store

Status = Literal["pending", "sent", "failed", "unknown"]


@dataclass(frozen=True)
class Letter:
    """A message for one target. Its first five fields say whether two are the same message.

    One that `is_private` may go only to a target that is the user's own.
    """

    market: str
    date: date
    kind: str
    target: str
    fingerprint: str
    body: str
    footer: str = ""
    attachment: str | None = None
    is_private: bool = True


@dataclass(frozen=True, kw_only=True)
class Notification(Letter):
    """A letter in the outbox. `is_due` says whether the next run will try it."""

    id: int
    status: Status
    is_due: bool
    attempts: int
    cause: str | None
    queued_at: datetime


def add(store: Store, letter: Letter) -> Notification | None:
    """Queue a letter. Returns None if the same one was ever queued."""
    if find(store, letter):
        return None
    store.database.insert("notifications", [asdict(letter) | {"queued_at": clock.now()}])
    return find(store, letter)


def find(store: Store, letter: Letter) -> Notification | None:
    """The same message, as it stands now."""
    same = (other for other in alike(store, letter) if other.fingerprint == letter.fingerprint)
    return next(same, None)


def alike(store: Store, letter: Letter) -> list[Notification]:
    """The messages of the same market, date, kind and target."""
    clause = "market = :market AND date = :date AND kind = :kind AND target = :target"
    return _where(store, clause, **asdict(letter))


def due(store: Store) -> list[Notification]:
    """What is pending or surely failed, and not given up, oldest first."""
    return _where(store, "is_due")


def undelivered(store: Store) -> list[Notification]:
    """Every message that is not known to have arrived, oldest first."""
    return _where(store, "status != 'sent'")


def begin_attempt(store: Store, message: Notification) -> None:
    """Record, before sending, what is true if the process dies before `settle`."""
    store.database.execute(
        """UPDATE notifications SET status = 'unknown', is_due = 0, attempts = attempts + 1,
                                    attempted_at = :now, cause = 'the run stopped while sending'
           WHERE id = :id""",
        id=message.id,
        now=clock.now(),
    )


def settle(store: Store, message: Notification, status: Status, cause: str | None) -> None:
    """Record how an attempt ended. Only a sure failure is due again."""
    store.database.execute(
        """UPDATE notifications SET status = :status, cause = :cause, is_due = (:status = 'failed')
           WHERE id = :id""",
        id=message.id,
        status=status,
        cause=cause,
    )


def withdraw(store: Store, message: Notification, reason: str) -> None:
    """Never try a message again. One that is not due is left as it is."""
    store.database.execute(
        """UPDATE notifications
           SET status = 'failed', is_due = 0, cause = coalesce(cause || '; ', '') || :reason
           WHERE id = :id AND is_due""",
        id=message.id,
        reason=reason,
    )


def unknown_to_mention(store: Store, digest: str) -> list[Notification]:
    """Messages of unknown fate that no digest but this one has spoken of."""
    clause = "status = 'unknown' AND coalesce(mentioned_in, :digest) = :digest"
    return _where(store, clause, digest=digest)


def mark_mentioned(store: Store, message: Notification, digest: str) -> None:
    """Note that a digest speaks of a message of unknown fate."""
    store.database.execute(
        "UPDATE notifications SET mentioned_in = :digest WHERE id = :id",
        id=message.id,
        digest=digest,
    )


def after_restore(restored: Store, present: Path | None) -> None:
    """Keep what was sent since the backup, if `present` can be read, and send nothing older."""
    sent = []
    if present:
        with suppress(StoreError), closing(Database(present, writable=False)) as later:
            rows = later.rows("SELECT id FROM notifications WHERE status IN ('sent', 'unknown')")
            ids = [row["id"] for row in rows]
            sent = portable_rows(later, restored.database, "notifications", ids)
    with restored.database.transaction():
        restored.database.insert("notifications", sent, "REPLACE")
        for message in due(restored):
            withdraw(restored, message, "not sent after a restore")


def _where(store: Store, clause: str, /, **parameters: object) -> list[Notification]:
    columns = ", ".join(field.name for field in fields(Notification))
    query = f"SELECT {columns} FROM notifications WHERE {clause} ORDER BY id"
    return [Notification(**row) for row in store.database.rows(query, **parameters)]
