"""Telling a lost store from one that was never made, and naming the backup that mends it.

Every command asks this, so the backups' code is imported only once something is wrong.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from meigara.storage import identity, parquet, reports
from meigara.storage.database import DamagedDatabaseError, Database
from meigara.storage.schema import stored_version
from meigara.storage.store import DATABASE_FILE, Store
from meigara.workspace import Workspace

# The folder of `data/` in which a restore builds the store.
RESTORING = ".restoring"


def refuse_if_lost(workspace: Workspace) -> None:
    """Nothing may quietly begin an empty store where there used to be one."""
    root, path = workspace.data_dir, workspace.data_dir / DATABASE_FILE
    with naming_the_backup(workspace):
        if was_interrupted(root):
            raise DamagedDatabaseError("A restore was interrupted.")
        if not _has_tables(path) and _had_store(workspace):
            loss = f"{path} is empty." if path.exists() else f"The store in {root} is gone."
            raise DamagedDatabaseError(loss)


def was_interrupted(root: Path) -> bool:
    """Whether a restore was killed between taking one database away and putting the other in."""
    return (root / RESTORING).exists() and not Store.exists(root)


@contextmanager
def naming_the_backup(workspace: Workspace) -> Iterator[None]:
    """Let the error of a damaged database say which archive to restore."""
    try:
        yield
    except DamagedDatabaseError as error:
        from meigara.storage.backups.backup import way_back

        raise DamagedDatabaseError(error.fault, error.remark, way_back(workspace)) from error


def _has_tables(path: Path) -> bool:
    # SQLite would delete the log that lies beside an empty file.
    if not (path.is_file() and path.stat().st_size):
        return False
    with closing(Database(path, writable=False)) as database:
        return stored_version(database) > 0


def _had_store(workspace: Workspace) -> bool:
    """Archives outside a workspace that was never written to are another's, in a shared folder."""
    from meigara.storage.backups.backup import folder_of

    folder = folder_of(workspace)
    is_own_folder = workspace.was_written_to or folder.path.is_relative_to(workspace.home)
    return (
        (workspace.home / identity.FILE).exists()
        or any((workspace.data_dir / name).exists() for name in (parquet.FOLDER, reports.FOLDER))
        or (is_own_folder and bool(folder.archives()))
    )
