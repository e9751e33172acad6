"""What a workspace remembers of its database, in `.meigara.store` beside `data/`.

From that it can tell a new workspace from one whose store is lost, and its database from another
store's, from an older copy, and from one whose bytes have changed.
"""

import json
import zlib
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from meigara import private
from meigara.errors import StoreError
from meigara.storage.database import DamagedDatabaseError, Database
from meigara.storage.schema import counted_changes, stored_version

FILE = ".meigara.store"
# SQLite rewrites its header for reasons of its own, and checks it by itself.
_HEADER_BYTES = 100
# The checksum needs the database in memory. A larger one has SQLite's own check alone.
_LARGEST_SUMMED = 2**29


class Identity(NamedTuple):
    """A database at one commit. The checksum is None where a writer has not finished with it.

    Every program that writes through SQLite raises `changes` or `schema_version`. So where both
    are the same, another checksum means damage.
    """

    store_id: str
    changes: int
    schema_version: int
    checksum: int | None = None


def store_id(database: Database) -> str:
    """The name that a store drew when it was made. A restore brings it back."""
    return str(database.value("SELECT id FROM store_identity"))


def remembered(home: Path) -> Identity | None:
    """What the last writer left. If that cannot be read, the store is taken as it is."""
    try:
        found = Identity(**json.loads((home / FILE).read_bytes()))
        return found._replace(changes=int(found.changes))
    except (FileNotFoundError, NotADirectoryError, TypeError, ValueError):
        return None


def remember(home: Path, path: Path, *, with_checksum: bool) -> None:
    """Record the database at `path` as the workspace's own.

    On a full disk the earlier record stays, and that refuses no later state of the same store.
    """
    with suppress(OSError, StoreError):
        private.replace(home / FILE, json.dumps(_read(path, with_checksum)._asdict()).encode())


def forget(home: Path) -> None:
    """Let the workspace take another database for its own."""
    (home / FILE).unlink(missing_ok=True)


def require_same(home: Path, path: Path, *, with_checksum: bool) -> None:
    """Raise unless the database is the remembered one, as it was left or later. Needs no lock."""
    if not (then := remembered(home)):
        return
    now = _read(path, with_checksum and then.checksum is not None)
    if_meant = f"If you put it there on purpose, delete {home / FILE} to go on with it."
    if now.store_id != then.store_id:
        raise DamagedDatabaseError(f"{path} belongs to another store.", if_meant)
    if now.changes < then.changes:
        raise DamagedDatabaseError(f"{path} is an older copy, without the latest work.", if_meant)
    is_unwritten = (now.changes, now.schema_version) == (then.changes, then.schema_version)
    if is_unwritten and now.checksum not in (None, then.checksum):
        raise DamagedDatabaseError(f"{path} is damaged: it fails its checksum.")


def _read(path: Path, with_checksum: bool) -> Identity:
    with closing(Database(path, writable=False)) as database, database.snapshot():
        if not stored_version(database):
            raise DamagedDatabaseError(f"{path} is empty.")
        is_summed = with_checksum and path.stat().st_size <= _LARGEST_SUMMED
        return Identity(
            store_id=store_id(database),
            changes=counted_changes(database),
            schema_version=database.value("PRAGMA schema_version"),
            checksum=_checksum(database) if is_summed else None,
        )


def _checksum(database: Database) -> int:
    return zlib.crc32(memoryview(database.image())[_HEADER_BYTES:])
