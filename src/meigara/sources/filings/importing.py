"""Reading the filings among an import's files."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from zipfile import BadZipFile, ZipFile

from meigara import clock
from meigara.errors import InputError
from meigara.filings.documents import Document, LeftOutError
from meigara.filings.reading import edinet, sec, xbrl
from meigara.filings.reading.edinet import Entry
from meigara.market.codes import normalise_code
from meigara.progress import progress
from meigara.sources.files.findings import FilesRead, Options
from meigara.sources.files.limits import MEGABYTE
from meigara.sources.files.opening import SUFFIXES, UserFile

MAX_FILE_BYTES = 200 * MEGABYTE
MAX_CHARACTERS = 500_000_000
_HTML = (".htm", ".html", ".xhtml")


@dataclass
class FilingsRead:
    """The documents of some files, the withdrawals in their lists, and how many were of no use."""

    documents: list[Document] = field(default_factory=list)
    withdrawals: dict[str, date] = field(default_factory=dict)
    left_out: int = 0


def filings_among(files: Sequence[UserFile], filed_on: date | None) -> list[UserFile]:
    """The files that `read_filings` reads or explains.

    A web page that lies among the tables of a folder is no filing, unless one was announced.
    """
    reads_pages = filed_on or not any(file.suffix in SUFFIXES for file in files)
    found = [
        file
        for file in files
        if _is_filing(file) and (reads_pages or file.is_named or file.suffix not in _HTML)
    ]
    if filed_on and not found:
        raise InputError("--filed-on dates a filing, and none of these files is one.")
    return found


def read_filings(files: Sequence[UserFile], options: Options, findings: FilesRead) -> FilingsRead:
    """Read every file. A bad one raises, with its name."""
    today = options.market.calendar.local_date(clock.now())
    if options.filed_on and options.filed_on > today:
        raise InputError(f"--filed-on {options.filed_on} is in the future.")
    skipped = len(findings.skipped_files)
    if options.market.id == "jp":
        found = _read_edinet(files, options, today, findings)
    elif stray := next((file for file in files if file.suffix not in _HTML), None):
        raise InputError(f"{stray.path} is from EDINET. Import it with --market jp.")
    else:
        found = _read_sec(files, options, findings)
    return replace(found, left_out=len(findings.skipped_files) - skipped)


def _is_filing(file: UserFile) -> bool:
    path = file.path
    if file.suffix == ".zip":
        try:
            with ZipFile(path) as archive:
                names = " ".join(archive.namelist())
        except (BadZipFile, OSError, ValueError, RuntimeError):
            return file.market == "jp"
        return any(mark in names for mark in ("XBRL", "Edinetcode", "jpcrp", "jplvh"))
    if file.suffix == ".json":
        try:
            with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as opened:
                head = opened.read(4000).replace(b"\0", b"")  # PowerShell saves UTF-16
        except (OSError, EOFError, zlib.error):
            return False
        return b'"docID"' in head or b'"resultset"' in head
    is_unpacked = file.name.startswith("jpaud") or xbrl.is_report_name(file.name)
    return is_unpacked or file.suffix == ".xbrl" or (file.suffix in _HTML and file.market == "us")


def _read_edinet(
    files: Sequence[UserFile], options: Options, today: date, findings: FilesRead
) -> FilingsRead:
    lists = [file for file in files if file.suffix == ".json"]
    reports = [file for file in files if file.suffix != ".json"]
    entries = [entry for file in lists for entry in _entries(file)]
    # A later entry with the same id corrects the first. One that was blanked has nothing to give.
    by_id = {entry["docID"]: entry for entry in entries if entry.get("submitDateTime")}
    read, characters = [], 0
    with progress("Reading filings", len(reports)) as advance:
        for file in reports:
            content, labels = file.content(MAX_FILE_BYTES), _labels_beside(file)
            with _naming(file, findings):
                if file.name.startswith("jpaud"):
                    raise LeftOutError("audit_report")
                instance, named = xbrl.read_instance(content, file.name, labels), _document_id(file)
                entry = by_id.get(named) if named else edinet.matching_entry(instance, entries)
                document = edinet.read_edinet(
                    instance, entry, document_id=named, code=options.code, filed_on=options.filed_on
                )
                if document.filing.date > today:
                    raise LeftOutError("future_filing")
                read.append((not instance.has_markup, document))
                characters += sum(len(text) for _, text in document.texts)
            if characters > MAX_CHARACTERS:
                raise InputError(
                    f"The filings hold over {MAX_CHARACTERS:,} characters. Import them in parts."
                )
            advance(1)
    if not reports:
        findings.note("list_alone", (file.name for file in lists))
    # Where both forms of a report are given, the one that keeps its tables is stored.
    documents = [document for _, document in sorted(read, key=lambda each: each[0])]
    return FilingsRead(documents, edinet.withdrawals(entries, today))


def _read_sec(files: Sequence[UserFile], options: Options, findings: FilesRead) -> FilingsRead:
    if not options.code or not options.filed_on:
        raise InputError(
            f"{files[0].path} needs --code and --filed-on, since an SEC document does not say when "
            "it was filed. Give one filing at a time, with its exhibits."
        )
    parsed: dict[UserFile, sec.SecFile] = {}
    for file in files:
        content = file.content(sec.MAX_BYTES)
        with _naming(file, findings):
            parsed[file] = sec.parse_file(content, file.path.name)
    mains = [file for file, each in parsed.items() if each.form and not each.is_exhibit]
    # A periodic report and the 8-K of its results often come on one day.
    current = [file for file in mains if str(parsed[file].form).startswith("8-K")]
    if len(mains) - len(current) > 1:
        raise InputError(
            f"These are {len(mains)} filings, and --filed-on can date only one. "
            "Import each with its exhibits, one at a time."
        )
    exhibits = [file for file in parsed if mains and file not in mains]
    found, used = FilingsRead(), set()
    for file in mains or parsed:
        wanted = (None, "EX-99" if file in current else "EX-13")
        own = [each for each in exhibits if parsed[each].form in wanted]
        used.update(own)
        accession = sec.ACCESSION.search(f"{file.path.parent.name}/{file.name}")
        with _naming(file, findings):
            document = sec.read_sec(
                parsed[file],
                [parsed[each] for each in own],
                code=options.code,
                filed_on=options.filed_on,
                accession=accession[0] if accession else None,
            )
            found.documents.append(document)
            _note_doubts(file.path.name, parsed[file], document, findings)
    for file in (each for each in exhibits if each not in used):
        findings.skip(file.path.name, "other_exhibit")
    return found


def _note_doubts(name: str, file: sec.SecFile, document: Document, findings: FilesRead) -> None:
    filing, ticker = document.filing, normalise_code(file.cover.get("TradingSymbol", ""), "us")
    if ticker and ticker != filing.code:
        findings.note("other_ticker", [name], ticker=ticker, code=filing.code)
    if filing.absent:
        words, exhibit = findings.words, "99" if "release" in filing.absent else "13"
        parts = words.listed(*(words.label("filings.section", each) for each in filing.absent))
        findings.note("absent", [name], parts=parts, exhibit=exhibit)


@contextmanager
def _naming(file: UserFile, findings: FilesRead) -> Iterator[None]:
    """The readers know no paths, so their errors get the file's here."""
    try:
        yield
    except LeftOutError as reason:
        findings.skip(file.path.name, str(reason))
    except InputError as error:
        raise InputError(f"{file.path}: {error}") from None


def _entries(file: UserFile) -> list[Entry]:
    listed = file.document()
    entries = listed.get("results", [listed]) if isinstance(listed, dict) else listed
    if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
        raise InputError(f"{file.path} is not a list of EDINET's entries. Download it again.")
    return [
        {key: value if value is None else str(value) for key, value in entry.items()}
        for entry in entries
        if entry.get("docID")
    ]


def _labels_beside(file: UserFile) -> bytes:
    """An unpacked report's file of labels, if it is there."""
    path = file.path.with_name(xbrl.label_file_name(file.name))
    is_there = file.suffix == ".xbrl" and path.is_file()
    return replace(file, path=path).content(MAX_FILE_BYTES) if is_there else b""


def _document_id(file: UserFile) -> str | None:
    """From the file's name or, for an unpacked report, from a folder above it."""
    folders = file.path.parts[-4:-1] if xbrl.is_report_name(file.name) else ()
    named = (edinet.DOCUMENT_ID.search(part.upper()) for part in (file.name, *reversed(folders)))
    return next((found[0] for found in named if found), None)
