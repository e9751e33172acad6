"""Taking and restoring a workspace's backups."""

from pathlib import Path

from meigara.errors import InputError, StoreError
from meigara.storage import backup_restore
from meigara.storage.backup_archive import Archive, Reason, read_archive
from meigara.storage.backup_folder import BackupFolder, completed_runs, store_id
from meigara.storage.database import Database
from meigara.storage.store import Store
from meigara.workspace import Workspace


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
    return folder_of(workspace).take(database, reason, workspace.settings.backup.keep)


def is_missing(workspace: Workspace, store: Store) -> bool:
    """Whether the store has completed runs that its last good backup lacks."""
    runs = completed_runs(store.database)
    archive = last_good_backup(workspace, store) if runs else None
    return runs != (archive.manifest.completed_runs if archive else "")


def last_good_backup(workspace: Workspace, store: Store | None = None) -> Archive | None:
    """The store's newest archive that reads back whole. Without a store, that of any."""
    return folder_of(workspace).last_good(store_id(store.database) if store else None)


def refuse_if_lost(workspace: Workspace) -> None:
    """A night must not quietly begin an empty store where there used to be one."""
    if not Store.exists(workspace.data_dir) and (archive := last_good_backup(workspace)):
        raise StoreError(
            f'The store in {workspace.data_dir} is gone. Run `meigara restore "{archive.path}"`, '
            "or `meigara init` to start afresh."
        )


def restore(workspace: Workspace, path: Path) -> backup_restore.Restored:
    """Replace the workspace's store with an archive's. It may be damaged, or gone."""
    try:
        archive = read_archive(path)
    except OSError as error:
        newest = last_good_backup(workspace)
        mend = f"The newest good one is {newest.path}" if newest else "Name a backup's .zip file"
        raise InputError(f"Cannot read {path}: {error.strerror}. {mend}.") from None
    with workspace.lock("restore"):
        folders = [BackupFolder(path.parent), folder_of(workspace)]
        return backup_restore.restore(archive, workspace.data_dir, folders)


def folder_of(workspace: Workspace) -> BackupFolder:
    """Where the workspace's backups go."""
    folder = (workspace.home / workspace.settings.backup.folder.expanduser()).resolve()
    if folder.is_relative_to(workspace.data_dir.resolve()):
        raise InputError("Setting backup.folder lies in data/, with what it guards. Move it out.")
    return BackupFolder(folder)
