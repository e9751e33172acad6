"""Whose prices a file without a code column holds, as yfinance, Yahoo and Stooq save them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import polars as pl

from meigara.errors import InputError
from meigara.market.codes import normalise_code
from meigara.market.exchange import MARKETS
from meigara.sources.files.findings import FilesRead, Options
from meigara.sources.files.headers import known_columns, read_heading
from meigara.sources.files.opening import UserFile
from meigara.sources.files.sheets import ROW, Sheet, shown

_TICKER = re.compile(r"(?=.*[A-Z])[-.^=0-9A-Z]+")
_AFTER_EXCHANGE = re.compile(r"([A-Z]+)_(?:DLY_)?([0-9A-Z]+)")
_FROM_TRADINGVIEW = re.compile(r", \d*[DWM]\b")
_PLAIN_WORD = re.compile("BARS|BOOK|CHART|DAILY|DATA|MY|OHLCV?|PRICE|QUOTE|STOCK|TABLE|TEST|US")


def by_ticker(sheet: Sheet) -> Iterator[tuple[Sheet, str | None]]:
    """A sheet for each ticker under the two-row header of `yfinance.download`, else just one."""
    found = _two_row_header(sheet)
    if found is None:
        yield sheet, None
        return
    headers, tickers, cells = found
    # Column 0 is the frame's index: the date, unless the index was reset. pandas names it below.
    headers[0], tickers[0] = "" if "date" in known_columns(headers[1:]) else "Date", ""
    cells = cells.remove(pl.col("0").cast(pl.String).is_in(["Date", "Datetime"]))
    for ticker in dict.fromkeys(filter(None, tickers)):
        places = [at for at, owner in enumerate(tickers) if owner in ("", ticker)]
        has_figures = pl.any_horizontal(
            pl.col(str(at)).is_not_null() for at in places if tickers[at]
        )
        own = cells.filter(has_figures).select(
            *(pl.col(str(at)).alias(str(new)) for new, at in enumerate(places)), ROW
        )
        own_headers = [headers[at] for at in places]
        yield replace(sheet, headers=own_headers, cells=own, short_rows=()), ticker


def code_of(
    file: UserFile, ticker: str | None, days: pl.Series, options: Options, findings: FilesRead
) -> str:
    """The stock of a file with no code column: by the file's header, `--code`, or its name."""
    market = options.market.id
    if ticker:
        if code := normalise_code(ticker, market):
            return code
        raise InputError(
            f"{file.path} holds {shown(ticker)}, which is not a code of market {market}. "
            "Name the other market, or delete its columns."
        )
    if options.code:
        findings.named_by_option.append(str(file.path))
        return options.code
    name = unicodedata.normalize("NFKC", file.path.name).upper()
    prefixed = _AFTER_EXCHANGE.match(name)
    if prefixed and normalise_code(f"{prefixed[1]}:{prefixed[2]}", market):
        name = name[prefixed.start(2) :]
    elif prefixed and _FROM_TRADINGVIEW.search(name):
        name = ""  # another exchange's
    found = MARKETS[market].codes.in_file_name.match(name)
    word = found[1].replace("_", "-") if found else ""
    code = normalise_code(word, market)
    is_year = {word} == {*days.dt.strftime("%Y").unique()}
    if not code or is_year or _PLAIN_WORD.fullmatch(word):
        raise InputError(
            f"{file.path} has no code column, and its name starts with no code of market "
            f"{market}. Name the stock with --code, or name the other market."
        )
    return code


def _two_row_header(sheet: Sheet) -> tuple[list[str], list[str], pl.DataFrame] | None:
    """Each column's header and ticker, and the cells below. Either row may be the upper one."""
    columns = known_columns(sheet.headers)
    if "close" not in columns or "code" in columns or sheet.cells.is_empty():
        return None
    above = sheet.margin[-1] if sheet.margin else []
    below = [str(cell or "") for cell in sheet.cells.drop(ROW).row(0)]
    if len(above) == len(sheet.headers) and above[0].casefold() == "ticker":
        headers, owners, cells = list(sheet.headers), _unmerged(above, sheet.headers), sheet.cells
    elif below[0].casefold() in ("", "ticker"):
        headers, owners, cells = _unmerged(sheet.headers, below), below, sheet.cells[1:]
    else:
        return None
    tickers = [
        owner if read_heading(header) and _TICKER.fullmatch(owner) else ""
        for header, owner in zip(headers, owners, strict=True)
    ]
    return (headers, tickers, cells) if any(tickers[1:]) else None


def _unmerged(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """In a workbook, the upper row's equal neighbours are one merged cell."""
    spread: Iterator[str] = accumulate(upper, lambda left, cell: cell or left)
    return [wide if under else own for wide, own, under in zip(spread, upper, lower, strict=True)]
