"""The store's format version, and the numbered migrations that lead to it.

A migration is a folder `migrations/NNNN/` of SQL files, applied in one transaction. A released
one is never edited.
"""

import sqlite3
from importlib.resources import files

from meigara.errors import InputError, StoreError
from meigara.storage.database import Database

_MIGRATIONS = {int(step.name): step for step in (files(__package__) / "migrations").iterdir()}
FORMAT_VERSION = max(_MIGRATIONS)


def stored_version(database: Database) -> int:
    """The store's format version, 0 for an empty file. A newer one than ours is refused."""
    version: int = database.value("PRAGMA user_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{database.path} has format {version}, newer than this Meigara's {FORMAT_VERSION}. "
            "Upgrade Meigara; the store was not touched."
        )
    return version


def migrate(database: Database) -> None:
    """Bring the store up to `FORMAT_VERSION`."""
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
