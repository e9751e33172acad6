"""A page in a terminal. Charts are left out, and no figure is ever broken or cut."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal

from rich.console import Console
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


@dataclass
class _Cells:
    """A column as it is printed, its heading first. Words wrap, and a list's names are cut."""

    source: Column
    texts: list[Styled]
    kind: Literal["figures", "words", "names"]
    width: int

    def lines(self, at: int, console: Console) -> list[Styled]:
        """One cell, in lines of exactly the column's width."""
        text = self.texts[at]
        is_wrapped = self.kind == "words" and text.cell_len > self.width
        lines = list(text.wrap(console, self.width, overflow="fold")) if is_wrapped else [text]
        for line in lines:
            if self.kind == "figures":
                line.pad_left(self.width - line.cell_len)
            else:
                line.truncate(self.width, overflow="ellipsis", pad=True)
        return lines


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
        text = self.styled(line)
        if not text:
            return
        text.stylize(style)
        # Japanese has no spaces to break at, and a pipe no width: such lines are left whole.
        is_whole = self.words.language == "ja" or not self.console.is_terminal
        for piece in [text] if is_whole else text.wrap(self.console, self.room):
            piece.rstrip()
            self.console.print(Styled(" " * self.indent) + piece, soft_wrap=True)

    def styled(self, line: Line) -> Styled:
        styles, parts = _STYLES | _MOVES[self.words.language], []
        for run in runs(line):
            parts.append(Styled(plain(run.text), styles.get(run.tone, "")))
            if run.aside:
                parts.append(Styled(f"({plain(str(run.aside))})", "dim"))
            if (address := run.link and run.link.web_address) and address != run.text:
                parts.append(Styled(plain(address), "dim"))
        return Styled(" ").join(parts)

    @property
    def room(self) -> int:
        return self.console.width - self.indent if self.console.is_terminal else _UNLIMITED

    def table(self, table: Table) -> None:
        """With as many optional columns as fit. A list that still does not fit goes into lines.

        Rich's own table takes a millisecond for each row, and a screen can have thousands.
        """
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
            self.console.print(Styled("\n").join(self.lines(columns, rows)), soft_wrap=True)
            if left := [column.heading for column in table.columns if column in left_out]:
                self.say(self.words("page.left_out", columns=self.words.listed(*left)), "dim")
        for remark in table.remarks(self.words):
            self.say(remark, "dim")

    def columns(self, table: Table, shown: Sequence[tuple[Row, list[Text]]]) -> Iterator[_Cells]:
        for at, column in enumerate(table.columns):
            cells = [row[at] for _, row in shown]
            # The asides of figures get a column of their own, so that the figures line up.
            is_split = column.format and any(cell.aside for cell in cells)
            texts = [self.styled(replace(x, aside="") if is_split else x) for x in cells]
            for (row, _), text in zip(shown, texts, strict=True) if at == 0 else ():
                text.pad_left(_INDENT * bool(row.group))
            texts.insert(0, Styled(plain(column.heading), "dim"))
            width = max(text.cell_len for text in texts)
            if column.format:
                yield _Cells(column, texts, "figures", width)
            elif table.is_list and at == table.name_at:
                most = max(_LEAST_NAME_WIDTH, self.room // 4)
                yield _Cells(column, texts, "names", min(width, most))
            else:
                yield _Cells(column, texts, "words", width)
            if is_split:
                asides = [Styled(), *(self.styled(cell.aside) for cell in cells)]
                for aside in asides:
                    aside.stylize_before("dim")
                yield _Cells(column, asides, "words", max(text.cell_len for text in asides))

    def lines(self, columns: list[_Cells], rows: list[Row | None]) -> Iterator[Styled]:
        """The first of `rows` stands for the headings, and is None if there are none."""
        margin, group = Styled(" " * self.indent), ""
        for at, row in enumerate(rows):
            if row is None:
                continue
            if row.group != group and (group := row.group):
                yield margin + Styled(plain(group), "italic")
            for parts in zip_longest(*(each.lines(at, self.console) for each in columns)):
                cells = (x or Styled(" " * c.width) for x, c in zip(parts, columns, strict=True))
                line = margin + Styled(" " * _GAP, "bold" * row.is_strong).join(cells)
                line.rstrip()
                yield line

    def as_lines(self, table: Table) -> None:
        for _, cells in table.shown(self.words, table.head):
            name = cells[table.name_at]
            pairs = zip(table.columns, cells, strict=True)
            said = (f"{column.heading} {cell}" for column, cell in pairs if cell is not name)
            self.say(replace(name, tone="strong"))
            replace(self, indent=self.indent + _INDENT).say(" · ".join(said))
