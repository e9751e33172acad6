"""Taking and restoring a workspace's backups."""

from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from meigara import private
from meigara.errors import InputError, StoreError
from meigara.storage import identity
from meigara.storage.backups import repairing, restoring
from meigara.storage.backups.archive import Archive, Reason, read_archive
from meigara.storage.backups.folder import BackupFolder, completed_runs
from meigara.storage.database import Database
from meigara.storage.identity import store_id
from meigara.storage.loss import naming_the_backup, refuse_if_lost
from meigara.storage.store import DATABASE_FILE, Store
from meigara.workspace import Workspace

# Names the folder outside the workspace that the last backup went to.
_LAST_FOLDER_FILE = ".meigara.backups"
_Carried = TypeVar("_Carried")


def back_up(workspace: Workspace, store: Store, *, only_if_missing: bool) -> Path | None:
    """The nightly backup, outside any transaction. Returns the archive, or None if none was due.

    With `only_if_missing`, one is due only when no good archive has the latest completed runs.
    """
    is_due = workspace.settings.backup.nightly and (
        not only_if_missing or is_missing(workspace, store)
    )
    return take(workspace, store.database, "night") if is_due else None


def take(workspace: Workspace, database: Database, reason: Reason) -> Path:
    """Write an archive, whatever `backup.nightly` says, and prune the older ones."""
    folder = folder_of(workspace)
    require_mounted(workspace)
    archive = folder.take(database, reason, workspace.settings.backup.keep)
    if not folder.path.is_relative_to(workspace.home):
        with suppress(OSError):  # the backup stands, though the workspace's own disk is full
            private.replace(workspace.home / _LAST_FOLDER_FILE, bytes(folder.path))
    return archive


def require_mounted(workspace: Workspace) -> None:
    """Refuse a folder outside the workspace that may lie on a disk that is not there.

    That is one whose backups have vanished, or one that would have to be made below a folder that
    is missing or empty, as a mount point is.
    """
    folder, last = folder_of(workspace), workspace.home / _LAST_FOLDER_FILE
    if folder.path.is_relative_to(workspace.home) or folder.is_started():
        return
    has_vanished = last.exists() and last.read_bytes() == bytes(folder.path)
    if has_vanished or not (folder.path.exists() or any(folder.path.parent.glob("*"))):
        fault = "has lost its backups" if has_vanished else "is not there"
        raise StoreError(
            f"The backup folder {folder.path} {fault}, so no backup can be taken. Mount its disk. "
            "If it is mounted, `meigara backup --new-folder` starts the folder."
        )


def start_folder(workspace: Workspace) -> None:
    """Make the backup folder, on the user's word that its disk is there."""
    folder = folder_of(workspace)
    try:
        folder.start()
    except OSError as error:
        raise StoreError(f"Could not make {folder.path}: {error.strerror}.") from error


def is_missing(workspace: Workspace, store: Store) -> bool:
    """Whether the store has completed runs that its last good backup lacks."""
    runs = completed_runs(store.database)
    archive = last_good_backup(workspace, store) if runs else None
    return runs != (archive.manifest.completed_runs if archive else "")


def last_good_backup(workspace: Workspace, store: Store | None = None) -> Archive | None:
    """The store's newest archive that reads back whole. Without a store, that of any."""
    return folder_of(workspace).last_good(store_id(store.database) if store else None)


def way_back(workspace: Workspace) -> str:
    """The mend for a store that cannot be used."""
    known, folder = identity.remembered(workspace.home), folder_of(workspace)
    afresh = "`meigara init --afresh` starts a new history."
    if archive := (known and folder.last_good(known.store_id)) or folder.last_good():
        return f'Run `meigara restore "{archive.path}"`. Or {afresh}'
    return f"No good backup is in {folder.path}. `meigara restore` one from elsewhere, or {afresh}"


def restore(
    workspace: Workspace,
    path: Path,
    carry_over: Callable[[Store, Path | None], _Carried],
    settle: Callable[[Store], None],
) -> restoring.Restored[_Carried]:
    """Replace the workspace's store with an archive's. It may be damaged, or gone.

    `carry_over` is as in `restoring.restore`. `settle` is given the store once it is in place.
    """
    try:
        archive = read_archive(path)
    except OSError as error:
        newest = last_good_backup(workspace)
        mend = f"The newest good one is {newest.path}" if newest else "Name a backup's .zip file"
        raise InputError(f"Cannot read {path}: {error.strerror}. {mend}.") from None
    with workspace.lock("restore"):
        folders = [BackupFolder(path.parent), folder_of(workspace)]
        restored = restoring.restore(archive, workspace, folders, carry_over)
        identity.forget(workspace.home)
        with Store(workspace.data_dir, writable=True) as store:
            settle(store)
            identity.remember(workspace.home, store.database.path, with_checksum=True)
        return restored


def repair(workspace: Workspace, beside: Path | None = None) -> repairing.Repaired:
    """Put back the files that fail their checksums, from the backups and any `beside` an archive.

    The store is not migrated, since the backup that comes first would need those files.
    """
    folders = [folder_of(workspace), *([BackupFolder(beside.parent)] if beside else [])]
    path = workspace.data_dir / DATABASE_FILE
    refuse_if_lost(workspace)
    Store.require(workspace.data_dir)
    with workspace.lock("restore --repair"), naming_the_backup(workspace):
        identity.require_same(workspace.home, path, with_checksum=True)
        with closing(Database(path, writable=False)) as database:
            database.require_sound()
            return repairing.repair(database, folders)


def private_paths(workspace: Workspace) -> list[Path]:
    """What the owner alone may read. A backup folder of the user's choice keeps its own mode."""
    folder = workspace.home / workspace.settings.backup.folder.expanduser()
    whole = [folder] if folder == workspace.home / "backups" else []
    return [*workspace.private_paths(), *whole, *BackupFolder(folder).own_entries()]


def folder_of(workspace: Workspace) -> BackupFolder:
    """Where the workspace's backups go."""
    folder = (workspace.home / workspace.settings.backup.folder.expanduser()).resolve()
    if folder.is_relative_to(workspace.data_dir.resolve()):
        raise InputError("Setting backup.folder lies in data/, with what it guards. Move it out.")
    return BackupFolder(folder)
