"""Parquet files that never change, and the SQLite list that makes them count.

A file holds dates of one calendar month. Replacing rows writes a new file and retires the old one
in the caller's transaction, so readers see all of a change or none of it. No file is read before
it has passed its checksum.
"""

import errno
import hashlib
import io
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import date, timedelta
from itertools import groupby
from pathlib import Path

import polars as pl

from meigara import clock
from meigara.errors import StoreError
from meigara.storage.database import Database
from meigara.storage.leftovers import Leftovers, deleted

FOLDER = "parquet"
# A reader that listed a file just before it was retired has this long to finish with it.
_READER_GRACE = timedelta(minutes=30)


class DamagedFileError(StoreError):
    """Listed files that are missing, or fail their checksums."""

    def __init__(self, path: Path, *others: Path) -> None:
        more = f" (and {len(others)} more)" if others else ""
        super().__init__(
            f"The store's file {path}{more} is missing or damaged. Run `meigara restore --repair`."
        )


@dataclass(frozen=True)
class Partition:
    """The files of one table, market and part."""

    table_name: str
    market: str
    part: str = ""


@dataclass(frozen=True)
class ListedFile:
    """A live file. `path` is relative to the store's folder."""

    path: str
    first_date: date
    last_date: date
    sha256: str


class ParquetFiles:
    """Every Parquet file of a store."""

    def __init__(self, root: Path, database: Database, leftovers: Leftovers) -> None:
        self.root = root
        self._database, self._leftovers = database, leftovers
        # Each file that has passed its checksum, and when it had then last been written.
        self.passed: set[tuple[str, int]] = set()

    def listed(
        self, partition: Partition, first: date = date.min, last: date = date.max
    ) -> list[ListedFile]:
        """The partition's files that reach into a range of dates, oldest first."""
        rows = self._database.rows(
            """SELECT path, first_date, last_date, sha256 FROM files
               WHERE table_name = :table_name AND market = :market AND part = :part
                 AND retired_at IS NULL AND last_date >= :first AND first_date <= :last
               ORDER BY last_date""",
            **vars(partition),
            first=first,
            last=last,
        )
        return [ListedFile(*row) for row in rows]

    def checksum(self, partition: Partition) -> str:
        """A text that changes whenever any of the partition's files does."""
        joined: str = self._database.value(
            """SELECT coalesce(group_concat(sha256), '') FROM files
               WHERE table_name = :table_name AND market = :market AND part = :part
                 AND retired_at IS NULL""",
            **vars(partition),
        )
        return joined

    def partitions(self, table_name: str | None = None) -> list[Partition]:
        """The partitions that hold anything, of one table or of all."""
        rows = self._database.rows(
            """SELECT DISTINCT table_name, market, part FROM files
               WHERE retired_at IS NULL AND table_name = coalesce(:table_name, table_name)
               ORDER BY 1, 2, 3""",
            table_name=table_name,
        )
        return [Partition(*row) for row in rows]

    def locate(self, file: ListedFile) -> Path:
        """Where a sound file is. Its checksum is verified unless it has `passed` as it now is."""
        path = self.root / file.path
        with suppress(OSError):  # `is_sound` tells which
            if (file.path, path.stat().st_mtime_ns) in self.passed:
                return path
        if not is_sound(path, file.sha256):
            raise DamagedFileError(path)
        self.passed.add((file.path, path.stat().st_mtime_ns))
        return path

    def scan(self, files: Iterable[ListedFile], schema: pl.Schema) -> pl.LazyFrame:
        """The files' rows in order. A column that only some of them have is null in the rest."""
        scans = (pl.scan_parquet(self.locate(file), glob=False) for file in files)
        return pl.concat([pl.LazyFrame(schema=schema), *scans], how="diagonal")

    def scan_only(self, files: Iterable[ListedFile], schema: pl.Schema) -> pl.LazyFrame:
        """`scan` without the columns that `schema` lacks. Over many files it starts sooner."""
        if not (paths := list(map(self.locate, files))):
            return pl.LazyFrame(schema=schema)
        return pl.scan_parquet(
            paths, glob=False, schema=schema, missing_columns="insert", extra_columns="ignore"
        )

    def rewrite(
        self,
        partition: Partition,
        dated_by: str | None,
        days: Sequence[date],
        merge: Callable[[pl.DataFrame, date, date], pl.DataFrame],
        group_rows: int | None = None,
    ) -> None:
        """Change the rows of `days`, month by month.

        `merge` gets the stored rows of the files that reach into the month's first to last such
        day, with those two days, and returns what should stand in their place. A reader can skip
        rows `group_rows` at a time.
        """
        with self._database.transaction():
            for _, in_month in groupby(sorted(days), key=_month):
                first, *later = in_month
                last = later[-1] if later else first
                old = self.listed(partition, first, last)
                stored = self.scan(old, pl.Schema()).collect()
                merged = merge(stored, first, last)
                if not merged.equals(stored):
                    dates = merged[dated_by] if dated_by else pl.Series([first])
                    span = dates.sort().gather([0, -1] if len(dates) else [])
                    self._swap(partition, old, merged, *span, group_rows=group_rows)

    def compact(self) -> None:
        """Merge the small files of every month but a partition's newest into one."""
        for partition in self.partitions():
            by_month = groupby(self.listed(partition), key=lambda file: _month(file.first_date))
            for files in [list(files) for _, files in by_month][:-1]:
                if len(files) > 1:
                    rows = self.scan(files, pl.Schema()).collect()
                    self._swap(partition, files, rows, files[0].first_date, files[-1].last_date)

    def sweep(self) -> None:
        """Delete the files that this store abandoned, and those that it retired a while ago.

        Only the holder of the workspace's lock may call this, and outside any transaction.
        """
        self._leftovers.sweep()
        # A time far ahead was written by a wrong clock, and would keep its file for that long.
        retired = self._database.rows(
            "SELECT path FROM files WHERE retired_at NOT BETWEEN :first AND :last",
            first=clock.now() - _READER_GRACE,
            last=clock.now() + _READER_GRACE,
        )
        if gone := [path for (path,) in retired if deleted(self.root / path)]:
            self._database.execute(
                "DELETE FROM files WHERE path IN (SELECT value FROM json_each(:gone))", gone=gone
            )

    def _swap(
        self,
        partition: Partition,
        old: list[ListedFile],
        rows: pl.DataFrame,
        *span: date,
        group_rows: int | None = None,
    ) -> None:
        with self._database.transaction():
            for file in old:
                self._database.execute(
                    "UPDATE files SET retired_at = :now WHERE path = :path",
                    now=clock.now(),
                    path=file.path,
                )
            if rows.height:
                file = self._write(partition, rows, group_rows, *span)
                listing = asdict(partition) | asdict(file) | {"row_count": rows.height}
                self._database.insert("files", [listing])

    def _write(
        self,
        partition: Partition,
        rows: pl.DataFrame,
        group_rows: int | None,
        first: date,
        last: date,
    ) -> ListedFile:
        name = "-".join(filter(None, (partition.part, first.isoformat(), uuid.uuid4().hex[:12])))
        relative = f"{FOLDER}/{partition.table_name}/{partition.market}/{name}.parquet"
        content = io.BytesIO()
        # Against the default of 3, this level takes half the time and 0.3% more room.
        rows.write_parquet(content, compression_level=2, row_group_size=group_rows)
        return ListedFile(
            relative, first, last, self._leftovers.write(relative, content.getvalue())
        )


def checksums(database: Database) -> dict[str, str]:
    """The checksum of each Parquet file that counts, by path."""
    rows = database.rows("SELECT path, sha256 FROM files WHERE retired_at IS NULL ORDER BY path")
    return {row["path"]: row["sha256"] for row in rows}


def is_sound(path: Path, sha256: str) -> bool:
    """Whether a file is there, and has the checksum."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except PermissionError as error:
        raise StoreError(
            f"Could not read {path}: {error.strerror}. Mend its permissions."
        ) from None
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.EIO):
            return False
        raise


def failing(root: Path, listed: Mapping[str, str]) -> dict[str, str]:
    """Those of the checksums, by path, whose files are missing or fail them."""
    return {path: sha256 for path, sha256 in listed.items() if not is_sound(root / path, sha256)}


def require_sound(root: Path, listed: Mapping[str, str]) -> None:
    """Raise unless each of the files passes its checksum."""
    if damaged := failing(root, listed):
        raise DamagedFileError(*(root / path for path in damaged))


def _month(day: date) -> tuple[int, int]:
    return day.year, day.month
