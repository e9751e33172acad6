"""The stocks named in a broker's portfolio export, or in a plain list."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from meigara.errors import InputError
from meigara.portfolio.broker_tables import Line, columns_of, tables_in
from meigara.sources.files.limits import MEGABYTE
from meigara.sources.files.opening import UserFile, damaged
from meigara.sources.files.sheets import SEPARATORS, is_workbook, workbook_grids

MAX_BYTES = 5 * MEGABYTE
MAX_STOCKS = 10_000
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls")

# Some brokers write the code and the name in one cell, in either order.
_CODE_BESIDE_NAME = re.compile(r"^(\d[0-9A-Z]{3,4})\s+(.+)|(.+?) ?\((\d[0-9A-Z]{3,4})\)$")
_CODES_IN_A_ROW = re.compile(r"\d[0-9A-Z]{3}(?:[\s、]+\d[0-9A-Z]{3})+")
_TICKER = re.compile(r"[-./:0-9A-Z ]+")
_AT_EXCHANGE = re.compile(r"[0-9A-Z_]+:\S+")
_SECTION_TITLE = "###"

_CASH_CODE = re.compile(r"(?i)cash|usd|jpy")
_CASH_NAME = re.compile(
    r"(?i)^$|\b(?:cash|dollars?|yen|usd|jpy|money market)\b|現金|預り金|ドル|円"
)
_NONE_HELD = re.compile(r"[-+]?0+(?:[.,]0*)?(?:[eE][-+]?\d+)?")
# What a cell of each column says of a row that is no stock of Tokyo or the US.
_NO_STOCK = {
    "kind": re.compile(
        r"(?i)\b(?:cash|forex|options?|futures?|bonds?|warrants?|crypto\w*|mutual funds?)\b"
        r"|投資信託|債券|預り金|現金|MMF|中国株|香港株|韓国株|アセアン株"
    ),
    "currency": re.compile(r"^(?!USD|JPY)[A-Z]{3}$|香港ドル|人民元|ユーロ|ポンド"),
    "exchange": re.compile(
        r"(?i)\b(?:LSE|LON|TSXV?|ASX|SEHK|HKEX|HKG|SGX|KRX|TWSE|SSE|SZSE|NSE|XETRA|IBIS|FWB|SIX"
        r"|Euronext|London|Toronto|Hong Kong)\b|香港|上海|深セン|韓国|ロンドン|シンガポール"
    ),
}


@dataclass(frozen=True)
class Holding:
    """What a row names. Without a `code`, its `name` may be either.

    It is no `stock` if its row says that it is cash, a derivative, or of another country.
    """

    code: str
    name: str = ""
    is_stock: bool = True

    def __str__(self) -> str:
        return f"{self.code} {self.name}".strip()


def read_holdings(file: UserFile) -> list[Holding]:
    """Each holding once, in the file's order.

    They are the rows of the file's tables of positions. With no header at all, each row's first
    cell names a stock, or each cell of a lone row.
    """
    rows, _ = read_lines(file)
    tables = tables_in(rows)
    held = [table for table in tables if table.is_of_positions]
    if tables and not held:
        raise InputError(
            f"{file.path} has no table of positions, only past trades or the like. "
            "Export the account's positions instead."
        )
    positions = (row for table in held for row in table.rows)
    found = filter(None, map(named_by, positions)) if tables else _listed_plainly(rows)
    holdings = list(dict.fromkeys(found))
    if not 0 < len(holdings) <= MAX_STOCKS:
        raise InputError(
            f"{file.path} names {len(holdings):,} stocks. Give from 1 to {MAX_STOCKS:,}, "
            "one a line or in a column headed code or 銘柄コード."
        )
    return holdings


def read_lines(file: UserFile) -> tuple[list[Line], str]:
    """The rows that are neither empty nor comments, and the mark between a text file's cells."""
    rows, separator = _rows(file)
    lines = (
        Line((unicodedata.normalize("NFKC", cell).strip() for cell in row), number)
        for number, row in enumerate(rows, 1)
    )
    return [line for line in lines if any(line) and not _is_comment(line)], separator


def _rows(file: UserFile) -> tuple[list[list[str]], str]:
    content = file.content(MAX_BYTES)
    if is_workbook(content):
        grids = workbook_grids(file, content).values()
        return [list(row) for grid in grids for row in grid.fill_null("").rows()], ""
    text = file.text(content)
    try:
        readings = [
            list(csv.reader(io.StringIO(text, newline=""), delimiter=mark, skipinitialspace=True))
            for mark in SEPARATORS
        ]
    except csv.Error as error:
        raise damaged(file.path, "CSV", error) from None
    best = max(readings, key=lambda rows: (any(map(columns_of, rows)), sum(map(len, rows))))
    return best, SEPARATORS[readings.index(best)]


def _is_comment(row: Sequence[str]) -> bool:
    """A column of row numbers may be headed # too."""
    is_header = row[0] == "#" and columns_of(row)
    return row[0].startswith(("#", "`")) and not is_header and not _is_from_tradingview(row)


def _is_from_tradingview(row: Sequence[str]) -> bool:
    """It saves a watchlist as one line of `EXCHANGE:TICKER` and `###section`."""
    tickers = [cell for cell in row if cell and not cell.startswith(_SECTION_TITLE)]
    return bool(tickers) and all(map(_AT_EXCHANGE.fullmatch, tickers))


def named_by(row: dict[str, str]) -> Holding | None:
    """A row's holding, unless it names nothing or has been sold."""
    code, name = row.get("code", ""), row.get("name", "")
    if not (code or name) or _NONE_HELD.fullmatch(row.get("quantity", "")):
        return None
    # CASH is a ticker too, but is then the name of a company.
    is_cash = "quantity" in row and _CASH_CODE.fullmatch(code) and _CASH_NAME.search(name)
    is_other = any(form.search(row.get(column, "")) for column, form in _NO_STOCK.items())
    if not (name or _TICKER.fullmatch(code)):
        code, name = "", code
    return Holding(*_parted(code, name), is_stock=not (is_cash or is_other))


def _listed_plainly(rows: Sequence[list[str]]) -> Iterator[Holding]:
    for row in rows:
        cells = [cell for cell in row if cell and not cell.startswith(_SECTION_TITLE)]
        for cell in cells if len(rows) == 1 or _is_from_tradingview(row) else cells[:1]:
            if _CODES_IN_A_ROW.fullmatch(cell):
                yield from map(Holding, re.findall(r"\w+", cell))
            else:
                yield Holding(*_parted("", cell))


def _parted(code: str, name: str) -> tuple[str, str]:
    if both := _CODE_BESIDE_NAME.match(code or name):
        return both[1] or both[4], both[2] or both[3]
    return code, name
