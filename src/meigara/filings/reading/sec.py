"""The SEC's 10-K, 10-Q and 8-K with their exhibits, as filings. sec2md finds the items."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

from dateutil import parser as dates

from meigara.errors import InputError
from meigara.filings.documents import (
    SECTIONS,
    Document,
    Filing,
    Kind,
    LeftOutError,
    Section,
    Segment,
)
from meigara.filings.reading import going_concern
from meigara.filings.reading.inline import inline_segments
from meigara.filings.reading.paragraphs import (
    CELL_SEPARATOR,
    cleaned,
    digest,
    is_heading,
    is_row,
    passages,
)
from meigara.filings.reading.topics import sec_topics

MAX_BYTES = 50 * 2**20
ACCESSION = re.compile(r"\d{10}-\d\d-\d{6}")
KINDS: dict[str, Kind] = {"10-K": "annual", "10-Q": "quarterly", "8-K": "current"}
# A 10-Q's item numbers repeat between its parts.
_ITEMS: dict[str, dict[str, Section]] = {
    "10-K": {
        "1": "business",
        "1A": "risks",
        "7": "mdna",
        "5": "dividends",
        "1C": "other",
        "3": "other",
        "7A": "other",
    },
    "10-Q": {"I 2": "mdna", "II 1A": "risks", "I 3": "other", "II 1": "other"},
}
_LONGEST_POINTER = 1000
_POINTER = re.compile(
    r"incorporated (?:\w+ ){0,4}by reference|\brefer to\b|\bexhibit 13"
    r"|\bnot (?:required|applicable)|\b(?:appears?|included|set forth|found|contained) "
    r"(?:on pages?|under|in (?:the|our) .{0,30}report)",
    re.IGNORECASE,
)
_ACCOUNTS = (
    r"report of (?:management|independent)"
    r"|(?:notes to )?consolidated (?:financial|balance|statement|income)"
)
# Where an item stands in an annual report to shareholders: its heading, and one that ends it.
_SPANS: dict[Section, tuple[str, str]] = {
    "mdna": (r"management(?:.s)? discussion|financial review", _ACCOUNTS),
    "risks": (r"risk factors$", rf"management(?:.s)? discussion|{_ACCOUNTS}"),
    "segments": (
        r"(?:note )?\w{1,2}\W+(?:\w+ ){0,2}segments?\b",
        r"note \w{1,2}\b|\d\d?\. |item \d|schedule",
    ),
}
_CUSTOMER_SHARE = re.compile(
    r"customer.{0,150}\d ?%.{0,60}(?:revenue|sales)"
    r"|\d ?%.{0,60}(?:revenue|sales).{0,80}(?:one|single|largest) customer",
    re.IGNORECASE,
)
_CURRENT_ITEM = re.compile(r"item\s*(\d\.\d\d)", re.IGNORECASE)
_FORM = re.compile(r"\bFORM\s+((?:10|8|20|40|6)[-‑–][KQF](?:/A)?)", re.IGNORECASE)
_EXHIBIT = re.compile(r"(?:\b|(?<=[\d_]))ex(?:hibit)?[-_ ]?(99|13)", re.IGNORECASE)
_PERIOD = re.compile(r"(?:year|period) ended:? (\w+ \d\d?, ?\d{4})", re.IGNORECASE)
_PAGE_FURNITURE = re.compile(r"(?:table of contents|[-– ]*(?:[A-Z]-)?\d{1,3}[-– ]*)", re.IGNORECASE)
_MARKUP = re.compile(r"!\[[^\]]{0,300}\]\([^)]{0,500}\)|\*+|^#+ ")
_LINK = re.compile(r"\[([^\]]{0,300})\]\([^)]{0,500}\)")
_LEAST_REPEATS = 3


@dataclass(frozen=True)
class SecFile:
    """One HTML file. `form` is such as `10-K`, `8-K/A` or `EX-99`, and None if it does not say."""

    form: str | None
    cover: dict[str, str]  # the `dei:` facts
    pages: list[Any]
    segments: tuple[Segment, ...] = ()

    @property
    def is_exhibit(self) -> bool:
        return (self.form or "").startswith("EX-")

    @property
    def paragraphs(self) -> list[str]:
        return _paragraphs(self.pages, _running_lines(self.pages))


def parse_file(content: bytes, name: str = "") -> SecFile:
    """Parse HTML, without fetching anything that it refers to."""
    from bs4 import UnicodeDammit
    from sec2md.parser import Parser  # `convert_to_markdown` would fetch a text that is a URL

    if len(content) > MAX_BYTES:
        raise InputError(f"It holds more than the limit of {MAX_BYTES >> 20} MB.")
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    # EDGAR wraps some files in a few lines of its own, which give their type.
    wrapper = re.match(r"\s*<DOCUMENT>\s*<TYPE>(\S+).{0,1000}?<TEXT>", text, re.DOTALL)
    try:
        parser = Parser(text[wrapper.end() :] if wrapper else text)
        tags = parser.soup.find_all(attrs={"name": re.compile("^dei:")})
        cover = {str(tag["name"])[4:]: cleaned(tag.get_text()) for tag in reversed(tags)}
        segments = inline_segments(parser.soup)
        pages = parser.get_pages(include_elements=False, include_images=False)
    except RecursionError:
        raise InputError("Its HTML is nested too deeply. Save it again from EDGAR.") from None
    head = cleaned(" ".join(page.content for page in pages[:2])[:5000].replace("*", ""))
    stated = cover.get("DocumentType") or (wrapper[1] if wrapper else None)
    exhibit = _EXHIBIT.search(stated or head[:200])
    named = _FORM.search(head[:1500])
    if not (stated or exhibit or named):
        exhibit = _EXHIBIT.search(name)
    form = f"EX-{exhibit[1]}" if exhibit else stated or (named[1] if named else None)
    if period := _PERIOD.search(head):
        cover.setdefault("DocumentPeriodEndDate", period[1])
    return SecFile(form and re.sub("[‑–]", "-", form.upper()), cover, pages, segments)


def read_sec(
    main: SecFile,
    exhibits: Sequence[SecFile] = (),
    *,
    code: str,
    filed_on: date,
    accession: str | None = None,
    url: str | None = None,
    form: str | None = None,
    items: Iterable[str] = (),
) -> Document:
    """A filing with its exhibits. `form` and an 8-K's `items` are those of EDGAR's index, if known.

    An earnings release may stand as `main`. What the filing only points to, and no exhibit
    holds, is named in `absent`.
    """
    is_from_index, form = bool(form), form or main.form or ""
    base = "8-K" if form == "EX-99" else form.removesuffix("/A").removesuffix("T")
    if base not in KINDS:
        raise LeftOutError("lone_exhibit" if form == "EX-13" else "other_form")
    period_end = _period_end(main)
    # A release may speak of a period to come, and EDGAR's own date outranks an 8-K's cover.
    is_checked = base != "8-K" or not (is_from_index or form == "EX-99")
    if is_checked and period_end and filed_on < period_end:
        raise InputError(f"It reports on {period_end}, so it was not filed on {filed_on}.")
    found, topics = _items(main, base), tuple[str, ...]()
    if base == "8-K":
        # The parser misses the items of some 8-Ks, whose whole text is then kept.
        headed = [item[1] for line in main.paragraphs if (item := _CURRENT_ITEM.match(line))]
        topics = ("results",) if form == "EX-99" else sec_topics([*items, *found, *headed])
        is_parsed = form != "EX-99" and found.keys() >= {*headed} - {"9.01"}
        said = _current_text(main, found if is_parsed else {})
        blocks: dict[Section, list[str]] = {"other": said}
        lacks_release = "results" in topics and form != "EX-99" and not exhibits
        absent = ["release"] * lacks_release
    else:
        blocks, absent = _periodic(main, exhibits, base, found, is_whole=form == base)
    texts = [(section, text) for section in SECTIONS for text in passages(blocks.get(section, ()))]
    own = digest(texts) if base == "8-K" else period_end
    if base == "8-K":
        texts += [("other", text) for each in exhibits for text in passages(each.paragraphs)]
    fingerprint = digest(code, filed_on, form, own)
    filing = Filing(
        market="us",
        filing_id=accession or f"{code}-{filed_on}-{fingerprint[:8]}",
        source_id=accession,
        code=code,
        date=filed_on,
        kind=KINDS[base],
        title=form,
        period_end=None if base == "8-K" else period_end,
        url=url
        or _address(main.cover.get("EntityCentralIndexKey"), code, accession, base, filed_on),
        is_amendment=form.endswith("/A"),
        absent=tuple(absent),
        topics=topics,
        going_concern=None if base == "8-K" else going_concern.warning(texts),
        segments=main.segments if base == "10-K" else (),
    )
    return Document(filing, fingerprint, texts)


def _items(file: SecFile, form: Any) -> dict[str, list[str]]:
    """Each item's paragraphs, under `1A`, `2.02`, or for a 10-Q `II 1A`."""
    from sec2md import extract_sections

    found: dict[str, list[str]] = {}
    running = _running_lines(file.pages)
    for section in extract_sections(file.pages, filing_type=form) if file.pages else ():
        if section.item:
            part = f"{(section.part or '').removeprefix('PART ')} " if form == "10-Q" else ""
            lines = _paragraphs(section.pages, running)
            found.setdefault(part + section.item.removeprefix("ITEM "), []).extend(lines)
    return found


def _current_text(main: SecFile, items: dict[str, list[str]]) -> list[str]:
    """An 8-K's items, less its list of exhibits. Where none was found, all of it."""
    said = {item: lines for item, lines in items.items() if item != "9.01"}
    return [line for item in said for line in (f"Item {item}", *said[item])] or main.paragraphs


def _periodic(
    main: SecFile,
    exhibits: Sequence[SecFile],
    form: str,
    items: dict[str, list[str]],
    *,
    is_whole: bool,
) -> tuple[dict[Section, list[str]], list[str]]:
    blocks: dict[Section, list[str]] = {}
    for item, section in _ITEMS[form].items():
        text = " ".join(lines := items.get(item, []))
        if lines and not (len(text) < _LONGEST_POINTER and _POINTER.search(text)):
            blocks.setdefault(section, []).extend(lines)
    own, attached = main.paragraphs, [line for each in exhibits for line in each.paragraphs]
    for section in _SPANS:
        if section not in blocks and (span := _span(attached, section) or _span(own, section)):
            blocks[section] = span
    if not items and not blocks:
        blocks["other"] = own
    kept = {line for lines in blocks.values() for line in lines}
    prose = [line for line in dict.fromkeys([*own, *attached]) if not is_row(line)]
    blocks["customers"] = [line for line in prose if _CUSTOMER_SHARE.search(line)]
    blocks["going_concern"] = [x for x in prose if x not in kept and going_concern.is_about(x)]
    expected = [name for name in ("business", "risks", "mdna") if name in _ITEMS[form].values()]
    return blocks, [name for name in expected if is_whole and name not in blocks]


def _span(lines: list[str], section: Section) -> list[str]:
    """The longest run from the section's heading to the next one. A table of contents is short."""
    opening, closing = (re.compile(pattern, re.IGNORECASE) for pattern in _SPANS[section])
    spans: list[list[str]] = [[]]
    is_inside = False
    for line in lines:
        if is_heading(line) and opening.match(line):
            spans += [] if is_inside else [[]]
            is_inside = True
        elif is_heading(line) and (closing.match(line) or re.match(r"(?i)item \d", line)):
            is_inside = False
        if is_inside:
            spans[-1].append(line)
    longest = max(spans, key=lambda span: sum(map(len, span)))
    text = " ".join(longest)
    is_pointer = len(text) < _LONGEST_POINTER and _POINTER.search(text)
    return [] if is_pointer or all(map(is_heading, longest)) else longest


def _lines(markdown: str) -> Iterator[str]:
    for block in markdown.split("\n\n"):
        for line in block.splitlines() if "|" in block else [block]:
            line = cleaned(html.unescape(_LINK.sub(r"\1", _MARKUP.sub("", line))))
            if line.startswith("|"):
                cells = [cell.strip() for cell in line.strip("|").split("|")]
                line = "" if "---" in cells else CELL_SEPARATOR.join(cells).strip("| ")
            if line:
                yield line


def _running_lines(pages: Sequence[Any]) -> set[str]:
    """The headers and footers that many pages share, with their numbers taken out."""
    edges = Counter[str]()
    for page in pages:
        lines = list(_lines(page.content))
        edges.update({re.sub(r"\d+", "", line) for line in lines[:3] + lines[-1:]})
    least = max(_LEAST_REPEATS, len(pages) // 10)
    return {line for line, count in edges.items() if count >= least}


def _paragraphs(pages: Sequence[Any], running: set[str]) -> list[str]:
    """The paragraphs without headers and footers. One that a page break cut is joined again."""
    found: list[str] = []
    for page in pages:
        every = list(_lines(page.content))
        lines = [
            line
            for place, line in enumerate(every)
            if 3 <= place < len(every) - 1
            or not (_PAGE_FURNITURE.fullmatch(line) or re.sub(r"\d+", "", line) in running)
        ]
        if found and lines and _goes_on(found[-1], lines[0]):
            found[-1] += f" {lines.pop(0)}"
        found += lines
    return found


def _goes_on(before: str, after: str) -> bool:
    if is_row(before) or is_row(after) or after.startswith("•"):
        return False
    is_unfinished = not before.rstrip('”")').endswith((".", ":", ";", "?"))
    return after[0].islower() or (is_unfinished and not is_heading(before))


def _period_end(file: SecFile) -> date | None:
    with suppress(ValueError, OverflowError):
        written = file.cover.get("DocumentPeriodEndDate", "")
        # Without a year of its own, the text would be given this one.
        return dates.parse(written).date() if re.search(r"\d{4}", written) else None
    return None


def _address(cik: str | None, code: str, accession: str | None, form: str, day: date) -> str:
    """The filing's index, or else EDGAR's list of such filings with this one at the top."""
    number = int(cik) if cik and cik.isdecimal() else None
    if number and accession:
        folder = f"{number}/{accession.replace('-', '')}"
        return f"https://www.sec.gov/Archives/edgar/data/{folder}/{accession}-index.htm"
    query = f"action=getcompany&CIK={number or code}&type={form}&dateb={day:%Y%m%d}"
    return f"https://www.sec.gov/cgi-bin/browse-edgar?{query}"
