"""A page as Markdown. Charts are left out, and only outside addresses are linked."""

from collections.abc import Iterable, Iterator
from urllib.parse import quote

from meigara.render.escaping import for_markdown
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
    as_text,
    present,
    runs,
)
from meigara.render.wording import Wording


def as_markdown(page: Page) -> str:
    """The whole page."""
    parts = [_heading(page.title, 1), *_blocks(page.blocks, 2, page.words)]
    return "\n\n".join(parts) + "\n"


def _blocks(blocks: Iterable[Block], level: int, words: Wording) -> Iterator[str]:
    for block in present(blocks):
        match block:
            case Section():
                yield _heading(block.title, level)
                yield from _blocks(block.blocks, level + 1, words)
            case Card():
                figure = as_text(block.figure)
                yield _heading((*runs(block.title), figure and f"· {figure}"), level)
                yield from _blocks(block.blocks, level + 1, words)
            case Grid() | Details():
                yield from _blocks(block.blocks, level, words)
            case Notice(text, is_warning):
                yield f"> {'⚠ ' * is_warning}{_line(text)}"
            case Bullets(items):
                yield "\n".join(f"- {_line(item)}" for item in items if runs(item))
            case Tiles(figures):
                yield "\n".join(f"- {_line((f'{name}:', x))}" for name, x in figures.items())
            case Table():
                yield from [_heading(block.title, level)] if block.title else []
                yield "\n".join(_table(block, words))
                yield from map(_line, block.remarks(words))
            case str() | Text() | tuple():
                yield _line(block)


def _heading(line: Line, level: int) -> str:
    return f"{'#' * min(level, 6)} {_line(line)}"


def _line(line: Line, *, inline: bool = False) -> str:
    def written(run: Text, is_inline: bool) -> str:
        text = for_markdown(run.text, inline=is_inline)
        if address := run.link and run.link.web_address:
            text = f"[{text}]({quote(address, safe=':/?&=%#+,;@')})"
        return f"{text} ({_line(run.aside, inline=True)})" if run.aside else text

    return " ".join(written(run, inline or at > 0) for at, run in enumerate(runs(line)))


def _table(table: Table, words: Wording) -> Iterator[str]:
    def line(cells: Iterable[Line]) -> str:
        return f"| {' | '.join(_line(cell, inline=True) for cell in cells)} |"

    yield line(column.heading for column in table.columns)
    yield "|" + "".join("--:|" if column.format else "---|" for column in table.columns)
    group = ""
    for row, cells in table.shown(words, table.head):
        if row.group != group and (group := row.group):
            yield f"| **{_line(group, inline=True)}** |" + " |" * (len(cells) - 1)
        yield line(cells)
