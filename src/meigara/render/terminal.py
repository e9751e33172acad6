"""A page in a terminal. Charts are left out, and no figure is ever broken or cut."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text as Styled

from meigara.render.escaping import plain
from meigara.render.page import (
    Block,
    Bullets,
    Card,
    Column,
    Details,
    Grid,
    Line,
    Notice,
    Page,
    Row,
    Section,
    Table,
    Text,
    Tiles,
    present,
    runs,
)
from meigara.render.wording import Wording

_STYLES = {"strong": "bold", "muted": "dim", "good": "cyan", "warning": "yellow"}
_STYLES |= {"bad": "bold yellow"}
_MOVES = {"en": {"up": "green", "down": "red"}, "ja": {"up": "red", "down": "blue"}}
_INDENT, _GAP = 2, 2
_LEAST_NAME_WIDTH, _LEAST_WRAPPED_WIDTH = 20, 6
_UNLIMITED = 10_000


def print_page(console: Console, page: Page) -> None:
    """Print the whole page."""
    printer = _Printer(console, page.words)
    printer.say(Text(page.title, "strong"))
    printer.blocks(page.blocks)


# A line as pieces of text, each with its style. Rich's own text and table take ten times as long.
_Pieces = list[tuple[str, str]]


@dataclass
class _Cells:
    """A column as it is printed, its heading first. Words wrap, and a list's names are cut."""

    source: Column
    cells: list[_Pieces]
    kind: Literal["figures", "words", "names"]
    width: int = _UNLIMITED

    def __post_init__(self) -> None:
        self.width = min(self.width, max(map(_width, self.cells)))

    def lines(self, at: int, console: Console) -> list[_Pieces]:
        """One cell, in lines of exactly the column's width."""
        cell = self.cells[at]
        if (spare := self.width - _width(cell)) >= 0:
            padding = (" " * spare, "")
            return [[padding, *cell] if self.kind == "figures" else [*cell, padding]]
        text = Styled.assemble(*cell)
        lines = text.wrap(console, self.width, overflow="fold") if self.kind == "words" else [text]
        for line in lines:
            line.truncate(self.width, overflow="ellipsis", pad=True)
        return [
            [(x.text, str(x.style) if x.style else "") for x in line.render(console)]
            for line in lines
        ]


def _also(style: str, pieces: _Pieces) -> _Pieces:
    return [(text, f"{style} {own}") for text, own in pieces]


def _width(pieces: _Pieces) -> int:
    return sum(cell_len(text) for text, _ in pieces)


@dataclass(frozen=True)
class _Printer:
    console: Console
    words: Wording
    indent: int = 0

    def blocks(self, blocks: Iterable[Block]) -> None:
        inner = replace(self, indent=self.indent + _INDENT)
        for block in present(blocks):
            is_boxed = isinstance(block, Section | Card) and not self.indent
            if is_boxed or (isinstance(block, Table) and (block.title or not self.indent)):
                self.console.print()
            match block:
                case Section():
                    self.say(Text(block.title, "strong"))
                    inner.blocks(block.blocks)
                case Card():
                    title = (replace(run, tone=run.tone or "strong") for run in runs(block.title))
                    self.say((*title, *runs(block.figure)))
                    inner.blocks(block.blocks)
                case Grid() | Details():
                    self.blocks(block.blocks)
                case Notice(text, is_warning):
                    self.say(("!" * is_warning, *runs(text)), "yellow" * is_warning)
                case Bullets(items):
                    for item in items:
                        self.say(item)
                case Tiles(figures):
                    self.say(" · ".join(f"{name} {figure}" for name, figure in figures.items()))
                case Table():
                    self.table(block)
                case str() | Text() | tuple():
                    self.say(block)

    def say(self, line: Line, style: str = "") -> None:
        text = Styled.assemble(*self.pieces(line))
        if not text:
            return
        text.stylize(style)
        # Japanese has no spaces to break at, and a pipe no width: such lines are left whole.
        is_whole = self.words.language == "ja" or not self.console.is_terminal
        for piece in [text] if is_whole else text.wrap(self.console, self.room):
            piece.rstrip()
            self.console.print(Styled(" " * self.indent) + piece, soft_wrap=True)

    def pieces(self, line: Line) -> _Pieces:
        moves, pieces = _MOVES[self.words.language], []
        for run in runs(line):
            pieces += [
                (" ", ""),
                (plain(run.text), moves.get(run.tone) or _STYLES.get(run.tone, "")),
            ]
            if run.aside:
                pieces += [(" ", ""), (f"({plain(str(run.aside))})", "dim")]
            if (address := run.link and run.link.web_address) and address != run.text:
                pieces += [(" ", ""), (plain(address), "dim")]
        return pieces[1:]

    @property
    def room(self) -> int:
        return self.console.width - self.indent if self.console.is_terminal else _UNLIMITED

    def table(self, table: Table) -> None:
        """With as many optional columns as fit. A list that still does not fit goes into lines."""
        self.say(Text(table.title, "strong"))
        shown = list(table.shown(self.words, table.head))
        columns = list(self.columns(table, shown))

        def excess() -> int:
            return sum(each.width + _GAP for each in columns) - _GAP - self.room

        spare = sorted((x for x in table.columns if x.optional), key=lambda x: x.optional)
        left_out = []
        while excess() > 0 and spare:
            left_out.append(spare.pop())
            columns = [each for each in columns if each.source not in left_out]
        if excess() > 0 and table.is_list:
            self.as_lines(table)
        else:
            wrapping = [each for each in columns if each.kind == "words"]
            for _ in range(excess() if wrapping else 0):
                widest = max(wrapping, key=lambda each: each.width)
                widest.width -= widest.width > _LEAST_WRAPPED_WIDTH
            rows = [Row(()) if table.has_headings else None, *(row for row, _ in shown)]
            self.write(self.lines(columns, rows))
            if left := [column.heading for column in table.columns if column in left_out]:
                self.say(self.words("page.left_out", columns=self.words.listed(*left)), "dim")
        for remark in table.remarks(self.words):
            self.say(remark, "dim")

    def columns(self, table: Table, shown: Sequence[tuple[Row, list[Text]]]) -> Iterator[_Cells]:
        for at, column in enumerate(table.columns):
            texts = [row[at] for _, row in shown]
            # The asides of figures get a column of their own, so that the figures line up.
            is_split = column.format and any(text.aside for text in texts)
            cells = [self.pieces(replace(x, aside="") if is_split else x) for x in texts]
            for (row, _), cell in zip(shown, cells, strict=True):
                if at == 0 and row.group:
                    cell.insert(0, (" " * _INDENT, ""))
            cells.insert(0, [(plain(column.heading), "dim")])
            if table.is_list and at == table.name_at and not column.format:
                yield _Cells(column, cells, "names", max(_LEAST_NAME_WIDTH, self.room // 4))
            else:
                yield _Cells(column, cells, "figures" if column.format else "words")
            if is_split:
                asides = [_also("dim", self.pieces(text.aside)) for text in texts]
                yield _Cells(column, [[], *asides], "words")

    def lines(self, columns: list[_Cells], rows: list[Row | None]) -> Iterator[_Pieces]:
        """The first of `rows` stands for the headings, and is None if there are none."""
        group, gap = "", (" " * _GAP, "")
        for at, row in enumerate(rows):
            if row is None:
                continue
            if row.group != group and (group := row.group):
                yield [(plain(group), "italic")]
            for cells in zip_longest(*(each.lines(at, self.console) for each in columns)):
                line = []
                for cell, column in zip(cells, columns, strict=True):
                    line += [*(cell or [(" " * column.width, "")]), gap]
                yield _also("bold", line) if row.is_strong else line

    def write(self, lines: Iterable[_Pieces]) -> None:
        segments = []
        for line in lines:
            while line and not line[-1][0].strip():
                line.pop()
            segments.append(Segment(" " * self.indent))
            for at, (text, style) in enumerate(line, 1):
                shown = text.rstrip() if at == len(line) else text
                segments.append(Segment(shown, Style.parse(style) if style else None))
            segments.append(Segment.line())
        self.console.print(Segments(segments), soft_wrap=True)

    def as_lines(self, table: Table) -> None:
        for _, cells in table.shown(self.words, table.head):
            name = cells[table.name_at]
            pairs = zip(table.columns, cells, strict=True)
            said = (f"{column.heading} {cell}" for column, cell in pairs if cell is not name)
            self.say(replace(name, tone="strong"))
            replace(self, indent=self.indent + _INDENT).say(" · ".join(said))
