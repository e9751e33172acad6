"""Putting an archive back.

The whole store is built and checked in `data/.restoring/`. Only then does the present one move to
`data/set-aside/`. Moving entries, not `data/` itself, leaves a mount or link there in place, and
the user's own files too.
"""

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Generic, TypeVar

from meigara import clock, private
from meigara.errors import InputError, StoreError
from meigara.storage import parquet, reports
from meigara.storage.backups import own_files
from meigara.storage.backups.archive import Archive, DamagedArchiveError
from meigara.storage.backups.folder import BackupFolder, copy_durably, find_report
from meigara.storage.database import Database
from meigara.storage.loss import RESTORING, was_interrupted
from meigara.storage.schema import stored_version
from meigara.storage.store import DATABASE_FILE, Store
from meigara.workspace import Workspace

_SET_ASIDE = "set-aside"
# The database leaves first and arrives last, so it is never beside another store's files.
_ENTRIES = (
    DATABASE_FILE,
    f"{DATABASE_FILE}-wal",
    f"{DATABASE_FILE}-shm",
    parquet.FOLDER,
    reports.FOLDER,
)
_Carried = TypeVar("_Carried")


@dataclass(frozen=True)
class Restored(Generic[_Carried]):
    """What a restore did.

    `carried` is what `carry_over` returned. `own_files` are the prompts, rubric and settings that
    were added to the workspace. `lost_reports` had no sound copy.
    """

    archive: Archive
    set_aside: Path | None
    carried: _Carried
    own_files: list[Path]
    lost_reports: list[Path]


def restore(
    archive: Archive,
    workspace: Workspace,
    folders: Sequence[BackupFolder],
    carry_over: Callable[[Store, Path | None], _Carried],
) -> Restored[_Carried]:
    """Replace the workspace's store, under its lock. On any error it is left as it was.

    Parquet files come from the first of `folders` with a sound copy, else from the present store.
    Before the swap, `carry_over` is given the migrated store and the present database, if any.
    """
    archive.check()
    root = workspace.data_dir
    sources = _parquet_sources(archive, root, folders)
    staging, was_missing = root / RESTORING, not root.exists()
    present, is_half_moved = _present_database(root), was_interrupted(root)
    try:
        shutil.rmtree(staging, ignore_errors=True)
        private.make_folder(staging)
        _require_room(archive, staging)
        archive.unpack(staging)
        _check_database(archive, staging)
        for relative, source in sources.items():
            copy_durably(source, staging / relative)
        lost_reports = []
        for relative, sha256 in archive.manifest.copied_reports.items():
            if content := find_report(root, relative, sha256, folders, []):
                private.write(staging / relative, content)
            else:
                lost_reports.append(root / relative)
        with Store(staging, writable=True, own_settings=workspace.own_settings) as store:
            carried = carry_over(store, present)
        with (staging / DATABASE_FILE).open("rb+") as file:
            os.fsync(file.fileno())
        added = list(own_files.put_back(staging, root.parent))
        return Restored(archive, _swap(staging, root), carried, added, lost_reports)
    except OSError as error:
        raise StoreError(
            f"The restore failed: {error}. The store is as it was. Check the disk, close whatever "
            "has the store open, and try again."
        ) from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        if is_half_moved and not Store.exists(root):
            staging.mkdir(exist_ok=True)
        if was_missing and root.is_dir() and not any(root.iterdir()):
            root.rmdir()


def set_aside(root: Path) -> Path | None:
    """Move whatever is left of the store out of the way, under the workspace's lock."""
    shutil.rmtree(root / RESTORING, ignore_errors=True)
    try:
        return _swap(root / RESTORING, root)
    except OSError as error:
        raise StoreError(
            f"The store could not be set aside: {error}. Close whatever has it open, and try again."
        ) from error


def _present_database(root: Path) -> Path | None:
    if was_interrupted(root):
        former = (root / _SET_ASIDE).glob(f"*/{DATABASE_FILE}")
        return max(former, key=lambda path: path.parent.stat().st_mtime_ns, default=None)
    return root / DATABASE_FILE if Store.exists(root) else None


def _parquet_sources(
    archive: Archive, root: Path, folders: Sequence[BackupFolder]
) -> dict[str, Path]:
    sources = {}
    for relative, content in archive.manifest.parquet.items():
        places = [*(folder.copy_of(content.sha256) for folder in folders), root / relative]
        source = next((place for place in places if parquet.is_sound(place, content.sha256)), None)
        if source is None:
            raise InputError(
                f"The backup needs {places[0]}, which is missing or damaged. Nothing was changed. "
                "Keep the parquet folder beside the archive, or choose another archive."
            )
        sources[relative] = source
    return sources


def _require_room(archive: Archive, staging: Path) -> None:
    manifest = archive.manifest
    needed = sum(content.size for content in (manifest.database, *manifest.parquet.values()))
    needed += sum(month.unpacked_size for month in manifest.bundles.values())
    if needed > shutil.disk_usage(staging).free:
        raise OSError(f"it needs over {needed / 1e6:,.0f} MB of free space in {staging.parent}")


def _check_database(archive: Archive, staging: Path) -> None:
    named = {path: content.sha256 for path, content in archive.manifest.parquet.items()}
    try:
        with closing(Database(staging / DATABASE_FILE, writable=False)) as database:
            is_sound = (
                database.value("PRAGMA integrity_check(1)") == "ok"
                and stored_version(database) == archive.manifest.store_format
                and parquet.checksums(database) == named
            )
    except (StoreError, InputError):
        is_sound = False
    if not is_sound:
        raise DamagedArchiveError(archive.path, "its database is not what the manifest describes")


def portable_rows(
    source: Database, target: Database, table: str, ids: list[int]
) -> list[dict[str, Any]]:
    """Rows as stored, without their ids, in the columns that both formats have."""
    ours, theirs = (
        {column["name"] for column in database.rows(f"PRAGMA table_info({table})")}
        for database in (source, target)
    )
    columns = ", ".join(f"+{name} AS {name}" for name in sorted(ours & theirs - {"id"}))
    clause = "WHERE id IN (SELECT value FROM json_each(:ids)) ORDER BY id"
    return list(map(dict, source.rows(f"SELECT {columns} FROM {table} {clause}", ids=ids)))


def _swap(staging: Path, root: Path) -> Path | None:
    """Move the present store aside and the staged one in, or undo every move."""
    leaving = [name for name in _ENTRIES if (root / name).exists()]
    names = (root / _SET_ASIDE / f"{clock.now():%Y%m%dT%H%M%SZ}-{number}" for number in count(1))
    aside = next(folder for folder in names if not folder.exists())
    moves = [(root / name, aside / name) for name in leaving]
    moves += [(staging / name, root / name) for name in reversed(_ENTRIES)]
    with ExitStack() as undo:
        if leaving:
            private.make_folder(aside)
            undo.callback(aside.rmdir)
        for source, target in moves:
            if source.exists():
                source.rename(target)
                undo.callback(target.rename, source)
        undo.pop_all()
    return aside if leaving else None
