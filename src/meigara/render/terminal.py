"""A page in a terminal. Charts are left out, and no figure is ever broken or cut."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from rich import table as rich_table
from rich.console import Console
from rich.padding import Padding
from rich.text import Text as Styled

from meigara.render.escaping import plain
from meigara.render.page import (
    Block,
    Bullets,
    Card,
    Details,
    Grid,
    Line,
    Notice,
    Page,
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
_INDENT = 2
_LEAST_NAME_WIDTH = 20
_UNLIMITED = 10_000


def print_page(console: Console, page: Page) -> None:
    """Print the whole page."""
    printer = _Printer(console, page.words)
    printer.say(Text(page.title, "strong"))
    printer.blocks(page.blocks)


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
        """With as many optional columns as fit. A list that still does not fit goes into lines."""
        self.say(Text(table.title, "strong"))
        columns = table.columns
        kept = list(range(len(columns)))
        spare = sorted(
            (at for at in kept if columns[at].optional), key=lambda at: columns[at].optional
        )
        while (width := self.width(grid := self.grid(table, kept))) > self.room and spare:
            kept.remove(spare.pop())
        if width > self.room and table.is_list:
            self.as_lines(table)
        else:
            grid.width = min(width, self.room)
            padded = Padding(grid, (0, 0, 0, self.indent), expand=False)
            options = self.console.options.update_width(grid.width + self.indent)
            for segments in self.console.render_lines(padded, options, pad=False):
                line = Styled.assemble(*((each.text, each.style or "") for each in segments))
                line.rstrip()
                self.console.print(line, soft_wrap=True)
            if left := [column.heading for at, column in enumerate(columns) if at not in kept]:
                self.say(self.words("page.left_out", columns=self.words.listed(*left)), "dim")
        for remark in table.remarks(self.words):
            self.say(remark, "dim")

    def width(self, grid: rich_table.Table) -> int:
        roomy = self.console.options.update_width(_UNLIMITED)
        return self.console.measure(grid, options=roomy).maximum

    def grid(self, table: Table, kept: Sequence[int]) -> rich_table.Table:
        grid = rich_table.Table(box=None, padding=(0, 0, 0, 2), pad_edge=False, header_style="dim")
        shown = list(table.shown(self.words, table.head))
        # The asides of figures get a column of their own, so that the figures line up.
        split = {
            at for at in kept if table.columns[at].format and any(row[at].aside for _, row in shown)
        }
        grid.show_header = table.has_headings
        for at in kept:
            heading = Styled(plain(table.columns[at].heading))
            if table.columns[at].format:
                grid.add_column(heading, justify="right", no_wrap=True)
            elif table.is_list and at == table.name_at:
                most = max(_LEAST_NAME_WIDTH, self.room // 4)
                grid.add_column(heading, no_wrap=True, max_width=most)
            else:
                grid.add_column(heading, overflow="fold")
            if at in split:
                grid.add_column(style="dim", overflow="fold")
        group = ""
        for row, cells in shown:
            if row.group != group and (group := row.group):
                grid.add_row(Styled(plain(group), "italic"))
            texts: list[Styled] = []
            for at in kept:
                cell = cells[at]
                parts = (replace(cell, aside=""), cell.aside) if at in split else (cell,)
                texts += map(self.styled, parts)
            texts[0].pad_left(_INDENT * bool(row.group))
            grid.add_row(*texts, style="bold" if row.is_strong else None)
        return grid

    def as_lines(self, table: Table) -> None:
        for _, cells in table.shown(self.words, table.head):
            name = cells[table.name_at]
            pairs = zip(table.columns, cells, strict=True)
            said = (f"{column.heading} {cell}" for column, cell in pairs if cell is not name)
            self.say(replace(name, tone="strong"))
            replace(self, indent=self.indent + _INDENT).say(" · ".join(said))
