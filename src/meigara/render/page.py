"""A view as data. It is built once, and `html`, `markdown`, `terminal` and `data` lay it out.

Nothing here is markup: every string is plain text, which each format escapes as it writes it.
Among blocks, `None` and empty strings are skipped, so an optional block needs no `if` around it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import date
from typing import Any, Literal, NamedTuple, Self

from meigara.render.numbers import MINUS
from meigara.render.wording import Wording

# `up` and `down` are for a figure that rose or fell, and their colours follow the language.
# A verdict is `good`, `warning`, `bad` or `label` (neutral), and is drawn as a badge.
Tone = Literal["", "strong", "muted", "up", "down", "good", "warning", "bad", "label"]
_SIGNS: dict[str, Tone] = {"+": "up", "↑": "up", MINUS: "down", "↓": "down"}
_SIGNED_FORMATS = ("change", "move", "step", "+")


class Link(NamedTuple):
    """A dashboard page with its query, or an outside address. A format decides what it can link."""

    page: str
    query: Mapping[str, object]

    @classmethod
    def stock(cls, market: str, code: str) -> Self:
        return cls("stock", {"market": market, "code": code})

    @classmethod
    def url(cls, address: str) -> Self:
        return cls("url", {"url": address})

    @property
    def web_address(self) -> str | None:
        """The outside address, if it is a web page's. Any other scheme is never linked."""
        address = str(self.query["url"]) if self.page == "url" else ""
        return address if address.lower().startswith(("http://", "https://")) else None


@dataclass(slots=True)
class Text:
    """A paragraph, a part of one, or a cell.

    Attributes
    ----------
    value
        The figure behind the text, for sorting, CSV and JSON.
    aside
        A smaller remark that goes with it.
    interval
        The ends of `value`'s interval, for a column with a `bar`.
    is_outside
        A model, a filing or the web wrote it. Agents are told not to obey it.
    """

    text: str
    tone: Tone = ""
    _: KW_ONLY
    value: float | date | str | None = None
    aside: "str | Text" = ""
    link: Link | None = None
    interval: tuple[float, float] | None = None
    is_outside: bool = False

    def __str__(self) -> str:
        return f"{self.text} ({self.aside})" if self.aside else self.text


def signed(text: str, **more: Any) -> Text:
    """A change, coloured by the sign that it is printed with."""
    return Text(text, _SIGNS.get(text[:1], ""), **more)


# A tuple is several runs of text on one line, with spaces between them.
Line = str | Text | tuple[str | Text, ...]
Cell = Text | str | float | date | None


def runs(line: Line) -> list[Text]:
    """The parts of a line that are not empty."""
    parts = line if isinstance(line, tuple) else (line,)
    return [Text(part) if isinstance(part, str) else part for part in parts if str(part)]


def as_text(line: Line) -> str:
    """A line without its tones and links."""
    return " ".join(map(str, runs(line)))


@dataclass(frozen=True)
class Notice:
    """Something to know before trusting the rest."""

    text: Line
    is_warning: bool = True


@dataclass(frozen=True)
class Bullets:
    """A list. HTML folds away the items after the first `shown`."""

    items: Sequence[Line]
    shown: int | None = None


@dataclass(frozen=True)
class Tiles:
    """Key figures, by their labels."""

    figures: Mapping[str, str | Text]


@dataclass(frozen=True)
class Column:
    """A table's column. `key` names it in CSV and JSON.

    Attributes
    ----------
    format
        A method of `Numbers` ("money", "change") or a format of Python's ("+.3f"), for cells that
        are plain values. "figure" suits any number, or `Text`. Without one it holds words.
    optional
        Above 0, a narrow terminal may leave it out, the highest first, and says so.
    bar
        HTML draws each value from 0 on a shared scale, which reaches at least this far.
    link, order
        Where the heading leads, and whether the rows are sorted by this column.
    starts_low
        Sorting by it starts with the smallest.
    """

    key: str
    heading: str
    format: str = ""
    _: KW_ONLY
    optional: int = 0
    bar: float | None = None
    link: Link | None = None
    order: Literal["", "ascending", "descending"] = ""
    starts_low: bool = False

    def text(self, cell: Cell, words: Wording) -> Text:
        """A cell as it is shown. Signed formats are coloured as a rise or a fall."""
        if isinstance(cell, Text):
            return cell
        if isinstance(cell, str):
            return Text(cell)
        text = words.figure(cell, self.format)
        is_signed = self.format.startswith(_SIGNED_FORMATS)
        return signed(text, value=cell) if is_signed else Text(text, value=cell)


@dataclass(slots=True)
class Row:
    """Cells with more to them. A plain sequence of cells is a row too.

    `group` is the heading that it stands under. In a table that can be browsed, `tags` are the
    filters that keep it, `category` is its choice in the menu, and `names` also find it.
    """

    cells: Sequence[Cell]
    _: KW_ONLY
    group: str = ""
    is_strong: bool = False
    tags: Sequence[str] = ()
    category: str = ""
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Browsing:
    """Search, sorting and filters in the browser. `filters` has a label for each tag."""

    filters: Mapping[str, str] = field(default_factory=dict)
    all_categories: str = ""


@dataclass(frozen=True)
class Table:
    """Rows of cells. The first column of words names each row. With no rows, nothing is shown.

    Formats that cannot browse give the first `head` rows, and count the rest. Where it does not
    fit, a table that `is_list` gives each row a few lines, and any other scrolls sideways.
    """

    columns: Sequence[Column]
    rows: Sequence[Row | Sequence[Cell]]
    title: str = ""
    note: str = ""
    _: KW_ONLY
    head: int | None = None
    is_list: bool = False
    browsing: Browsing | None = None

    @property
    def name_at(self) -> int:
        return next((at for at, column in enumerate(self.columns) if not column.format), 0)

    @property
    def has_headings(self) -> bool:
        return any(column.heading for column in self.columns)

    def shown(self, words: Wording, most: int | None = None) -> Iterator[tuple[Row, list[Text]]]:
        """The first `most` rows, each with its cells as they are shown."""
        for each in self.rows[:most]:
            row = each if isinstance(each, Row) else Row(each)
            cells = zip(self.columns, row.cells, strict=True)
            yield row, [column.text(cell, words) for column, cell in cells]

    def remarks(self, words: Wording) -> list[str]:
        """What follows the `head` rows: how many more there are, and the note."""
        left = len(self.rows) - len(self.rows[: self.head])
        return list(filter(None, [words("page.more_rows", count=left) if left else "", self.note]))


@dataclass(frozen=True)
class Series:
    """Points `(x, y)`, or for candles `(x, open, high, low, close)`. A `y` of None is a gap.

    Every `x` of a chart is a date, or a number, or a label.
    """

    label: str
    points: Sequence[tuple[Any, ...]]
    kind: Literal["line", "bars", "points", "candles"] = "line"


class Mark(NamedTuple):
    """An event on a chart's horizontal axis."""

    x: Any
    label: str
    link: Link | None = None


@dataclass(frozen=True)
class Chart:
    """Series on one scale, whose `format` is as a column's. One that `is_small` has no axes.

    Only HTML draws it, so a figure that matters belongs in a sentence or a table as well.
    `band` names two series that the dashboard shades between, and ranks are drawn `is_reversed`.
    """

    title: str
    series: Sequence[Series]
    format: str = "figure"
    marks: Sequence[Mark] = ()
    _: KW_ONLY
    is_small: bool = False
    is_reversed: bool = False
    band: Sequence[str] = ()

    @property
    def is_empty(self) -> bool:
        """A line needs two points."""
        return not any(
            sum(point[-1] is not None for point in each.points) > (each.kind == "line")
            for each in self.series
        )


@dataclass(frozen=True)
class Card:
    """A box about one thing, with its key `figure` beside the title.

    In a saved page, links equal to `anchor` lead here.
    """

    title: Line
    blocks: Sequence["Block"]
    figure: Line = ""
    anchor: Link | None = None


@dataclass(frozen=True)
class Grid:
    """Blocks side by side where there is room. HTML folds away those after the first `shown`."""

    blocks: Sequence["Block"]
    shown: int | None = None


@dataclass(frozen=True)
class Details:
    """Blocks that HTML folds under a summary."""

    summary: Line
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Section:
    """A heading over blocks. With nothing in it, it is not shown.

    `key` is its address in HTML and its name for programs, and may be empty inside a card.
    With a `nav` label, it is in the menu.
    """

    key: str
    title: str
    blocks: Sequence["Block"]
    nav: str = ""


Block = Line | Notice | Bullets | Tiles | Table | Chart | Card | Grid | Details | Section | None


@dataclass(frozen=True)
class Page:
    """A view in one language.

    `data` gives what programs get in place of the blocks: a frame for CSV and JSON, or anything
    else for JSON alone. `headings` then translates the frame's columns for a spreadsheet.
    """

    title: str
    words: Wording
    blocks: Sequence[Block]
    _: KW_ONLY
    data: Callable[[], object] | None = None
    headings: Mapping[str, str] = field(default_factory=dict)


def present(blocks: Iterable[Block]) -> list[Block]:
    """The blocks that have something to show."""
    return list(filter(_has_content, blocks))


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    """Every block, with those inside it."""
    for block in blocks:
        yield block
        if isinstance(block, Section | Card | Grid | Details):
            yield from walk(block.blocks)


def _has_content(block: Block) -> bool:
    match block:
        case Section() | Grid() | Details():
            return any(map(_has_content, block.blocks))
        case Bullets():
            return any(map(_has_content, block.items))
        case Notice():
            return _has_content(block.text)
        case Table():
            return bool(block.rows)
        case Chart():
            return not block.is_empty
        case str() | Text() | tuple():
            return bool(as_text(block))
    return block is not None
