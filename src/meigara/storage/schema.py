"""The store's format version, and the numbered migrations that lead to it.

A migration is a folder `migrations/NNNN/` of SQL files, applied in one transaction. A released
one is never edited.
"""

import json
import sqlite3
from collections.abc import Callable, Mapping
from importlib.resources import files
from itertools import product

from meigara.errors import InputError, StoreError
from meigara.storage.database import Database

_MIGRATIONS = {int(step.name): step for step in (files(__package__) / "migrations").iterdir()}
FORMAT_VERSION = max(_MIGRATIONS)
_FIRST_FORMAT_THAT_COUNTS = 2

OwnSettings = Callable[[], Mapping[str, object]]


def stored_version(database: Database) -> int:
    """The store's format version, 0 for an empty file. A newer one than ours is refused."""
    version: int = database.value("PRAGMA user_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{database.path} has format {version}, newer than this Meigara's {FORMAT_VERSION}. "
            "Upgrade Meigara; the store was not touched."
        )
    return version


def counted_changes(database: Database) -> int:
    """How many rows were ever added, changed or removed."""
    if stored_version(database) < _FIRST_FORMAT_THAT_COUNTS:
        return 0
    return int(database.value("SELECT changes FROM store_identity"))


def migrate(database: Database, own_settings: OwnSettings = dict) -> None:
    """Bring the store up to `FORMAT_VERSION`. A migration may call `own_settings()` for JSON."""
    database.connection.create_function("own_settings", 0, lambda: json.dumps(own_settings()))
    for version in range(stored_version(database) + 1, FORMAT_VERSION + 1):
        scripts = sorted(_MIGRATIONS[version].iterdir(), key=lambda script: script.name)
        body = "\n".join(script.read_text(encoding="utf-8") for script in scripts)
        try:
            database.connection.executescript(
                f"BEGIN IMMEDIATE;\n{body}\nPRAGMA user_version = {version};\nCOMMIT;"
            )
        except sqlite3.Error as error:
            database.connection.rollback()
            raise StoreError(
                f"{database.path} could not be brought to format {version}: {error}. "
                "It is as it was; check the disk and try again."
            ) from error
    _count_changes(database)


def _count_changes(database: Database) -> None:
    """Give every table the triggers that count, so that no migration has to remember them."""
    tables = database.rows(
        """SELECT name FROM sqlite_master AS listed WHERE sql LIKE 'CREATE TABLE%'
           AND name NOT LIKE 'sqlite%' AND name != 'store_identity' AND NOT EXISTS (
               SELECT 1 FROM sqlite_master WHERE name = 'count_insert_' || listed.name)"""
    )
    if tables:
        with database.transaction():
            for (table,), verb in product(tables, ("insert", "update", "delete")):
                database.execute(
                    f"""CREATE TRIGGER "count_{verb}_{table}" AFTER {verb} ON "{table}"
                        BEGIN UPDATE store_identity SET changes = changes + 1; END"""
                )
