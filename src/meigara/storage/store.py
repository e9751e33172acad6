"""A workspace's store: the SQLite database and the Parquet files that it lists."""

from collections.abc import Callable
from pathlib import Path
from typing import Self

from meigara import private
from meigara.errors import InputError
from meigara.storage import identity
from meigara.storage.daily import DailyTables
from meigara.storage.database import DamagedDatabaseError, Database
from meigara.storage.leftovers import Leftovers
from meigara.storage.parquet import ParquetFiles
from meigara.storage.schema import FORMAT_VERSION, OwnSettings, migrate, stored_version

DATABASE_FILE = "meigara.sqlite3"


class OlderFormatError(InputError):
    """A store that a writer must migrate before it can be read."""


class Store:
    """An open store, closed at the end of a `with` block.

    Anyone may read at any time. A writer holds the workspace's lock, and opens the store with
    `writable`, which also creates or migrates it. If `before_migrating` raises, it is left as it
    was. `own_settings` gives a migration what the workspace sets for itself.
    """

    def __init__(
        self,
        root: Path,
        *,
        writable: bool = False,
        before_migrating: Callable[[Database], object] | None = None,
        own_settings: OwnSettings = dict,
    ) -> None:
        self.root = root
        if writable and not self.exists(root):
            private.create(root / DATABASE_FILE).close()  # SQLite's side files take its mode
        self.require(root)
        self.database = Database(root / DATABASE_FILE, writable=writable)
        try:
            version = stored_version(self.database)
            if writable:
                self.database.execute("PRAGMA journal_mode = WAL")
                if before_migrating and 0 < version < FORMAT_VERSION:
                    before_migrating(self.database)
                migrate(self.database, own_settings)
            elif version < FORMAT_VERSION:
                raise OlderFormatError(f"The store in {root} must be migrated: `meigara init`.")
        except BaseException:
            self.database.close()
            raise
        self.leftovers = Leftovers(root, self.database)
        self.files = ParquetFiles(root, self.database, self.leftovers)
        self.daily = DailyTables(self.files)

    @staticmethod
    def exists(root: Path) -> bool:
        return (root / DATABASE_FILE).is_file()

    @classmethod
    def require(cls, root: Path) -> None:
        """Raise unless there is a store."""
        if not cls.exists(root):
            if (root.parent / identity.FILE).exists():
                mend = "`meigara doctor` names the backup to restore."
                raise DamagedDatabaseError(f"The store in {root} is gone.", mend=mend)
            raise InputError(
                f"There is no workspace in {root.parent}. Run `meigara init` there, "
                "name another with --home, or try `meigara demo`."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()
