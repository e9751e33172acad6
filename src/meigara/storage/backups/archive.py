"""The archive's format: a zip file that any tool can open.

    manifest.json         checksums of the rest, and of the copies that go with it
    meigara.sqlite3       every table, as of one commit
    own-files.zip         the user's prompts, rubric and settings, if there are any
    reports/2026-02.zip   those of a month's reports that have no copy beside the archive

Parquet files and reports never change, so `folder.py` keeps one copy of each for all archives.
"""

import hashlib
import io
import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby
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

from meigara import private
from meigara.errors import InputError
from meigara.storage import reports
from meigara.storage.backups import own_files
from meigara.storage.backups.own_files import SAFE_NAME
from meigara.storage.schema import FORMAT_VERSION
from meigara.storage.store import DATABASE_FILE

ARCHIVE_FORMAT = 1
MANIFEST = "manifest.json"
_OWN_FILES = "own-files.zip"
_LARGEST_MANIFEST = 64 * 2**20
_LARGEST_MEMBER = 64 * 2**30
_LARGEST_MONTH = 2**30
_MOST_REPORTS_A_MONTH = 10_000
_REPORT_PATH = re.compile(rf"{reports.FOLDER}(/{SAFE_NAME})+")

_Checksum = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
_ParquetPath = Annotated[str, StringConstraints(pattern=rf"^parquet(/{SAFE_NAME})+$")]
_ReportPath = Annotated[str, StringConstraints(pattern=f"^{_REPORT_PATH.pattern}$")]
Reason = Literal["night", "manual", "upgrade", "removal"]


class DamagedArchiveError(InputError):
    """An archive that cannot be restored."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(
            f"{path} is damaged or no Meigara backup: {fault}. "
            "Nothing was changed; choose another archive."
        )


class Content(BaseModel, frozen=True):
    """What a file must be."""

    sha256: _Checksum
    size: NonNegativeInt


class Bundle(Content, frozen=True):
    """A month of reports, or the user's own files."""

    listing: str = ""  # version 0.1 needs it, to restore the backup taken before an upgrade
    unpacked_size: Annotated[int, Field(ge=0, le=_LARGEST_MONTH)]


class Formats(BaseModel, frozen=True):
    """The part of a manifest that every version can read."""

    archive_format: int
    store_format: int


class StoreSummary(Formats, frozen=True):
    """What a manifest says of the store. `completed_runs` changes whenever a run completes.

    `parquet` and `copied_reports` name, by path in the store, the copies beside the archive.
    """

    store_id: str
    number: int
    reason: Reason
    created_at: AwareDatetime
    completed_runs: str
    parquet: dict[_ParquetPath, Content]
    copied_reports: dict[_ReportPath, _Checksum] = {}


class Manifest(StoreSummary, frozen=True):
    """The whole of `manifest.json`."""

    database: Content
    reports: dict[_ReportPath, Bundle]
    own_files: Bundle | None = None

    @property
    def bundles(self) -> dict[str, Bundle]:
        """The members that are zip files themselves."""
        return self.reports | ({_OWN_FILES: self.own_files} if self.own_files else {})


@dataclass(frozen=True)
class Archive:
    """An archive whose manifest could be read."""

    path: Path
    manifest: Manifest

    def check(self) -> None:
        """Read every member, and raise unless it matches its checksum."""
        members = {DATABASE_FILE: self.manifest.database, **self.manifest.bundles}
        with _opened(self.path) as archive:
            for name, content in members.items():
                with _member(archive, name, min(content.size, _LARGEST_MEMBER)) as stream:
                    if _sha256_of(stream) != content.sha256:
                        raise BadZipFile(f"{name} does not match its checksum")

    def unpack(self, root: Path) -> None:
        """Write the members of a checked archive into an empty folder."""
        with _opened(self.path) as archive:
            Path(archive.extract(DATABASE_FILE, root)).chmod(private.FILE_MODE)
            for name, bundle in self.manifest.bundles.items():
                allowed = own_files.PATH if name == _OWN_FILES else _REPORT_PATH
                with _member(archive, name, _LARGEST_MONTH) as stream:
                    _unpack(stream.read(), bundle, allowed, root)

    def report(self, relative: str, sha256: str) -> bytes | None:
        """A report's file, if the archive has it with that checksum."""
        with suppress(DamagedArchiveError, OSError), _opened(self.path) as archive:
            packed = _member(archive, _month_of(relative), _LARGEST_MONTH).read()
            content = _member(ZipFile(io.BytesIO(packed)), relative, _LARGEST_MONTH).read()
            if hashlib.sha256(content).hexdigest() == sha256:
                return content
        return None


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


def write_archive(path: Path, heading: StoreSummary, database: Path, root: Path) -> None:
    """Pack a copy of the database, the other reports under `root` and the own files, durably."""
    with private.create(path) as file:
        # The database is packed anew every night, so speed counts for more than size.
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.write(database, DATABASE_FILE)

            def add(name: str, files: Iterable[tuple[str, bytes]]) -> Bundle:
                archive.writestr(name, packed := _pack(files), ZIP_STORED)
                return _described(packed)

            others = sorted(_reports_in(root) - heading.copied_reports.keys(), key=_month_of)
            months = {
                month: add(month, ((name, (root / name).read_bytes()) for name in sorted(names)))
                for month, names in groupby(others, _month_of)
            }
            own = own_files.collect(root.parent)
            with database.open("rb") as image:
                manifest = Manifest(
                    **dict(heading),
                    database=Content(sha256=_sha256_of(image), size=image.tell()),
                    reports=months,
                    own_files=add(_OWN_FILES, own.items()) if own else None,
                )
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        file.flush()
        os.fsync(file.fileno())


def _sha256_of(stream: IO[bytes]) -> str:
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


def _reports_in(root: Path) -> set[str]:
    files = filter(Path.is_file, (root / reports.FOLDER).rglob("*"))
    return set(filter(_REPORT_PATH.fullmatch, (x.relative_to(root).as_posix() for x in files)))


def _month_of(report: str) -> str:
    month = re.match(r"\d{4}-\d\d", report.rpartition("/")[2])
    return f"reports/{month[0] if month else 'other'}.zip"


def _pack(files: Iterable[tuple[str, bytes]]) -> bytes:
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as bundle:
        for name, content in files:
            bundle.writestr(name, content)
    return packed.getvalue()


def _described(packed: bytes) -> Bundle:
    return Bundle(
        sha256=hashlib.sha256(packed).hexdigest(),
        size=len(packed),
        unpacked_size=sum(member.file_size for member in ZipFile(io.BytesIO(packed)).infolist()),
    )


def _unpack(packed: bytes, stated: Bundle, allowed: re.Pattern[str], root: Path) -> None:
    bundle = ZipFile(io.BytesIO(packed))
    if (
        len(bundle.infolist()) > _MOST_REPORTS_A_MONTH
        or _described(packed).unpacked_size != stated.unpacked_size
    ):
        raise BadZipFile("a month of reports, or the own files, is larger than it may be")
    for name in bundle.namelist():
        if not allowed.fullmatch(name):
            raise BadZipFile(f"{name!a} is no report or prompt")
        with _member(bundle, name, _LARGEST_MONTH) as stream, private.create(root / name) as file:
            shutil.copyfileobj(stream, file)
