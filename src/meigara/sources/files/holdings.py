"""The stocks named in a broker's portfolio export, or in a plain list."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from meigara.errors import InputError
from meigara.sources.files.headers import header_key
from meigara.sources.files.opening import MEGABYTE, UserFile, damaged
from meigara.sources.files.sheets import SEPARATORS, is_workbook, workbook_grids

MAX_BYTES = 5 * MEGABYTE
MAX_STOCKS = 10_000

_CODE_HEADER = re.compile(r"(銘柄|証券)?(コード|ティッカー)+|(stock)?(code|ticker|symbol)+")
_NAME_HEADER = re.compile(r"銘柄(名|名称)?|会社名|企業名|(company)?name|company|description")
_FUND_HEADER = "ファンド名"
# Some brokers write the code and the name in one cell, in either order.
_CODE_BESIDE_NAME = re.compile(r"^(\d[0-9A-Z]{3,4})\s+(.+)|(.+?)[\s(]+(\d[0-9A-Z]{3,4})\)?$")


@dataclass(frozen=True)
class Holding:
    """A stock as a row names it. A row of a plain list may give a name as its `code`."""

    code: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.code} {self.name}".strip()


def read_holdings(file: UserFile) -> list[Holding]:
    """Each stock once, in the file's order.

    An export is a run of small tables. Those headed by a code or a name are read, each up to the
    next title; funds and totals are not. With no such header, a row's first cell names a stock.
    """
    rows = [[unicodedata.normalize("NFKC", cell).strip() for cell in row] for row in _rows(file)]
    rows = [row for row in rows if any(row) and not row[0].startswith("#")]
    if any(map(_columns, rows)):
        holdings = list(dict.fromkeys(_under_headers(rows)))
    else:
        holdings = list(dict.fromkeys(_holding(next(filter(None, row)), "") for row in rows))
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


def _columns(row: Sequence[str]) -> dict[str, int]:
    """Where a header row has the code and the name. Empty for any other row."""
    keys = list(enumerate(map(header_key, row)))[::-1]
    return (
        {"code": at for at, key in keys if _CODE_HEADER.fullmatch(key)}
        | {"name": at for at, key in keys if _NAME_HEADER.fullmatch(key)}
        | {"fund": at for at, key in keys if key == _FUND_HEADER}
    )


def _under_headers(rows: Iterable[list[str]]) -> Iterator[Holding]:
    columns: dict[str, int] = {}
    is_wide = False
    for row in rows:
        filled = [cell for cell in row if cell]
        if found := _columns(row):
            columns, is_wide = found, len(filled) > 3
        elif is_wide and len(filled) == 1 and not filled[0].isascii():
            columns = {}
        else:
            cells = dict(enumerate(row))
            code, name = (cells.get(columns.get(part, -1), "") for part in ("code", "name"))
            if code or name:
                yield _holding(code, name)


def _holding(code: str, name: str) -> Holding:
    if both := _CODE_BESIDE_NAME.match(code or name):
        return Holding(both[1] or both[4], both[2] or both[3])
    return Holding(code, name)
