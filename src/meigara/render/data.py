"""A page for programs: CSV, JSON, and an outline for agents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from pydantic_core import to_json

from meigara.errors import InputError
from meigara.render import rows
from meigara.render.numbers import MISSING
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
    walk,
)
from meigara.render.wording import Wording

_CSV_DECIMALS = 4


def as_frame(pages: Sequence[Page]) -> pl.DataFrame:
    """The rows of pages of one kind, such as each market's: their `data`, or their first table."""
    return pl.concat(map(_frame, pages), how="diagonal_relaxed")


def as_csv(*pages: Page) -> bytes:
    """In UTF-8 with a byte order mark, without which Japanese Excel reads it as Shift-JIS."""
    frame = as_frame(pages).with_columns(pl.col(pl.Float64).round(_CSV_DECIMALS))
    text = "".join(rows.csv_text([frame.rename(dict(pages[0].headings), strict=False)]))
    return text.replace("\n", "\r\n").encode("utf-8-sig")


def as_json(page: Page, *others: Page, is_array: bool = False) -> str:
    """The page's `data`, or else its outline. Frames are joined into one array of objects.

    Other data is an array with an item for each page, if there are several or `is_array`.
    """
    values = [each.data() if each.data else as_outline(each) for each in (page, *others)]
    if frames := [value for value in values if isinstance(value, pl.DataFrame)]:
        return rows.as_json(pl.concat(frames, how="diagonal_relaxed"))
    whole = values if others or is_array else values[0]
    return to_json(whole, indent=2, ensure_ascii=True, inf_nan_mode="null").decode()


def as_outline(page: Page, outside: str | None = None) -> dict[str, Any]:
    """The page's sentences and tables as plain values, with each section under its key.

    Text that `is_outside` becomes `{outside: text}`, where that key is given.
    """
    return {"title": page.title, **_Outliner(page.words, outside).parts(page.blocks)}


def _frame(page: Page) -> pl.DataFrame:
    if page.data and isinstance(frame := page.data(), pl.DataFrame):
        return frame
    table = next((block for block in walk(page.blocks) if isinstance(block, Table)), None)
    if table is None:
        raise InputError("This page has no table to write as CSV.")
    values = [list(map(_value, cells)) for _, cells in table.shown(page.words)]
    keys = [column.key for column in table.columns]
    return pl.DataFrame(values, keys, orient="row", infer_schema_length=None)


def _value(cell: Text) -> object:
    return cell.value if cell.value is not None or cell.text in ("", MISSING) else cell.text


@dataclass(frozen=True)
class _Outliner:
    words: Wording
    outside: str | None

    def parts(self, blocks: Sequence[Block]) -> dict[str, Any]:
        sections = [each for each in present(blocks) if isinstance(each, Section) and each.key]
        content = list(self.items(block for block in blocks if block not in sections))
        named = {each.key: {"title": each.title, **self.parts(each.blocks)} for each in sections}
        return ({"content": content} if content else {}) | named

    def items(self, blocks: Iterable[Block]) -> Iterator[object]:
        for block in present(blocks):
            match block:
                case Section() | Card():
                    figure = runs(block.figure) if isinstance(block, Card) else []
                    title = self.line((*runs(block.title), *figure))
                    yield {"title": title, **self.parts(block.blocks)}
                case Grid() | Details():
                    yield from self.items(block.blocks)
                case Bullets(lines):
                    yield from self.items(lines)
                case Notice(text, is_warning):
                    yield {"warning": self.line(text)} if is_warning else self.line(text)
                case Tiles(figures):
                    yield {name: self.line(figure) for name, figure in figures.items()}
                case Table():
                    yield self.table(block)
                case str() | Text() | tuple():
                    yield self.line(block)

    def line(self, line: Line) -> object:
        parts = runs(line)
        addresses = (run.link.web_address or "" for run in parts if run.link)
        text = as_text((*parts, *addresses))
        asides = [run.aside for run in parts if isinstance(run.aside, Text)]
        is_outside = any(run.is_outside for run in (*parts, *asides))
        return {self.outside: text} if self.outside and is_outside else text

    def table(self, table: Table) -> dict[str, object]:
        """Agents get cells as a reader does, with their units. JSON has the plain values."""
        cell_of = self.line if self.outside else _value
        records = [
            ({"group": row.group} if row.group else {})
            | {column.key: cell_of(cell) for column, cell in zip(table.columns, cells, strict=True)}
            for row, cells in table.shown(self.words, table.head if self.outside else None)
        ]
        about = {"title": table.title, "note": table.note, "count": len(table.rows)}
        return {name: said for name, said in about.items() if said} | {"rows": records}
