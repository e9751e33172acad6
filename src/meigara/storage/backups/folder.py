"""A folder of backups: the archives, and one copy of each Parquet file and report that they name.

All the copies are in `parquet/`, so that an archive is whole with that one folder beside it.
"""

import gzip
import hashlib
import logging
import os
import re
import shutil
import sqlite3
import zlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path

from filelock import FileLock

from meigara import clock, private
from meigara.errors import InputError, StoreError
from meigara.settings.backup import Generations
from meigara.storage import parquet, reports
from meigara.storage.backups.archive import (
    ARCHIVE_FORMAT,
    Archive,
    Content,
    DamagedArchiveError,
    Reason,
    StoreSummary,
    read_archive,
    write_archive,
)
from meigara.storage.database import Database
from meigara.storage.identity import store_id
from meigara.storage.leftovers import deleted
from meigara.storage.schema import stored_version

log = logging.getLogger(__name__)

_OWN_NAME = re.compile(r"meigara-\d{8}T\d{6}Z-\d+-[a-z]+\.zip")
# An archive bears this suffix until the copies that it alone named are deleted.
_PRUNED = ".pruned"
# A fixed name, so that the next backup clears what a crash left.
_DRAFT = ".unfinished"
# Each night reads a different share of the files and their copies, to catch a decaying disk.
_SCRUB_SHARES = 30
_SECONDS_FOR_ANOTHER_WORKSPACE = 600
_LARGEST_REPORT = 2**28
# A month's daily Parquet files are merged once the next has begun. An archive of its last day would
# keep them all beside the merged one, and that is more than another copy of the whole store.
_MONTH_ENDS_AFTER = timedelta(days=4)


@dataclass(frozen=True)
class BackupFolder:
    """Several stores may share one folder. Each prunes only its own archives."""

    path: Path

    def copy_of(self, sha256: str) -> Path:
        """Where a Parquet file is kept."""
        return self.path / "parquet" / f"{sha256}.parquet"

    def report(self, sha256: str) -> bytes | None:
        """A report's content, if it has a sound copy."""
        with suppress(OSError, EOFError, zlib.error), gzip.open(self._report_copy(sha256)) as copy:
            content = copy.read(_LARGEST_REPORT)
            if hashlib.sha256(content).hexdigest() == sha256:
                return content
        return None

    def is_started(self) -> bool:
        """Whether a backup was ever begun here."""
        return (self.path / "parquet").is_dir()

    def start(self) -> None:
        """Make the folder."""
        private.make_folder(self.path / "parquet")

    def own_entries(self) -> list[Path]:
        """What Meigara keeps here. The folder itself may hold other things of the user's."""
        return [self.path / "parquet", *self.path.glob("meigara-*")]

    def archives(self) -> list[Archive]:
        """Those whose manifests can be read, newest first."""
        return self._survey()[0]

    def last_good(self, store_id: str | None = None) -> Archive | None:
        """The newest archive, of one store or any, that reads back whole and has its Parquet."""
        for archive in self.archives():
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
            self.start()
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
        is_thorough = reason != "night"
        heading = StoreSummary(
            archive_format=ARCHIVE_FORMAT,
            store_format=stored_version(database),
            store_id=store_id(database),
            number=archives[0].manifest.number + 1 if archives else 1,
            reason=reason,
            created_at=clock.now(),
            completed_runs=completed_runs(database),
            parquet=self._keep_parquet(database, is_thorough=is_thorough),
            copied_reports=self._keep_reports(database, archives, is_thorough=is_thorough),
        )
        snapshot, draft = self.path / f"{_DRAFT}.sqlite3", self.path / _DRAFT
        try:
            _snapshot(database, snapshot)
            write_archive(draft, heading, snapshot, database.path.parent)
            written = read_archive(draft)
            written.check()
            return Archive(draft.replace(self.path / _name(heading)), written.manifest)
        finally:
            snapshot.unlink(missing_ok=True)
            draft.unlink(missing_ok=True)

    def _keep_parquet(self, database: Database, *, is_thorough: bool) -> dict[str, Content]:
        """Copy each live file that has no sound copy yet. Returns them all, by path."""
        root, listed = database.path.parent, parquet.checksums(database)
        named = {
            relative: Content(sha256=sha256, size=_size(root / relative))
            for relative, sha256 in listed.items()
        }
        due = {
            relative: sha256
            for relative, sha256 in listed.items()
            if is_thorough or _is_scrubbed_tonight(sha256) or not self._has(named[relative])
        }
        parquet.require_sound(root, due)
        for relative, sha256 in due.items():
            if not parquet.is_sound(self.copy_of(sha256), sha256):
                _copy(root / relative, self.copy_of(sha256), sha256)
        return named

    def _keep_reports(
        self, database: Database, archives: list[Archive], *, is_thorough: bool
    ) -> dict[str, str]:
        """Copy each report that has no sound copy yet. Returns those that have one, by path.

        A damaged report does not stop the backup, since nothing is calculated from it.
        """
        if stored_version(database) == 1:
            return {}  # version 0.1 may have to restore it, and looks only inside the archive
        root, kept = database.path.parent, {}
        for relative, sha256 in reports.checksums(database).items():
            copy, is_read = self._report_copy(sha256), is_thorough or _is_scrubbed_tonight(sha256)
            if not (self.report(sha256) if is_read else _size(copy)):
                if (content := find_report(root, relative, sha256, [], archives)) is None:
                    continue
                draft = copy.with_name(_DRAFT)
                private.write(draft, gzip.compress(content, compresslevel=6))
                draft.replace(copy)
                if self.report(sha256) is None:
                    raise DamagedArchiveError(copy, "it differs from the original")
            kept[relative] = sha256
        return kept

    def _report_copy(self, sha256: str) -> Path:
        return self.path / "parquet" / f"{sha256}.report.gz"

    def _copies_of(self, archives: Iterable[Archive]) -> set[Path]:
        manifests = [archive.manifest for archive in archives]
        files = {content.sha256 for each in manifests for content in each.parquet.values()}
        texts = {sha256 for each in manifests for sha256 in each.copied_reports.values()}
        return {*map(self.copy_of, files), *map(self._report_copy, texts)}

    def _has(self, content: Content) -> bool:
        return 0 < _size(self.copy_of(content.sha256)) == content.size

    def _prune(self, archives: list[Archive], unreadable: list[Path], keep: Generations) -> None:
        own = [
            archive
            for archive in archives
            if archive.manifest.store_id == archives[0].manifest.store_id
            and archive.path.name == _name(archive.manifest)  # not renamed, nor copied over another
        ]
        wanted = generations([(a.manifest.created_at, a.manifest.reason) for a in own], keep)
        for archive in (archive for place, archive in enumerate(own) if place not in wanted):
            with suppress(OSError):  # one that is open waits for the next backup
                archive.path.rename(archive.path.with_suffix(_PRUNED))
        if unreadable:
            log.warning(
                "%s cannot be read, so no copy is pruned. Delete it if it is damaged.",
                unreadable[0],
            )
            return
        needed = self._copies_of(archive for archive in archives if archive.path.exists())
        for path in self.path.glob(f"meigara-*{_PRUNED}"):
            superseded = set()
            with suppress(InputError):
                superseded = self._copies_of([read_archive(path)]) - needed
            if not [copy for copy in superseded if not deleted(copy)]:
                deleted(path)


def find_report(
    root: Path,
    relative: str,
    sha256: str,
    folders: Iterable[BackupFolder],
    archives: Iterable[Archive],
) -> bytes | None:
    """A report's sound content: from the store, else a folder's copy, else inside an archive."""
    if parquet.is_sound(root / relative, sha256):
        return (root / relative).read_bytes()
    copies = (folder.report(sha256) for folder in folders)
    packed = (archive.report(relative, sha256) for archive in archives)
    return next(filter(None, chain(copies, packed)), None)


def _is_scrubbed_tonight(sha256: str) -> bool:
    return int(sha256, 16) % _SCRUB_SHARES == clock.now().toordinal() % _SCRUB_SHARES


def _name(heading: StoreSummary) -> str:
    return f"meigara-{heading.created_at:%Y%m%dT%H%M%SZ}-{heading.number}-{heading.reason}.zip"


def generations(archives: Sequence[tuple[datetime, Reason]], keep: Generations) -> set[int]:
    """Which of the archives, given newest first, to keep.

    Each of the latest days, ISO weeks and months that have an archive keeps its last one. So time
    off costs no generation. A month is counted from its 5th to the 4th of the next.
    """
    periods: list[tuple[int, Callable[[datetime], Hashable]]] = [
        (keep.daily, lambda moment: moment.date()),
        (keep.weekly, lambda moment: moment.isocalendar()[:2]),
        (keep.monthly, lambda moment: f"{moment - _MONTH_ENDS_AFTER:%Y-%m}"),
    ]
    kept: set[int] = set()
    for count, period_of in periods:
        kept.update(_first_places(period_of(moment) for moment, _ in archives)[:count])
    for reason in {reason for _, reason in archives}:
        kept.update([n for n, (_, why) in enumerate(archives) if why == reason][: keep.recent])
    return kept


def completed_runs(database: Database) -> str:
    """How many runs are completed, and when the last of them was. Empty if none is."""
    query = "SELECT count(*) || ' up to ' || max(finished_at) FROM runs WHERE status = 'completed'"
    return database.value(query) or ""


def _first_places(periods: Iterable[Hashable]) -> list[int]:
    first: dict[Hashable, int] = {}
    for place, period in enumerate(periods):
        first.setdefault(period, place)
    return list(first.values())


def _snapshot(database: Database, path: Path) -> None:
    database.require_sound()  # a damaged store must not push the good archives out
    private.create(path).close()
    with closing(sqlite3.connect(path)) as copy:
        copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
        database.connection.backup(copy)


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _copy(source: Path, copy: Path, sha256: str) -> None:
    draft = copy.with_name(_DRAFT)
    copy_durably(source, draft)
    if not parquet.is_sound(draft, sha256):
        raise DamagedArchiveError(draft, "it differs from the original")
    draft.replace(copy)


def copy_durably(source: Path, target: Path) -> None:
    """Copy a file, and wait until it is on the disk."""
    with source.open("rb") as original, private.create(target) as copy:
        shutil.copyfileobj(original, copy)
        copy.flush()
        os.fsync(copy.fileno())
