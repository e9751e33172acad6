"""New files of the store, and those of them that no transaction came to list.

A file is noted in `data/.unlisted/` before it is written, and the note goes with the commit that
lists it. Only a noted file can be taken for abandoned. One that the database merely does not know
is never deleted, for it may be the database that is wrong.
"""

import hashlib
import logging
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from meigara import private
from meigara.errors import StoreError
from meigara.storage.database import Database

_log = logging.getLogger(__name__)
_NOTES = ".unlisted"
_LISTED = """SELECT path FROM files UNION ALL SELECT markdown_path FROM reports
             UNION ALL SELECT html_path FROM reports"""


class Leftovers:
    """Only the holder of the workspace's lock may write or sweep. Paths are relative to `root`."""

    def __init__(self, root: Path, database: Database) -> None:
        self._root, self._database = root, database

    def write(self, relative: str, content: bytes) -> str:
        """Write a file for the open transaction to list, and return its checksum."""
        try:
            private.create(self._note(relative)).close()
            private.write(self._root / relative, content)  # on disk before any commit can name it
        except OSError as error:
            raise StoreError(
                f"Could not write {self._root / relative}: {error.strerror}. The store is as it "
                "was; free some disk space or mend the folder's permissions, then try again."
            ) from error
        self._database.after_commit.add(self._settle)
        return hashlib.sha256(content).hexdigest()

    def is_free(self, relative: str) -> bool:
        """Whether a write there would destroy nothing but an abandoned file."""
        return self._note(relative).exists() or not (self._root / relative).exists()

    def sweep(self) -> None:
        """Delete the abandoned files, outside any transaction."""
        for relative in self._settle():
            if deleted(self._root / relative):
                deleted(self._note(relative))

    def unknown(self, *folders: str) -> list[Path]:
        """The files in those folders that are neither listed nor abandoned."""
        known = {self._root / relative for relative in self._listed() | self._noted()}
        found = (path for folder in folders for path in (self._root / folder).rglob("[!.]*"))
        return sorted(path for path in found if path not in known and path.is_file())

    def _settle(self) -> set[str]:
        """Drop the notes of listed files, and return the other noted files."""
        noted = self._noted()
        listed = noted and noted & self._listed()
        for relative in listed:
            deleted(self._note(relative))
        return noted - listed

    def _listed(self) -> set[str]:
        return {path for (path,) in self._database.rows(_LISTED)}

    def _noted(self) -> set[str]:
        return {unquote(note.stem) for note in (self._root / _NOTES).glob("*.note")}

    def _note(self, relative: str) -> Path:
        return self._root / _NOTES / f"{quote(relative, safe='')}.note"


def deleted(path: Path) -> bool:
    """Delete a file. One that cannot be, as on Windows while it is open, waits for the next try."""
    with suppress(OSError):
        path.unlink(missing_ok=True)
        return True
    _log.info("%s cannot be deleted now, and waits for the next tidying.", path)
    return False
