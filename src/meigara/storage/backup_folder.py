"""A folder of backups: the archives, and one copy of each Parquet file that any of them names."""

import logging
import os
import re
import shutil
import sqlite3
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from meigara import clock
from meigara.errors import InputError, StoreError
from meigara.settings.backup import Generations
from meigara.storage.backup_archive import (
    ARCHIVE_FORMAT,
    Archive,
    Content,
    DamagedArchiveError,
    Heading,
    Reason,
    content_of,
    read_archive,
    write_archive,
)
from meigara.storage.database import Database
from meigara.storage.schema import stored_version

log = logging.getLogger(__name__)

# An archive that the user has renamed is never pruned.
_OWN_NAME = re.compile(r"meigara-\d{8}T\d{6}Z-\d+-[a-z]+\.zip")
# Each night reads a different share of the older Parquet copies, to catch a decaying disk.
_SCRUB_SHARES = 30
_SECONDS_FOR_ANOTHER_WORKSPACE = 600


@dataclass(frozen=True)
class BackupFolder:
    """Several stores may share one folder. Each prunes only its own archives."""

    path: Path

    def copy_of(self, content: Content) -> Path:
        """Where a Parquet file is kept."""
        return self.path / "parquet" / f"{content.sha256}.parquet"

    def last_good(self, store_id: str | None = None) -> Archive | None:
        """The newest archive, of one store or any, that reads back whole and has its Parquet."""
        for archive in self._survey()[0]:
            named = archive.manifest.parquet.values()
            if store_id in (None, archive.manifest.store_id) and all(map(self._has, named)):
                with suppress(DamagedArchiveError, OSError):
                    archive.check()
                    return archive
        return None

    def take(self, database: Database, reason: Reason, keep: Generations) -> Path:
        """Archive a store, read the archive back, and only then prune older ones.

        The caller holds the workspace's lock, and no transaction is open.
        """
        try:
            (self.path / "parquet").mkdir(parents=True, exist_ok=True)
            with FileLock(self.path / ".lock", timeout=_SECONDS_FOR_ANOTHER_WORKSPACE):
                archives, unreadable = self._survey()
                new = self._add(database, reason, archives)
                self._prune([new, *archives], unreadable, keep)
        except (OSError, sqlite3.Error, DamagedArchiveError) as error:
            cause = "it did not read back" if isinstance(error, DamagedArchiveError) else error
            raise StoreError(
                f"The backup in {self.path} failed: {cause}. Check that disk's free space and "
                "permissions, or set backup.folder."
            ) from error
        log.info("Backed up to %s, and read it back.", new.path)
        return new.path

    def _survey(self) -> tuple[list[Archive], list[Path]]:
        """The archives, newest first, and the files named like one that cannot be read."""
        archives, unreadable = [], []
        for path in self.path.glob("*.zip"):
            try:
                archives.append(read_archive(path))
            except (InputError, OSError):
                unreadable += [path] if _OWN_NAME.fullmatch(path.name) else []
        return sorted(archives, key=lambda archive: -archive.manifest.number), unreadable

    def _add(self, database: Database, reason: Reason, archives: list[Archive]) -> Archive:
        heading = Heading(
            archive_format=ARCHIVE_FORMAT,
            store_format=stored_version(database),
            store_id=store_id(database),
            number=archives[0].manifest.number + 1 if archives else 1,
            reason=reason,
            created_at=clock.now(),
            completed_runs=completed_runs(database),
            parquet=self._keep_parquet(database, is_thorough=reason != "night"),
        )
        own = (archive for archive in archives if archive.manifest.store_id == heading.store_id)
        # Fixed names, so that the next backup clears what a crash left.
        snapshot, draft = self.path / ".unfinished.sqlite3", self.path / ".unfinished"
        try:
            _snapshot(database, snapshot)
            write_archive(draft, heading, snapshot, database.path.parent, next(own, None))
            written = read_archive(draft)
            written.check()
            name = f"meigara-{heading.created_at:%Y%m%dT%H%M%SZ}-{heading.number}-{reason}.zip"
            return Archive(draft.replace(self.path / name), written.manifest)
        finally:
            snapshot.unlink(missing_ok=True)
            draft.unlink(missing_ok=True)

    def _keep_parquet(self, database: Database, *, is_thorough: bool) -> dict[str, Content]:
        """Copy each live file that has no sound copy yet. Returns them all, by path."""
        share, named = clock.now().toordinal() % _SCRUB_SHARES, {}
        for relative, sha256 in live_files(database).items():
            source = database.path.parent / relative
            content = Content(sha256=sha256, size=_size(source))
            copy, is_due = self.copy_of(content), int(sha256, 16) % _SCRUB_SHARES == share
            if is_thorough or is_due or not self._has(content):
                content = if_sound(copy, sha256) or _copied(source, copy, sha256)
            named[relative] = content
        return named

    def _has(self, content: Content) -> bool:
        return 0 < _size(self.copy_of(content)) == content.size

    def _prune(self, archives: list[Archive], unreadable: list[Path], keep: Generations) -> None:
        own = [
            archive
            for archive in archives
            if archive.manifest.store_id == archives[0].manifest.store_id
            and _OWN_NAME.fullmatch(archive.path.name)
        ]
        wanted = generations([(a.manifest.created_at, a.manifest.reason) for a in own], keep)
        dropped = {archive.path for place, archive in enumerate(own) if place not in wanted}
        for path in dropped:
            path.unlink()
        if unreadable:
            log.warning(
                "%s cannot be read, so no Parquet copy is pruned. Delete it if it is damaged.",
                unreadable[0],
            )
            return
        kept = (archive.manifest for archive in archives if archive.path not in dropped)
        named = {content.sha256 for manifest in kept for content in manifest.parquet.values()}
        for copy in (self.path / "parquet").glob("*.parquet"):
            if re.fullmatch("[0-9a-f]{64}", copy.stem) and copy.stem not in named:
                copy.unlink()


def generations(archives: Sequence[tuple[datetime, Reason]], keep: Generations) -> set[int]:
    """Which of the archives, given newest first, to keep.

    Each of the latest days, ISO weeks and months that have an archive keeps its last one. So time
    off costs no generation.
    """
    periods: list[tuple[int, Callable[[datetime], Hashable]]] = [
        (keep.daily, lambda moment: moment.date()),
        (keep.weekly, lambda moment: moment.isocalendar()[:2]),
        (keep.monthly, lambda moment: (moment.year, moment.month)),
    ]
    kept: set[int] = set()
    for count, period_of in periods:
        kept.update(_first_places(period_of(moment) for moment, _ in archives)[:count])
    for reason in {reason for _, reason in archives}:
        kept.update([n for n, (_, why) in enumerate(archives) if why == reason][: keep.recent])
    return kept


def store_id(database: Database) -> str:
    """The name that a store drew when it was made. A restore brings it back."""
    return str(database.value("SELECT id FROM store_identity"))


def completed_runs(database: Database) -> str:
    """How many runs are completed, and when the last of them was. Empty if none is."""
    query = "SELECT count(*) || ' up to ' || max(finished_at) FROM runs WHERE status = 'completed'"
    return database.value(query) or ""


def live_files(database: Database) -> dict[str, str]:
    """The checksum of each Parquet file that counts, by path."""
    rows = database.rows("SELECT path, sha256 FROM files WHERE retired_at IS NULL ORDER BY path")
    return {row["path"]: row["sha256"] for row in rows}


def damaged_files(database: Database) -> list[Path]:
    """The database, if it fails SQLite's check, or else the Parquet files that fail theirs."""
    if not _is_sound(database):
        return [database.path]
    listed = {database.path.parent / path: sha256 for path, sha256 in live_files(database).items()}
    return [path for path, sha256 in listed.items() if not if_sound(path, sha256)]


def _is_sound(database: Database) -> bool:
    return bool(database.value("PRAGMA quick_check(1)") == "ok")


def _first_places(periods: Iterable[Hashable]) -> list[int]:
    first: dict[Hashable, int] = {}
    for place, period in enumerate(periods):
        first.setdefault(period, place)
    return list(first.values())


def _snapshot(database: Database, path: Path) -> None:
    # A damaged store must not push the good archives out.
    if not _is_sound(database):
        raise StoreError(f"{database.path} is damaged, and was not backed up. Restore a backup.")
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as copy:
        copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
        database.connection.backup(copy)


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def if_sound(path: Path, sha256: str) -> Content | None:
    """What a file is, if it exists and has the checksum."""
    content = content_of(path) if path.is_file() else None
    return content if content and content.sha256 == sha256 else None


def _copied(source: Path, copy: Path, sha256: str) -> Content:
    if not if_sound(source, sha256):
        raise StoreError(f"The store's file {source} is missing or damaged. Restore a backup.")
    draft = copy.with_name(".unfinished")
    copy_durably(source, draft)
    content = if_sound(draft, sha256)
    if content is None:
        raise DamagedArchiveError(draft, "it differs from the original")
    draft.replace(copy)
    return content


def copy_durably(source: Path, target: Path) -> None:
    """Copy a file, and wait until it is on the disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with source.open("rb") as original, target.open("wb") as copy:
        shutil.copyfileobj(original, copy)
        copy.flush()
        os.fsync(copy.fileno())
