"""The stocks named in a broker's portfolio export, or in a plain list."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from meigara.errors import InputError
from meigara.sources.files.headers import header_key
from meigara.sources.files.limits import MEGABYTE
from meigara.sources.files.opening import UserFile, damaged
from meigara.sources.files.sheets import SEPARATORS, is_workbook, workbook_grids

MAX_BYTES = 5 * MEGABYTE
MAX_STOCKS = 10_000
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls")

_HEADERS = {
    "code": re.compile(r"(銘柄|証券)?(コード|ティッカー)+|(stock)?(code|ticker|symbol)+"),
    "name": re.compile(r"銘柄(名|名称)?|(会社|企業|ファンド)名|(company)?name|company|description"),
}
_TOTAL = re.compile(r"合計|総計|小計|^(\w+ )?Total$")
# Some brokers write the code and the name in one cell, in either order.
_CODE_BESIDE_NAME = re.compile(r"^(\d[0-9A-Z]{3,4})\s+(.+)|(.+?) ?\((\d[0-9A-Z]{3,4})\)$")
_CODES_IN_A_ROW = re.compile(r"\d[0-9A-Z]{3}(?:[\s、]+\d[0-9A-Z]{3})+")


@dataclass(frozen=True)
class Holding:
    """A stock as a row names it. A row of a plain list may give a name as its `code`."""

    code: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.code} {self.name}".strip()


def read_holdings(file: UserFile) -> list[Holding]:
    """Each stock once, in the file's order.

    An export is a run of small tables. Those headed by a code or a name are read, and those of
    totals are not. With no such header, each row's first cell names a stock, or each cell of a lone
    row.
    """
    rows = [[unicodedata.normalize("NFKC", cell).strip() for cell in row] for row in _rows(file)]
    rows = [row for row in rows if any(row) and not _is_comment(row)]
    read = _under_headers if any(map(_columns, rows)) else _listed_plainly
    holdings = list(dict.fromkeys(read(rows)))
    if not 0 < len(holdings) <= MAX_STOCKS:
        raise InputError(
            f"{file.path} names {len(holdings):,} stocks. Give from 1 to {MAX_STOCKS:,}, "
            "one a line or in a column headed code or 銘柄コード."
        )
    return holdings


def _rows(file: UserFile) -> list[list[str]]:
    content = file.content(MAX_BYTES)
    if is_workbook(content):
        grids = workbook_grids(file, content).values()
        return [list(row) for grid in grids for row in grid.fill_null("").rows()]
    text = file.text(content)
    try:
        readings = [
            list(csv.reader(io.StringIO(text, newline=""), delimiter=mark, skipinitialspace=True))
            for mark in SEPARATORS
        ]
    except csv.Error as error:
        raise damaged(file.path, "CSV", error) from None
    return max(readings, key=lambda rows: (any(map(_columns, rows)), sum(map(len, rows))))


def _is_comment(row: Sequence[str]) -> bool:
    """A column of row numbers may be headed # too."""
    return row[0].startswith(("#", "`")) and not (row[0] == "#" and _columns(row))


def _columns(row: Sequence[str]) -> dict[str, int]:
    """Where a header row has the code and the name. Empty for any other row."""
    keys = list(enumerate(map(header_key, row)))[::-1]
    return {part: at for at, key in keys for part, form in _HEADERS.items() if form.fullmatch(key)}


def _under_headers(rows: Iterable[list[str]]) -> Iterator[Holding]:
    columns: dict[str, int] = {}
    for row in rows:
        first, *rest = filter(None, row)
        if found := _columns(row):
            columns = found
        elif not _TOTAL.search(first):
            cells = dict(enumerate(row))
            code, name = (cells.get(columns.get(part, -1), "") for part in ("code", "name"))
            if code or name:
                yield _holding(code, name)
        elif not any(re.search(r"\d", cell) for cell in rest):
            # A table of totals follows, whose 51200 must not be taken for the code 5120.
            columns = {}


def _listed_plainly(rows: Sequence[list[str]]) -> Iterator[Holding]:
    cells = rows[0] if len(rows) == 1 else [next(filter(None, row)) for row in rows]
    for cell in filter(None, cells):
        if _CODES_IN_A_ROW.fullmatch(cell):
            yield from map(Holding, re.findall(r"\w+", cell))
        else:
            yield _holding(cell, "")


def _holding(code: str, name: str) -> Holding:
    if both := _CODE_BESIDE_NAME.match(code or name):
        return Holding(both[1] or both[4], both[2] or both[3])
    return Holding(code, name)
