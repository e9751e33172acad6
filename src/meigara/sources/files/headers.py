"""Which column a header names, in English or Japanese, and in what unit."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

from meigara.market.fields import FIELDS
from meigara.market.tables import LISTINGS, PRICES, STATEMENTS, SourceTable

# Columns that are stored nowhere, but tell how to read the others, with their other names.
_HINTS = {
    "segment": "市場・商品区分 section/products",
    "adj_close": "adjusted_close",
    "split_adjusted_close": "調整後終値 終値調整値",
    "stock_splits": "",
    "adjustment_factor": "調整係数",
}
_MULTIPLES = {
    **dict.fromkeys(("千", "thousand", "000"), 1e3),
    "万": 1e4,
    **dict.fromkeys(("百万", "million", "mn", "mm"), 1e6),
    "億": 1e8,
    **dict.fromkeys(("十億", "billion", "bn"), 1e9),
    "兆": 1e12,
}
_UNITS = "円|株|ドル|yen|jpy|usd|dollars|shares"
# Columns that only one of the tables has, by which a file of any name is known.
_MARKS = {
    STATEMENTS: {"disclosed_on", "period_start", "period_end"},
    PRICES: {"open", "high", "low", "close"},
    LISTINGS: {"sector"},
}


def header_key(header: str) -> str:
    """A header without its width, case, spaces and punctuation. `売上高(%)` keeps its sign."""
    return re.sub(r"[^\w%]|_", "", unicodedata.normalize("NFKC", header).casefold())


_NAMES = {name: [field.en, field.ja, *field.headers.split()] for name, field in FIELDS.items()}
_NAMES |= {name: headers.split() for name, headers in _HINTS.items()}
_COLUMNS = {
    header_key(name): column for column, names in _NAMES.items() for name in (column, *names)
}
_HEADING = re.compile(
    rf"({'|'.join(_COLUMNS)})(?:単位|in)?"
    rf"((?:{_UNITS})?(?:({'|'.join(_MULTIPLES)})s?)?(?:of)?(?:{_UNITS})?)"
)


@dataclass(frozen=True)
class Heading:
    """The column that a header names, and the multiple of its unit, if it gives a unit."""

    column: str
    unit: float | None = None


@lru_cache(4096)
def read_heading(header: str) -> Heading | None:
    """What a header means, as `売上高（百万円）` means sales in millions. None if unknown."""
    found = _HEADING.fullmatch(header_key(re.sub("[$＄¥￥]", "円", header)))
    if not found:
        return None
    name, unit, multiple = found.groups()
    return Heading(_COLUMNS[name], _MULTIPLES.get(multiple, 1.0) if unit else None)


def unit_of(header: str) -> float | None:
    """The multiple in which a column is written, if its header gives a unit."""
    heading = read_heading(header)
    return heading.unit if heading else None


def known_columns(headers: Iterable[str]) -> set[str]:
    """The columns that a row of headers names."""
    return {heading.column for heading in map(read_heading, headers) if heading}


def table_of(columns: Collection[str], file_name: str) -> SourceTable | None:
    """The table that a file holds: the one it has every column of, is named for, or looks like."""
    whole = [table for table in _MARKS if {*table.required} - {"code"} <= {*columns}]
    named = [table for table in _MARKS if file_name.lower().startswith(table.name)]
    alike = [table for table, marks in _MARKS.items() if not marks.isdisjoint(columns)]
    return next(iter([table for table in named if table in whole] + whole + named + alike), None)
