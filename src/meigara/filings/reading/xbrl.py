"""The facts of an EDINET download, from its XBRL instance (type 1) or its CSV (type 5)."""

import csv
import html
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

from lxml import etree

from meigara.errors import InputError
from meigara.filings.documents import LeftOutError
from meigara.filings.reading import flattened
from meigara.filings.reading.paragraphs import CELL_SEPARATOR, cleaned

MAX_UNPACKED_BYTES = 100 * 2**20
MAX_MEMBERS = 5000
CUT_OFF = "（以下は CSV 形式の文字数の上限により省略されています。原本をご覧ください。）"
_CSV_CELL_LIMIT = 30_000
_CSV_COLUMNS = ("要素ID", "コンテキストID", "ユニットID", "値")
_MEMBER = re.compile(r"jp(?!aud)[a-z]{3}\d{6}-\w{3}-\d{3}_.*\.(?:xbrl|csv)", re.IGNORECASE)
_BLOCKS = {"p", "div", "li", "br", "tr", "table", "h1", "h2", "h3", "h4", "h5", "h6"}
_NIL = ("", "－")
# zipfile has no one error for bad bytes. RuntimeError covers encryption and unknown methods.
_ZIP_FAULTS = (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
_FAULTS = (*_ZIP_FAULTS, csv.Error, etree.XMLSyntaxError)
_XLINK = "{http://www.w3.org/1999/xlink}"
_PLAIN_LABEL = "http://www.xbrl.org/2003/role/label"


@dataclass(frozen=True)
class Fact:
    """One tagged value. `element` has its prefix, as in `jpcrp_cor:BusinessRisksTextBlock`."""

    element: str
    context: str
    unit: str | None
    value: str

    @property
    def name(self) -> str:
        return self.element.rpartition(":")[2]


@dataclass(frozen=True)
class Instance:
    """A report's facts in their order, each once and none nil. `member` is its file's name.

    `label_file` is the XBRL form's file of Japanese labels. The CSV form has none.
    """

    member: str
    facts: list[Fact]
    has_markup: bool
    label_file: bytes = b""

    @cached_property
    def _first(self) -> dict[str, str]:
        return {fact.name: fact.value for fact in reversed(self.facts)}

    def value(self, name: str) -> str | None:
        """The first value of an element, named without its prefix."""
        return cleaned(self._first.get(name, "")) or None

    @cached_property
    def labels(self) -> dict[str, str]:
        """The Japanese labels of the filer's own elements, named without their prefix.

        A locator names an element, and an arc leads from it to a label. No figure rests on these,
        so a damaged file gives what can be read of it.
        """
        parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
        root = etree.fromstring(self.label_file or b"<none/>", parser)

        def linked(tag: str) -> list[tuple[str, Any]]:
            nodes = () if root is None else root.iter("{*}" + tag)
            return [(node.get(_XLINK + "label", ""), node) for node in nodes]

        names = {key: x.get(_XLINK + "href", "").rpartition("_")[2] for key, x in linked("loc")}
        texts = {
            key: x.text for key, x in linked("label") if x.get(_XLINK + "role") == _PLAIN_LABEL
        }
        arcs = ((x.get(_XLINK + "from"), x.get(_XLINK + "to")) for _, x in linked("labelArc"))
        return {
            names[source]: cleaned(text).removesuffix("[メンバー]").strip()[:80]
            for source, target in arcs
            if source in names and (text := texts.get(target))
        }

    def paragraphs(self, fact: Fact) -> list[str]:
        """The headings, paragraphs and table rows of a text block."""
        if self.has_markup:
            return list(_html_paragraphs(fact.value))
        found = list(flattened.paragraphs(html.unescape(fact.value)))
        return [*found, CUT_OFF] if len(fact.value) >= _CSV_CELL_LIMIT else found


def is_report_name(name: str) -> bool:
    """Whether a file is named as EDINET names a report's instance. Audit reports are not."""
    return bool(_MEMBER.fullmatch(_base_name(name)))


def label_file_name(name: str) -> str:
    """The name of the file of Japanese labels that lies beside a report's instance."""
    return f"{name.rpartition('.')[0]}_lab.xml"


def read_instance(content: bytes, name: str = "", label_file: bytes = b"") -> Instance:
    """Read a zip, or the one file `name` out of it. Where a zip has both forms, XBRL is taken."""
    try:
        if content.startswith(b"PK") or name.lower().endswith(".zip"):
            name, content, label_file = _report_in(ZipFile(io.BytesIO(content)))
        is_csv = name.lower().endswith(".csv")
        facts = _csv_facts(content) if is_csv else _xbrl_facts(content)
        kept = dict.fromkeys(fact for fact in facts if fact.value.strip() not in _NIL)
    except _FAULTS as error:
        cause = str(error).partition("\n")[0][:120]
        problem = f"It is not a sound EDINET document: {cause!r}. Download it again."
        raise InputError(problem) from None
    return Instance(_base_name(name), list(kept), not is_csv, label_file)


def _base_name(name: str) -> str:
    return PurePosixPath(name.replace("\\", "/")).name


def _report_in(archive: ZipFile) -> tuple[str, bytes, bytes]:
    """The name and content of the report, and its file of labels."""
    if len(archive.infolist()) > MAX_MEMBERS:
        raise InputError(f"It holds more than the limit of {MAX_MEMBERS:,} files.")
    names = sorted(filter(is_report_name, archive.namelist()))
    if not names:
        raise LeftOutError("no_report")
    if len({_base_name(name).partition("_")[2].rpartition(".")[0] for name in names}) > 1:
        raise InputError("It holds several reports. Unpack it, and import the folder.")
    name = min(names, key=lambda name: name.lower().endswith(".csv"))
    labels = label_file_name(name)
    has_labels = labels in archive.namelist()
    return name, _unpacked(archive, name), _unpacked(archive, labels) if has_labels else b""


def _unpacked(archive: ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > MAX_UNPACKED_BYTES:
        raise InputError(f"It unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB.")
    with archive.open(name) as member:
        return member.read(MAX_UNPACKED_BYTES)


def _csv_facts(content: bytes) -> Iterator[Fact]:
    rows = csv.DictReader(io.StringIO(content.decode("utf-16"), newline=""), delimiter="\t")
    if not {*_CSV_COLUMNS} <= {*(rows.fieldnames or ())}:
        raise ValueError("its CSV is not in UTF-16 with tabs and EDINET's columns, as downloaded")
    for row in rows:
        element, context, unit, value = (row[column] for column in _CSV_COLUMNS)
        if value is None:
            raise ValueError("a row of its CSV is cut short")
        yield Fact(element, context, None if unit in _NIL else unit, value)


def _xbrl_facts(content: bytes) -> Iterator[Fact]:
    root = etree.fromstring(content, etree.XMLParser(resolve_entities=False, no_network=True))
    for node in root.iterchildren(etree.Element):
        if context := node.get("contextRef"):
            element = f"{node.prefix}:{etree.QName(node).localname}"
            yield Fact(element, context, node.get("unitRef"), node.text or "")


def _html_paragraphs(markup: str) -> Iterator[str]:
    """A row of a table is one line, with its cells kept apart."""
    root = etree.fromstring(f"<div>{markup}</div>", etree.HTMLParser(remove_comments=True))
    etree.strip_elements(root, "script", "style", with_tail=False)
    lines, depth = [""], 0
    for event, node in etree.iterwalk(root, events=("start", "end")):
        is_start = event == "start"
        if node.tag in ("td", "th"):
            depth += 1 if is_start else -1
            lines[-1] += "" if is_start else "\0"
        elif node.tag in _BLOCKS and depth:
            lines[-1] += " "
        elif node.tag in _BLOCKS:
            lines.append("")
        lines[-1] += (node.text if is_start else node.tail) or ""
    for line in lines:
        cells = [cleaned(cell) for cell in line.removesuffix("\0").split("\0")]
        if any(cells):
            yield CELL_SEPARATOR.join(cells).strip("| ")
