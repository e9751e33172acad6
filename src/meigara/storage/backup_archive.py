"""The archive's format: a zip file that any tool can open.

    manifest.json         checksums of the rest, and of the Parquet files that go with it
    meigara.sqlite3       every table, as of one commit
    reports/2026-02.zip   a month's reports

A month whose reports have not changed is copied from the previous archive still compressed.
"""

import hashlib
import io
import os
import re
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, Literal, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import (
    AwareDatetime,
    BaseModel,
    Field,
    NonNegativeInt,
    StringConstraints,
    ValidationError,
)

from meigara.errors import InputError
from meigara.storage import reports
from meigara.storage.schema import FORMAT_VERSION
from meigara.storage.store import DATABASE_FILE

ARCHIVE_FORMAT = 1
MANIFEST = "manifest.json"
_LARGEST_MANIFEST = 64 * 2**20
_LARGEST_MEMBER = 64 * 2**30
_LARGEST_MONTH = 2**30
_MOST_REPORTS_A_MONTH = 10_000
# A name with no way out of its folder on any system: no drive, no backslash, no leading dot.
_NAME = r"\w[\w.-]*"
_REPORT_PATH = re.compile(rf"{reports.FOLDER}(/{_NAME})+")

Reason = Literal["night", "manual", "upgrade"]


class DamagedArchiveError(InputError):
    """An archive that cannot be restored."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(
            f"{path} is damaged or no Meigara backup: {fault}. "
            "Nothing was changed; choose another archive."
        )


class Content(BaseModel, frozen=True):
    """What a file must be."""

    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
    size: NonNegativeInt


class Month(Content, frozen=True):
    """A month of reports. `listing` is a fingerprint of their names, sizes and times."""

    listing: str
    unpacked_size: Annotated[int, Field(ge=0, le=_LARGEST_MONTH)]


class Formats(BaseModel, frozen=True):
    """The part of a manifest that every version can read."""

    archive_format: int
    store_format: int


class Heading(Formats, frozen=True):
    """What a manifest says of the store. `completed_runs` changes whenever a run completes."""

    store_id: str
    number: int
    reason: Reason
    created_at: AwareDatetime
    completed_runs: str
    parquet: dict[Annotated[str, StringConstraints(pattern=rf"^parquet(/{_NAME})+$")], Content]


class Manifest(Heading, frozen=True):
    """The whole of `manifest.json`."""

    database: Content
    reports: dict[Annotated[str, StringConstraints(pattern=rf"^reports/{_NAME}\.zip$")], Month]


@dataclass(frozen=True)
class Archive:
    """An archive whose manifest could be read."""

    path: Path
    manifest: Manifest

    def check(self) -> None:
        """Read every member, and raise unless it matches its checksum."""
        members = {DATABASE_FILE: self.manifest.database, **self.manifest.reports}
        with _opened(self.path) as archive:
            for name, content in members.items():
                with _member(archive, name, min(content.size, _LARGEST_MEMBER)) as stream:
                    if sha256_of(stream) != content.sha256:
                        raise BadZipFile(f"{name} does not match its checksum")

    def unpack(self, root: Path) -> None:
        """Write the database and the reports of a checked archive into an empty folder."""
        with _opened(self.path) as archive:
            archive.extract(DATABASE_FILE, root)
            for name, month in self.manifest.reports.items():
                with _member(archive, name, _LARGEST_MONTH) as stream:
                    _unpack_month(stream.read(), month, root)


def read_archive(path: Path) -> Archive:
    """Read an archive's manifest. One of a newer format is refused."""
    with _opened(path) as archive, _member(archive, MANIFEST, _LARGEST_MANIFEST) as stream:
        text = stream.read()
    try:
        formats = Formats.model_validate_json(text)
        if formats.archive_format > ARCHIVE_FORMAT or formats.store_format > FORMAT_VERSION:
            raise InputError(
                f"{path} was made by a newer Meigara. Upgrade to restore it; nothing was changed."
            )
        return Archive(path, Manifest.model_validate_json(text))
    except ValidationError:
        raise DamagedArchiveError(path, "its manifest is not valid") from None


def write_archive(
    path: Path, heading: Heading, database: Path, root: Path, previous: Archive | None
) -> None:
    """Pack a copy of the database and the reports under `root`, and flush them to the disk."""
    with path.open("wb") as file:
        # The database is packed anew every night, so speed counts for more than size.
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.write(database, DATABASE_FILE)
            months = {}
            for name, files in _reports_by_month(root).items():
                listing = _listing(root, files)
                packed = _reused(previous, name, listing) or _pack_month(root, files)
                archive.writestr(name, packed, ZIP_STORED)
                months[name] = _described(packed, listing)
            manifest = Manifest(**dict(heading), database=content_of(database), reports=months)
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        file.flush()
        os.fsync(file.fileno())


def content_of(path: Path) -> Content:
    """A file's checksum and size."""
    with path.open("rb") as file:
        return Content(sha256=sha256_of(file), size=file.tell())


def sha256_of(stream: IO[bytes]) -> str:
    """The checksum of what is left to read."""
    return hashlib.file_digest(cast(io.BufferedIOBase, stream), "sha256").hexdigest()


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    # zipfile has no one error for bad bytes. RuntimeError covers encryption and unknown methods.
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise DamagedArchiveError(path, str(error) or "it ends early") from None


def _member(archive: ZipFile, name: str, largest: int) -> IO[bytes]:
    """Open a member of at most `largest` bytes. zipfile yields no more than a member declares."""
    if name not in archive.NameToInfo:
        raise BadZipFile(f"it has no {name}")
    member = archive.getinfo(name)
    if member.file_size > largest:
        raise BadZipFile(f"{name} is over {largest:,} bytes")
    if member.header_offset < 0 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile(f"the entry for {name} is not valid")
    return archive.open(member)


def _reports_by_month(root: Path) -> dict[str, list[Path]]:
    months = defaultdict(list)
    for path in sorted((root / reports.FOLDER).rglob("*")):
        if _REPORT_PATH.fullmatch(path.relative_to(root).as_posix()) and path.is_file():
            month = re.match(r"\d{4}-\d\d", path.name)
            months[f"reports/{month[0] if month else 'other'}.zip"].append(path)
    return months


def _listing(root: Path, files: list[Path]) -> str:
    stats = ((path.relative_to(root).as_posix(), path.stat()) for path in files)
    text = "\n".join(f"{name} {stat.st_size} {stat.st_mtime_ns}" for name, stat in stats)
    return hashlib.sha256(text.encode()).hexdigest()


def _reused(previous: Archive | None, name: str, listing: str) -> bytes | None:
    month = previous.manifest.reports.get(name) if previous else None
    if previous and month and month.listing == listing:
        with suppress(DamagedArchiveError), _opened(previous.path) as archive:
            packed = _member(archive, name, _LARGEST_MONTH).read()
            if hashlib.sha256(packed).hexdigest() == month.sha256:
                return packed
    return None


def _pack_month(root: Path, files: list[Path]) -> bytes:
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED, strict_timestamps=False) as month:
        for path in files:
            month.write(path, path.relative_to(root).as_posix())
    return packed.getvalue()


def _described(packed: bytes, listing: str) -> Month:
    return Month(
        sha256=hashlib.sha256(packed).hexdigest(),
        size=len(packed),
        listing=listing,
        unpacked_size=sum(member.file_size for member in ZipFile(io.BytesIO(packed)).infolist()),
    )


def _unpack_month(packed: bytes, stated: Month, root: Path) -> None:
    month = ZipFile(io.BytesIO(packed))
    if (
        len(month.infolist()) > _MOST_REPORTS_A_MONTH
        or _described(packed, stated.listing) != stated
    ):
        raise BadZipFile("a month of reports is larger than it may be")
    for name in month.namelist():
        if not _REPORT_PATH.fullmatch(name):
            raise BadZipFile(f"{name!a} is no report")
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        with _member(month, name, _LARGEST_MONTH) as stream, (root / name).open("wb") as file:
            shutil.copyfileobj(stream, file)
