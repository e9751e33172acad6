"""Importing filings from disk: all of the documents, or none."""

import gzip
import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from meigara import clock
from meigara.errors import InputError
from meigara.filings import storing
from meigara.filings.documents import Document, LeftOutError
from meigara.filings.reading import edinet, sec, xbrl
from meigara.filings.reading.edinet import Entry
from meigara.market.codes import normalise_code
from meigara.market.exchange import MARKETS
from meigara.progress import progress
from meigara.settings.markets import MarketId
from meigara.sources import removal
from meigara.sources.files.findings import some_of
from meigara.sources.filings.saving import save_documents
from meigara.storage.access import writing
from meigara.workspace import Workspace

MAX_FILE_BYTES = 200 * 2**20
MAX_LIST_BYTES = 50 * 2**20
MAX_CHARACTERS = 500_000_000
HTML = (".htm", ".html", ".xhtml")


@dataclass
class FilingsRead:
    """What was found in the files, before anything is stored."""

    names: list[str] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    withdrawals: dict[str, date] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def is_filing(path: Path, market: MarketId) -> bool:
    """Whether a file is for this module to read or explain, and no table of market data."""
    suffix = _suffix(path)
    if suffix == ".zip":
        try:
            with ZipFile(path) as archive:
                names = " ".join(archive.namelist())
        except (BadZipFile, OSError, ValueError, RuntimeError):
            return market == "jp"
        return any(mark in names for mark in ("XBRL", "Edinetcode", "jpcrp", "jplvh"))
    if suffix == ".json":
        try:
            with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
                head = file.read(2000)
        except (OSError, EOFError, zlib.error):
            return False
        return b'"docID"' in head or b'"resultset"' in head
    is_unpacked = path.name.startswith("jpaud") or xbrl.is_report_name(_name(path))
    return is_unpacked or suffix == ".xbrl" or (suffix in HTML and market == "us")


def read_filings(
    paths: Sequence[Path], market: MarketId, code: str | None, filed_on: date | None
) -> FilingsRead:
    """Read the files that `is_filing` took. Any bad one raises, with its name."""
    today = clock.now().astimezone(MARKETS[market].exchange.zone).date()
    if filed_on and filed_on > today:
        raise InputError(f"--filed-on {filed_on} is in the future.")
    found = FilingsRead([path.name for path in paths])
    if market == "jp":
        _read_edinet(paths, code, filed_on, today, found)
    elif stray := next((path for path in paths if _suffix(path) not in HTML), None):
        raise InputError(f"{stray} is from EDINET. Import it with --market jp.")
    else:
        _read_sec(paths, code, filed_on, found)
    return found


def store_filings(
    workspace: Workspace, market: MarketId, found: FilingsRead, *, is_alone: bool
) -> list[str]:
    """Store what was read, and return the lines that tell of it.

    Unless it `is_alone`, the tables just stored are of the same import, and one undo takes both.
    """
    with writing(workspace, "import") as store, store.database.transaction():
        stored = save_documents(store, market, found.documents)
        withdrawn = storing.store_withdrawals(store, market, found.withdrawals)
        added = [each.filing_id for each in stored if each.outcome == "added"]
        if not is_alone and (latest := removal.latest_import(store, market)):
            removal.add_filings(store, latest, added)
        elif added:
            number = removal.next_import_number(store)
            removal.add_import(store, market, number, some_of(found.names), added)
    outcomes = [each.outcome for each in stored]
    completed = f", {count:,} completed" if (count := outcomes.count("completed")) else ""
    return [
        *(f"Left out: {reason}" for reason in found.left_out),
        *(f"Note: {note}" for note in found.notes),
        f"filings: {outcomes.count('added'):,} added{completed}, {outcomes.count('known'):,} "
        f"already stored, {len(found.left_out):,} left out"
        + (f", {withdrawn:,} withdrawn" if withdrawn else ""),
        f"passages: {sum(each.passages for each in stored):,} added",
    ]


def _read_edinet(
    paths: Sequence[Path], code: str | None, filed_on: date | None, today: date, found: FilingsRead
) -> None:
    entries: list[Entry] = []
    for path in (path for path in paths if _suffix(path) == ".json"):
        with _naming(path, found):
            entries += _entries(path)
    found.withdrawals = edinet.withdrawals(entries, today)
    # A later entry with the same id corrects the first. One that was blanked has nothing to give.
    by_id = {entry["docID"]: entry for entry in entries if entry.get("submitDateTime")}
    # Where both forms of a report are given, the one that keeps its tables is stored.
    reports = [path for path in paths if _suffix(path) != ".json"]
    read, characters = [], 0
    with progress("Reading filings", len(reports)) as advance:
        for path in reports:
            with _naming(path, found):
                if path.name.startswith("jpaud"):
                    raise LeftOutError("it is an audit report")
                instance = xbrl.read_instance(_content(path, MAX_FILE_BYTES), _name(path))
                named = _document_id(path)
                entry = by_id.get(named) if named else edinet.matching_entry(instance, entries)
                document = edinet.read_edinet(
                    instance, entry, document_id=named, code=code, filed_on=filed_on
                )
                if document.filing.date > today:
                    raise LeftOutError(f"it is dated {document.filing.date}, in the future")
                read.append((not instance.has_markup, document))
                characters += sum(len(text) for _, text in document.texts)
            if characters > MAX_CHARACTERS:
                raise InputError(
                    f"The filings hold over {MAX_CHARACTERS:,} characters. Import them in parts."
                )
            advance(1)
    found.documents = [document for _, document in sorted(read, key=lambda each: each[0])]
    if not reports:
        found.notes.append("A list dates the documents that are imported together with it.")


def _read_sec(
    paths: Sequence[Path], code: str | None, filed_on: date | None, found: FilingsRead
) -> None:
    if not code or not filed_on:
        raise InputError(
            f"{paths[0]} needs --code and --filed-on, since an SEC document does not say when it "
            "was filed. Give one filing at a time, with its exhibits."
        )
    files: dict[Path, sec.SecFile] = {}
    for path in paths:
        with _naming(path, found):
            files[path] = sec.parse_file(_content(path, sec.MAX_BYTES), path.name)
    mains = [path for path, file in files.items() if file.form and not file.is_exhibit]
    forms = [files[path].form for path in mains]
    if sum(not str(form).startswith("8-K") for form in forms) > 1:
        raise InputError(
            f"These are {len(mains)} filings, and --filed-on can date only one. "
            "Import each with its exhibits, one at a time."
        )
    unused = dict.fromkeys(path for path in files if mains and path not in mains)
    exhibits = list(unused)
    for path in mains or files:
        is_current = str(files[path].form).startswith("8-K")
        own = [x for x in exhibits if files[x].form in (None, "EX-99" if is_current else "EX-13")]
        unused = {x: None for x in unused if x not in own}
        accession = sec.ACCESSION.search(f"{path.parent.name}/{path.name}")
        with _naming(path, found):
            document = sec.read_sec(
                files[path],
                [files[each] for each in own],
                code=code,
                filed_on=filed_on,
                accession=accession[0] if accession else None,
            )
            found.documents.append(document)
            found.notes += _remarks(path, files[path], document)
    found.left_out += [f"{path.name}: it is an exhibit of another form" for path in unused]


def _remarks(path: Path, file: sec.SecFile, document: Document) -> Iterator[str]:
    filing, symbol = document.filing, normalise_code(file.cover.get("TradingSymbol", ""), "us")
    if symbol and symbol != filing.code:
        yield (
            f"{path.name} gives its ticker as {symbol}, and is stored for {filing.code}. "
            f"If that is wrong, `meigara forget --market us --code {filing.code}` removes it."
        )
    if filing.absent:
        exhibit = "99" if "release" in filing.absent else "13"
        yield (
            f"{path.name} lacks or only points to: {', '.join(filing.absent)}. "
            f"If it has an Exhibit {exhibit}, import the two together."
        )


@contextmanager
def _naming(path: Path, found: FilingsRead) -> Iterator[None]:
    try:
        yield
    except LeftOutError as reason:
        found.left_out.append(f"{path.name}: {reason}")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _entries(path: Path) -> list[Entry]:
    try:
        listed = json.loads(_content(path, MAX_LIST_BYTES))
    except (ValueError, RecursionError):
        raise InputError("It is not a sound list from EDINET. Download it again.") from None
    entries = listed.get("results", [listed]) if isinstance(listed, dict) else listed
    if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
        raise InputError("It is not a list of EDINET's entries. Download it again.")
    return [
        {key: value if value is None else str(value) for key, value in entry.items()}
        for entry in entries
        if entry.get("docID")
    ]


def _content(path: Path, limit: int) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = bytearray()
            while len(content) <= limit and (piece := file.read(2**20)):
                content += piece
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("It is not a sound gzip file. Download it again.") from None
    if len(content) > limit:
        raise InputError(f"It holds more than the limit of {limit >> 20} MB.")
    if not content:
        raise InputError("It is empty. Download it again.")
    return bytes(content)


def _document_id(path: Path) -> str | None:
    """From the file's name or, for an unpacked report, from a folder above it."""
    folders = path.parts[-4:-1] if xbrl.is_report_name(_name(path)) else ()
    named = (edinet.DOCUMENT_ID.search(part.upper()) for part in (path.name, *reversed(folders)))
    return next((found[0] for found in named if found), None)


def _name(path: Path) -> str:
    return path.stem if path.suffix.lower() == ".gz" else path.name


def _suffix(path: Path) -> str:
    return Path(_name(path)).suffix.lower()
