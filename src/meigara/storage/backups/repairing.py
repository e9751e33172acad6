"""Putting single files back from the backups. The database, and so all later work, stays."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from meigara import private
from meigara.errors import StoreError
from meigara.storage import parquet, reports
from meigara.storage.backups.folder import BackupFolder, find_report
from meigara.storage.database import Database


@dataclass(frozen=True)
class Repaired:
    """The files that were put back, and the damaged ones of which no backup has a sound copy."""

    mended: list[Path]
    lost_data: list[Path]
    lost_reports: list[Path]


def repair(database: Database, folders: Sequence[BackupFolder]) -> Repaired:
    """Replace each listed file that fails its checksum with a copy that passes it."""
    root, result = database.path.parent, Repaired([], [], [])
    archives = [archive for folder in folders for archive in folder.archives()]
    for relative, sha256 in parquet.failing(root, parquet.checksums(database)).items():
        copies = (folder.copy_of(sha256) for folder in folders)
        sound = (copy.read_bytes() for copy in copies if parquet.is_sound(copy, sha256))
        was_found = _put_back(root / relative, next(sound, None))
        (result.mended if was_found else result.lost_data).append(root / relative)
    for relative, sha256 in parquet.failing(root, reports.checksums(database)).items():
        kept = find_report(root, relative, sha256, folders, archives)
        was_found = _put_back(root / relative, kept)
        (result.mended if was_found else result.lost_reports).append(root / relative)
    return result


def _put_back(path: Path, content: bytes | None) -> bool:
    if content is None:
        return False
    try:
        private.replace(path, content)
    except OSError as error:
        raise StoreError(
            f"Could not put {path} back: {error.strerror}. Check the disk, close whatever has the "
            "file open, and try again."
        ) from error
    return True
