"""Rows of a sheet that are no data: units, notes, totals, and what sites put between bars."""

import re
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from meigara.market.fields import FIELDS
from meigara.market.tables import PRICES, SourceTable
from meigara.sources.files.findings import FilesRead
from meigara.sources.files.headers import columns_at, read_unit, unit_of
from meigara.sources.files.sheets import ROW, Sheet, shown

_FIGURES = {
    name for name, field in FIELDS.items() if field.unit in ("money", "per_share", "shares")
}
_SUMS = ["合計", "総計", "小計", "計", "Total", "Totals", "Grand Total", "Sum"]
_EVENT = r"(?i)分割|併合|配当|権利落|休場|売買停止|split|dividend|capital gain"
_TIME_ALONE = r"(?i)^\d\d?:\d\d(?::\d\d)?(?:\s*[a-z]{2,3}){0,2}$"


def with_unit_row(sheet: Sheet) -> Sheet:
    """Move a row of units that stands under the header into the headers.

    A row is one if it has no digits under known headers, and a unit for each figure that it fills.
    """
    top = [str(cell or "") for row in sheet.cells.head(1).drop(ROW).rows() for cell in row]
    cells = {at: column for at, column in columns_at(sheet.headers).items() if top and top[at]}
    units = {at: read_unit(top[at]) for at, column in cells.items() if column in _FIGURES}
    if not units or None in units.values() or any(re.search("[1-9]", top[at]) for at in cells):
        return sheet
    headers = list(sheet.headers)
    for at, unit in units.items():
        if unit_of(headers[at]) not in (None, unit):
            problem = f"{shown(top[at])} is not the header's unit. Correct one of them."
            raise sheet.error(sheet.cells[ROW][0], at, problem)
        headers[at] += "" if unit_of(headers[at]) else f"({top[at]})"
    return replace(sheet, headers=headers, cells=sheet.cells[1:])


def without_remarks(sheet: Sheet, table: SourceTable, findings: FilesRead) -> Sheet:
    """Move footnotes, totals, dashes, and the headers of files joined end to end, to the margin."""
    first = pl.coalesce(pl.lit(None, pl.String), pl.col(pl.String))
    is_alone = pl.sum_horizontal(pl.exclude(ROW).is_not_null()) == 1
    is_prose = first.str.contains(r"^[#※*`]|[\p{Han}\p{Hiragana}]{2}|\pL{2}[\s:]")
    texts = [name for name, kind in sheet.cells.schema.items() if kind == pl.String]
    is_header = pl.all_horizontal(
        len(texts) == len(sheet.headers),
        *(pl.col(name).fill_null("") == sheet.headers[int(name)] for name in texts[1:]),
    )
    is_rule = pl.all_horizontal(
        len(texts) == len(sheet.headers),
        *(pl.col(name).str.contains("^[-=]+$").fill_null(True) for name in texts),
    )
    is_remark = (is_alone & is_prose) | is_rule | first.is_in(_SUMS) | is_header
    cells = findings.without(table, sheet.cells, "remark", is_remark)
    remarks = sheet.cells.filter(is_remark).select(first.fill_null("")).rows()
    return replace(sheet, cells=cells, margin=[*sheet.margin, *remarks])


def only_bars(sheet: Sheet, positions: Mapping[str, int], findings: FilesRead) -> Sheet:
    """Leave out a site's remarks on splits and dividends, and a live quote in the first row."""

    def says(column: str, pattern: str) -> pl.Expr:
        name = str(positions[column])
        is_text = sheet.cells.schema[name] == pl.String
        return pl.col(name).str.contains(pattern).fill_null(False) if is_text else pl.lit(False)

    is_event = says("open", _EVENT) | says("close", _EVENT)
    cells = findings.without(PRICES, sheet.cells, "event_remark", is_event)
    is_live = says("date", _TIME_ALONE) & (pl.row_index() == 0)
    return replace(sheet, cells=findings.without(PRICES, cells, "live_quote", is_live))
