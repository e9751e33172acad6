"""A company's filings, and the results of a search, as pages."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict

from meigara.filings import documents
from meigara.filings.as_of import Comparison
from meigara.filings.changes import Change
from meigara.filings.company import SHOWN, CompanyFilings
from meigara.filings.documents import Filing, Passage, Segment
from meigara.filings.news import FilingNews, holding_sentence
from meigara.filings.reading.flattened import WITHHELD
from meigara.filings.reading.paragraphs import is_heading, is_row, sentences
from meigara.filings.reading.segments import OTHER
from meigara.filings.search import Found, Hit
from meigara.render.escaping import shortened
from meigara.render.page import (
    Block,
    Bullets,
    Card,
    Cell,
    Column,
    Line,
    Link,
    Notice,
    Page,
    Section,
    Table,
    Text,
    Tone,
)
from meigara.render.wording import Wording

_EXCERPT_BYTES = 480
_BUSINESS_BYTES = 1200
_RISKS = 12
_CHANGES = 5
_HITS = 2
_ITEM = re.compile(r"item \d+[A-C]?\b.{0,100}$", re.IGNORECASE)
_RUN_IN_HEADING = re.compile(r"([A-Z][^.:]{30,300}): [A-Z]")
_TONES: dict[str, Tone] = {"added": "warning", "removed": "label", "reworded": "label"}


def stock_sections(company: CompanyFilings, words: Wording) -> list[Block]:
    """For a stock's page: any warning, what it does, segments, risks, changes and filings."""
    report, code = company.report, company.code
    blocks: list[Block] = [_warning(company, words)]
    for name, summary in zip(SHOWN, (_opening, _risks), strict=True):
        if report and (source := report.source_of(name)):
            whole = Text(words("filings.whole", code=code, section=name), "muted")
            body = [_source(source, words), *summary(company.of(name), words), whole]
            title = words.label("filings.section", name)
            blocks.append(Section(name, title, body, nav=title))
        if name == "business" and company.segmented:
            blocks.append(_segments(company.segmented, words))
    changes = [x for each in company.comparisons for x in _compared(each, words, SHOWN, _CHANGES)]
    return [
        *blocks,
        Section("changes", words("filings.changes.title"), changes),
        Section("filings", words("filings.list"), [_table(company.filings, words)]),
        credit(company.filings, words),
    ]


def company_page(company: CompanyFilings, label: str, words: Wording) -> Page:
    """`filings CODE`."""
    return _page(company, label, words, stock_sections(company, words))


def section_page(
    company: CompanyFilings, section: documents.Section, label: str, words: Wording
) -> Page:
    """`filings CODE --section NAME`: the section whole."""
    passages, filings = company.of(section), {each.filing_id: each for each in company.filings}
    body: list[Block] = []
    for filing_id in dict.fromkeys(passage.filing_id for passage in passages):
        body.append(_source(filings[filing_id], words))
        for passage in (each for each in passages if each.filing_id == filing_id):
            *lines, last = map(_quoted, passage.text.splitlines())
            body += [*lines, (last, Text(passage.reference, "muted"))]
    body += [_withheld(passages, words)] if passages else []
    title = words.label("filings.section", section)
    blocks = [Section(section, title, body or [words("filings.no_section")])]
    return _page(company, label, words, [*blocks, credit(company.filings, words)])


def changes_page(
    company: CompanyFilings, section: documents.Section | None, label: str, words: Wording
) -> Page:
    """`filings CODE --changes`: every change of the risks or of `section`, and some others."""
    body = [
        block
        for each in company.comparisons
        for block in _compared(each, words, each.sections, _CHANGES, whole=section or "risks")
    ]
    changes = Section(
        "changes", words("filings.changes.title"), body or [words("filings.changes.none")]
    )
    blocks = [_warning(company, words), changes, credit(company.filings, words)]
    return _page(company, label, words, blocks)


def search_page(
    typed: str, results: Sequence[Found], names: Mapping[tuple[str, str], str], words: Wording
) -> Page:
    """`filings --search WORDS`, for one market or several. `names` are by market and code."""
    cards: list[Block] = []
    for found in results:
        by_stock: dict[tuple[str, str], list[Hit]] = {}
        for hit in found.hits:
            by_stock.setdefault((hit.filing.market, hit.filing.code), []).append(hit)
        for stock, hits in by_stock.items():
            title = Text(f"{stock[1]} {names.get(stock, '')}".strip(), link=Link.stock(*stock))
            fullest = sorted(hits, key=lambda hit: -len(hit.passages))[:_HITS]
            body = [block for hit in fullest for block in _hit(hit, found, words)]
            count = sum(len(hit.passages) for hit in hits)
            cards.append(Card(title, body, words("filings.search.passages", count=count)))
    hits = [hit for found in results for hit in found.hits]
    blocks = [
        *(cards or [words("filings.search.none")]),
        Text(words("filings.search.more"), "muted") if any(x.has_more for x in results) else None,
        _withheld((passage for hit in hits for passage in hit.passages), words),
        credit([hit.filing for hit in hits], words),
    ]
    about = ("market", "code", "date", "kind", "url")

    def data() -> list[dict[str, object]]:
        return [
            {name: getattr(hit.filing, name) for name in about} | asdict(passage)
            for hit in hits
            for passage in hit.passages
        ]

    return Page(words("filings.search.title", words=typed), words, blocks, data=data)


def news_line(news: FilingNews, sentence: str) -> Text:
    """An item of news, linked to the original."""
    url = news.filing.url
    return Text(sentence, link=Link.url(url) if url else None, is_outside=bool(news.filing.holding))


def _page(company: CompanyFilings, label: str, words: Wording, blocks: Sequence[Block]) -> Page:
    def data() -> dict[str, object]:
        return {
            "code": company.code,
            "filings": [
                asdict(each) | {"is_withdrawn": bool(each.withdrawn_on)} for each in company.filings
            ],
            "passages": company.passages,
            "changes": [
                {"change": change.kind, **asdict(change.passage)}
                | {"new": change.new, "old": change.old, "report": each.report.first.filing_id}
                for each in company.comparisons
                for change in each.changes
            ],
        }

    shown = blocks if company.filings else [words("filings.none")]
    return Page(words("filings.title", stock=label), words, shown, data=data)


def _warning(company: CompanyFilings, words: Wording) -> Notice | None:
    if not (filing := company.warning):
        return None
    return Notice((words(f"filings.going_concern.{filing.going_concern}"), _source(filing, words)))


def _kind(filing: Filing, words: Wording) -> str:
    if filing.market == "us":
        return filing.title
    kind = words.label("filings.kind", filing.kind)
    return words("filings.amended", kind=kind) if filing.is_amendment else kind


def _source(filing: Filing, words: Wording) -> Text:
    key = "filings.source_of_period" if filing.period_end else "filings.source"
    text = words(key, kind=_kind(filing, words), end=filing.period_end, day=filing.date)
    return Text(text, "muted", link=Link.url(filing.url) if filing.url else None)


def credit(filings: Iterable[Filing], words: Wording) -> Text | None:
    """EDINET's licence asks for this wherever its material is shown."""
    is_due = any(filing.market == "jp" for filing in filings)
    return Text(words("filings.credit"), "muted") if is_due else None


def _withheld(passages: Iterable[Passage], words: Wording) -> Text | None:
    is_due = any(WITHHELD in passage.text for passage in passages)
    return Text(words("filings.withheld"), "muted") if is_due else None


def _table(filings: Sequence[Filing], words: Wording) -> Table:
    keys = ("date", "kind", "period_end", "filing_id", "remark")
    rows: list[list[Cell]] = [
        [
            str(each.date),
            Text(_kind(each, words), link=Link.url(each.url) if each.url else None),
            str(each.period_end or ""),
            each.filing_id,
            Text(words.listed(*_remarks(each, words)), is_outside=bool(each.holding)),
        ]
        for each in filings
    ]
    return Table([Column(key, words(f"filings.column.{key}")) for key in keys], rows, head=20)


def _segments(filing: Filing, words: Wording) -> Section:
    formats = {"sales": "money", "share": "percent", "growth": "change", "profit": "money"}
    columns = [
        Column("segment", words("filings.segment.name")),
        *(Column(key, words(f"filings.segment.{key}"), form) for key, form in formats.items()),
    ]

    def name(segment: Segment) -> Cell:
        if segment.name == OTHER:
            return words("filings.section.other")
        return _quoted((words.language == "ja" and segment.name_ja) or segment.name)

    rows = [[name(each), *(getattr(each, key) for key in formats)] for each in filing.segments]
    body: list[Block] = [
        _source(filing, words),
        Table(columns, rows),
        Text(words("filings.segment.note"), "muted"),
    ]
    if words.language == "ja" and not any(each.name_ja for each in filing.segments):
        body.append(Text(words("filings.segment.english_names"), "muted"))
    return Section("segments", words("filings.section.segments"), body)


def _remarks(filing: Filing, words: Wording) -> Iterator[str]:
    if filing.withdrawn_on:
        yield words("filings.withdrawn", day=filing.withdrawn_on)
    if filing.holding:
        yield holding_sentence(filing, words)
    yield from (words.label("filings.topic", topic) for topic in filing.topics)
    if filing.absent:
        parts = words.listed(*(words.label("filings.section", each) for each in filing.absent))
        yield words("filings.absent", parts=parts)


def _quoted(text: str, tone: Tone = "") -> Text:
    return Text(text, tone, is_outside=True)


def _excerpt(text: str, size: int = _EXCERPT_BYTES) -> str:
    """Cut by bytes, since a Japanese character says about as much as three English letters."""
    return shortened(text, len(text.encode()[:size].decode(errors="ignore")))


def _prose(passage: Passage) -> list[str]:
    lines = passage.text.splitlines()
    return [x for x in lines if not (is_heading(x) or is_row(x) or WITHHELD in x or _ITEM.match(x))]


def _opening(passages: Sequence[Passage], words: Wording) -> list[Block]:
    prose = [line for passage in passages for line in _prose(passage)]
    lines = prose or [passage.text for passage in passages]
    return [_quoted(_excerpt(words.joined(*lines[:10]), _BUSINESS_BYTES))]


def _risks(passages: Sequence[Passage], words: Wording) -> list[Block]:
    """The section's own headings, or else how each of its passages begins."""
    titles = [line for each in passages for line in _headings(each) if "【" not in line]
    if len(titles) < 3:
        titles = [sentences(line)[0] for each in passages for line in _prose(each)[:1]]
    titles = list(dict.fromkeys(titles))
    more = words("filings.more", count=len(titles) - _RISKS) if len(titles) > _RISKS else ""
    return [Bullets([_quoted(_excerpt(title)) for title in titles[:_RISKS]]), Text(more, "muted")]


def _headings(passage: Passage) -> list[str]:
    """The last heading above a passage's text, or the items of a summary of risks."""
    lines = passage.text.splitlines()
    if lines[0].startswith("Risk") and (items := [x[1:].strip() for x in lines if x[0] == "•"]):
        return items
    headings = [line for line in lines if is_heading(line) and WITHHELD not in line]
    run_in = [found[1] for line in lines if (found := _RUN_IN_HEADING.match(line))]
    return [line for line in run_in or headings[-1:] if not _ITEM.match(line)]


def _compared(
    comparison: Comparison,
    words: Wording,
    sections: Iterable[documents.Section],
    most: int,
    whole: documents.Section | None = None,
) -> Iterator[Block]:
    report, previous = comparison.report, comparison.previous
    yield (
        _source(report.filings[-1], words),
        Text(words("filings.changes.between"), "muted"),
        _source(previous.filings[-1], words),
    )
    for name in (each for each in comparison.sections if each in sections):
        changes = [each for each in comparison.changes if each.passage.section == name]
        section = words.label("filings.section", name)
        if not changes:
            yield (
                None if name == "going_concern" else words("filings.changes.same", section=section)
            )
            continue
        figures = {kind: sum(each.kind == kind for each in changes) for kind in _TONES}
        yield Text(words("filings.changes.counts", section=section, **figures), "strong")
        shown = changes if name == whole else changes[:most]
        yield Bullets([_change(each, words, is_whole=name == whole) for each in shown])
        if len(shown) < len(changes):
            code = report.first.code
            yield Text(words("filings.changes.whole", code=code, section=name), "muted")
    if lacking := [
        each for each in sections if each in {*report.first.absent, *previous.first.absent}
    ]:
        names = words.listed(*(words.label("filings.section", each) for each in lacking))
        yield Text(words("filings.changes.not_compared", sections=names), "muted")


def _change(change: Change, words: Wording, *, is_whole: bool) -> Line:
    def said(texts: Sequence[str], tone: Tone = "") -> Text:
        text = words.joined(*texts)
        return _quoted(text if is_whole else _excerpt(text), tone)

    label = "dropped" if change.kind == "reworded" and not change.new else change.kind
    heading = "" if change.kind == "reworded" else " ".join(_headings(change.passage)[:1])
    before = (words("filings.changes.before"), said(change.old, "muted"))
    return (
        Text(words(f"filings.changes.{label}"), _TONES[change.kind]),
        _quoted(heading, "strong") if heading and is_heading(heading) else "",
        said(change.new if change.new and change.kind != "removed" else change.old),
        *(before if label == "reworded" and change.old else ()),
        Text(change.passage.reference, "muted"),
    )


def _hit(hit: Hit, found: Found, words: Wording) -> list[Block]:
    """The sentence that matches best, in each of a few passages, risks first."""
    patterns = list(map(re.compile, found.query.patterns))

    def fit(sentence: str) -> tuple[int, bool]:
        return sum(bool(each.search(sentence)) for each in patterns), not is_heading(sentence)

    lines: list[Line] = []
    for passage in sorted(hit.passages, key=lambda each: each.section != "risks")[:_HITS]:
        best = max((x for line in passage.text.splitlines() for x in sentences(line)), key=fit)
        before = best[: match.start()] if (match := patterns[0].search(best)) else ""
        skipped = max(len(before.encode()) - _EXCERPT_BYTES // 2, 0)
        text = "…" * bool(skipped) + best.encode()[skipped:].decode(errors="ignore")
        section = words.label("filings.section", passage.section)
        lines.append((_quoted(_excerpt(text)), Text(f"{section}, {passage.reference}", "muted")))
    return [_source(hit.filing, words), Bullets(lines)]
