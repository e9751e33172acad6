"""Finding files and getting at their content, within the limits that docs/import.md states."""

import gzip
import io
import json
import math
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from typing import Any

import charset_normalizer
from charset_normalizer.md import mess_ratio

from meigara.errors import InputError
from meigara.market.exchange import MARKETS
from meigara.render.wording import ENGLISH, Wording
from meigara.settings.markets import MarketId
from meigara.sources.files import limits
from meigara.sources.files.limits import MEGABYTE, check_size

MAX_FILES = 50_000
MAX_JSON_DEPTH = 20

SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".xlsx", ".xlsm", ".xls", ".json")
# Importing the folder that holds a workspace must not read the store's own files back in.
_STORE_FILE = re.compile(r"\d{4}-\d\d-\d\d-[0-9a-f]{12}\.parquet$")


class NotATableError(InputError):
    """A file that holds nothing of the kind that was looked for. In a folder it is passed over."""

    def __init__(self, kind: str, **figures: object) -> None:
        self._key, self._figures = f"import.no_table.{kind}", figures
        super().__init__(self.said(ENGLISH))

    def said(self, words: Wording) -> str:
        return words(self._key, **self._figures)


# Of two encodings that fit, one must read better by this much, in so many characters.
_CLEARLY_NOISIER, _RATED = 0.15, 2_000_000


@dataclass(frozen=True)
class UserFile:
    """A file to read. `is_named` when the user gave it, and not just its folder."""

    path: Path
    market: MarketId
    is_named: bool = True

    @property
    def name(self) -> str:
        """Its name without any `.gz`."""
        return self.path.stem if self.path.suffix.lower() == ".gz" else self.path.name

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    def content(self, limit: int | None = None) -> bytes:
        """The bytes, unpacked if gzipped."""
        limit, content = limit or limits.here(limits.MAX_BYTES), io.BytesIO()
        try:
            check_size(self.path, self.path.stat().st_size, limit)
            with self.path.open("rb") as file:
                is_packed = file.peek(2).startswith(b"\x1f\x8b")
                source = gzip.GzipFile(fileobj=file) if is_packed else file
                # One read up to the limit would reserve that much, however small the file.
                while content.tell() <= limit and (piece := source.read(MEGABYTE)):
                    content.write(piece)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise damaged(self.path, "gzip", error) from None
        except OSError as error:
            raise InputError(
                f"{self.path} cannot be read: {error.strerror}. "
                "Close it in other programs, and check its permissions."
            ) from None
        check_size(self.path, content.tell(), limit)
        if not content.tell():
            raise InputError(f"{self.path} is empty. Save or download it again.")
        return content.getvalue()

    def text(self, content: bytes) -> str:
        """The content as text: UTF-8 if it is that, and else the encoding that reads best."""
        # The library's rating of a whole file misjudges a few kanji among much ASCII. So here it
        # rates one character, and only tells which encodings fit.
        matches = charset_normalizer.from_bytes(
            content,
            steps=1,
            chunk_size=1,
            threshold=math.inf,
            cp_isolation=list(MARKETS[self.market].encodings),
            preemptive_behaviour=False,
        )
        fitting = [match for match in matches if match.encoding == "utf_8"] or list(matches)
        if len(fitting) > 1:
            noise = [_noise(str(match)) for match in fitting]
            close_to_best = (each < min(noise) + _CLEARLY_NOISIER for each in noise)
            fitting = list(compress(fitting, close_to_best))
        if len(fitting) != 1:
            problem = (
                "may be in Shift-JIS or in Windows-1252, which spell its names differently"
                if fitting
                else "is cut off, or is not text in UTF-8 or Shift-JIS"
            )
            raise InputError(f"{self.path} {problem}. Save it again as CSV in UTF-8.")
        return str(fitting[0])

    def document(self) -> Any:
        """The content as JSON."""
        too_deep = InputError(
            f"{self.path} is nested more than {MAX_JSON_DEPTH} levels deep. "
            "Give a response of J-Quants or the SEC as it was saved."
        )
        try:
            document = json.loads(self.text(self.content(limits.most_json_bytes())))
        except RecursionError:
            raise too_deep from None
        except ValueError as error:
            raise damaged(self.path, "JSON", error) from None
        if _is_deeper(document, MAX_JSON_DEPTH):
            raise too_deep
        return document


def _noise(text: str) -> float:
    """The library's rating of the cells that are not ASCII. It takes full-width ones for noise."""
    cells = (cell for cell in re.split(r"[,;|\t\r\n]", text[:_RATED]) if not cell.isascii())
    return mess_ratio(unicodedata.normalize("NFKC", " ".join(cells)), math.inf)


def find_files(paths: Iterable[Path], market: MarketId) -> list[UserFile]:
    """The files among `paths` and below its folders, each once, in the order given."""
    found: dict[Path, UserFile] = {}
    for path in paths:
        for file, is_named in _files_at(path.expanduser()):
            found.setdefault(file.resolve(), UserFile(file, market, is_named))
            if len(found) > MAX_FILES:
                raise InputError(f"There are over {MAX_FILES:,} files. Import them in parts.")
    return list(found.values())


def damaged(path: Path, kind: str, cause: BaseException) -> InputError:
    """The error for a file that its own format's reader rejects."""
    reason = str(cause).partition("\n")[0][:120]
    return InputError(f"{path} is not a sound {kind} file: {reason!r}. Save or download it again.")


def _files_at(path: Path) -> Iterator[tuple[Path, bool]]:
    if path.is_file():
        yield path, True
    elif path.is_dir():
        yield from ((found, False) for found in sorted(islice(_below(path), MAX_FILES + 1)))
    # Windows shells leave wildcards to the program.
    elif "*" in path.name and (matches := sorted(path.parent.glob(path.name))):
        for match in matches:
            yield from _files_at(match)
    else:
        raise InputError(f"There is no file or folder {path}. Check its spelling.")


def _below(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*"):
        is_hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        if path.is_file() and not is_hidden and not _STORE_FILE.search(path.name):
            yield path


def _is_deeper(document: object, depth: int) -> bool:
    level = [document]
    for _ in range(depth):
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
    return bool(level)
