"""The archive's format: a zip file that any tool can open.

    manifest.json         checksums of the rest, and of the Parquet files that go with it
    meigara.sqlite3       every table, as of one commit
    reports/2026-02.zip   a month's reports
    prompts.zip           the workspace's own prompts and rubric, if it has any

A month whose reports have not changed is copied from the previous archive still compressed.
"""

import hashlib
import io
import os
import re
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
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

from meigara import private
from meigara.errors import InputError
from meigara.settings import RUBRIC_FILE
from meigara.storage import reports
from meigara.storage.schema import FORMAT_VERSION
from meigara.storage.store import DATABASE_FILE

ARCHIVE_FORMAT = 1
MANIFEST = "manifest.json"
PROMPTS = "prompts"
_PROMPTS_MEMBER = f"{PROMPTS}.zip"
_LARGEST_MANIFEST = 64 * 2**20
_LARGEST_MEMBER = 64 * 2**30
_LARGEST_MONTH = 2**30
_MOST_REPORTS_A_MONTH = 10_000
# A name with no way out of its folder on any system: no drive, no backslash, no leading dot.
_NAME = r"\w[\w.-]*"
_REPORT_PATH = re.compile(rf"{reports.FOLDER}(/{_NAME})+")
_PROMPT_PATH = re.compile(rf"{PROMPTS}(/{_NAME})+\.md|{re.escape(RUBRIC_FILE)}")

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

    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
    size: NonNegativeInt


class Bundle(Content, frozen=True):
    """A month of reports, or the prompts. `listing` is a hash of names, sizes and times."""

    listing: str
    unpacked_size: Annotated[int, Field(ge=0, le=_LARGEST_MONTH)]


class Formats(BaseModel, frozen=True):
    """The part of a manifest that every version can read."""

    archive_format: int
    store_format: int


class StoreSummary(Formats, frozen=True):
    """What a manifest says of the store. `completed_runs` changes whenever a run completes."""

    store_id: str
    number: int
    reason: Reason
    created_at: AwareDatetime
    completed_runs: str
    parquet: dict[Annotated[str, StringConstraints(pattern=rf"^parquet(/{_NAME})+$")], Content]


class Manifest(StoreSummary, frozen=True):
    """The whole of `manifest.json`."""

    database: Content
    reports: dict[Annotated[str, StringConstraints(pattern=rf"^reports/{_NAME}\.zip$")], Bundle]
    prompts: Bundle | None = None

    @property
    def bundles(self) -> dict[str, Bundle]:
        """The members that are zip files themselves."""
        return self.reports | ({_PROMPTS_MEMBER: self.prompts} if self.prompts else {})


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
                    if sha256_of(stream) != content.sha256:
                        raise BadZipFile(f"{name} does not match its checksum")

    def unpack(self, root: Path) -> None:
        """Write the database, reports and prompts of a checked archive into an empty folder."""
        with _opened(self.path) as archive:
            Path(archive.extract(DATABASE_FILE, root)).chmod(private.FILE_MODE)
            for name, bundle in self.manifest.bundles.items():
                allowed = _PROMPT_PATH if name == _PROMPTS_MEMBER else _REPORT_PATH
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


def write_archive(
    path: Path,
    heading: StoreSummary,
    database: Path,
    root: Path,
    listed: Mapping[str, str],
    previous: Archive | None,
) -> None:
    """Pack a copy of the database, the reports under `root` and the prompts beside it, durably.

    A report that fails its `listed` checksum is taken from the previous archive.
    """
    with private.create(path) as file:
        # The database is packed anew every night, so speed counts for more than size.
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.write(database, DATABASE_FILE)

            def add(name: str, packed: bytes, listing: str = "") -> Bundle:
                archive.writestr(name, packed, ZIP_STORED)
                return _described(packed, listing)

            by_month, months = defaultdict(list), {}
            for relative in sorted({*_found(root, reports.FOLDER, _REPORT_PATH), *listed}):
                by_month[_month_of(relative)].append(relative)
            for name, files in by_month.items():
                listing = _listing(root, files)
                packed = _reused(previous, name, listing) or _pack(
                    _sound_reports(root, files, listed, previous)
                )
                months[name] = add(name, packed, listing)
            own = _found(root.parent, PROMPTS, _PROMPT_PATH)
            own += [RUBRIC_FILE] if (root.parent / RUBRIC_FILE).is_file() else []
            texts = ((relative, (root.parent / relative).read_bytes()) for relative in own)
            manifest = Manifest(
                **dict(heading),
                database=content_of(database),
                reports=months,
                prompts=add(_PROMPTS_MEMBER, _pack(texts)) if own else None,
            )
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


def _found(root: Path, folder: str, allowed: re.Pattern[str]) -> list[str]:
    files = (path.relative_to(root) for path in (root / folder).rglob("*") if path.is_file())
    return sorted(filter(allowed.fullmatch, map(Path.as_posix, files)))


def _month_of(report: str) -> str:
    month = re.match(r"\d{4}-\d\d", report.rpartition("/")[2])
    return f"reports/{month[0] if month else 'other'}.zip"


def _listing(root: Path, files: list[str]) -> str:
    stats = ((name, (root / name).stat()) for name in files if (root / name).exists())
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


def _sound_reports(
    root: Path, files: list[str], listed: Mapping[str, str], previous: Archive | None
) -> Iterator[tuple[str, bytes]]:
    for name in files:
        content = (root / name).read_bytes() if (root / name).is_file() else None
        if (
            previous
            and name in listed
            and hashlib.sha256(content or b"").hexdigest() != listed[name]
        ):
            content = previous.report(name, listed[name]) or content
        if content is not None:
            yield name, content


def _pack(files: Iterable[tuple[str, bytes]]) -> bytes:
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as bundle:
        for name, content in files:
            bundle.writestr(name, content)
    return packed.getvalue()


def _described(packed: bytes, listing: str) -> Bundle:
    return Bundle(
        sha256=hashlib.sha256(packed).hexdigest(),
        size=len(packed),
        listing=listing,
        unpacked_size=sum(member.file_size for member in ZipFile(io.BytesIO(packed)).infolist()),
    )


def _unpack(packed: bytes, stated: Bundle, allowed: re.Pattern[str], root: Path) -> None:
    bundle = ZipFile(io.BytesIO(packed))
    if (
        len(bundle.infolist()) > _MOST_REPORTS_A_MONTH
        or _described(packed, stated.listing) != stated
    ):
        raise BadZipFile("a month of reports, or the prompts, is larger than it may be")
    for name in bundle.namelist():
        if not allowed.fullmatch(name):
            raise BadZipFile(f"{name!a} is no report or prompt")
        with _member(bundle, name, _LARGEST_MONTH) as stream, private.create(root / name) as file:
            shutil.copyfileobj(stream, file)
