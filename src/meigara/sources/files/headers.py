"""Which column a header names, in English or Japanese, and in what unit."""

import re
import unicodedata
from collections.abc import Collection, Sequence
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
# Words that mean a column only beside an open, a high and a low, and where nothing else does.
_LOOSE_NAMES = {
    "close": "(price|last|株価|現在値)(円|jpy|usd)?",
    "date": "time|日時",
    "code": "sc",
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
_UNIT = re.compile(
    rf"(?:単位|in)?((?:{_UNITS})?(?:({'|'.join(_MULTIPLES)})s?)?(?:of|per)?(?:{_UNITS}|share)?)"
)
# The longest name first, or `dividend_per_share` would be a `dividend` with a unit.
_NAME = "|".join(sorted(_COLUMNS, key=len, reverse=True))
_HEADING = re.compile(rf"({_NAME})({_UNIT.pattern})")


@dataclass(frozen=True)
class Heading:
    """The column that a header names, and the multiple of its unit, if it gives a unit."""

    column: str
    unit: float | None = None


@lru_cache(4096)
def read_heading(header: str) -> Heading | None:
    """What a header means, as `売上高（百万円）` means sales in millions. None if unknown."""
    found = _HEADING.fullmatch(_unit_key(header))
    return Heading(_COLUMNS[found[1]], read_unit(found[2])) if found else None


def read_unit(text: str) -> float | None:
    """The multiple of a unit, such as `百万円` or `USD`. None if the text is no unit."""
    found = _UNIT.fullmatch(_unit_key(text))
    return _MULTIPLES.get(found[2], 1.0) if found and found[1] else None


def _unit_key(text: str) -> str:
    return header_key(re.sub("[$＄¥￥]", "円", text))


def unit_of(header: str) -> float | None:
    """The multiple in which a column is written, if its header gives a unit."""
    heading = read_heading(header)
    return heading.unit if heading else None


def columns_at(headers: Sequence[str]) -> dict[int, str]:
    """The column that each known header of a row names, by its position."""
    headings = enumerate(map(read_heading, headers))
    columns = {at: heading.column for at, heading in headings if heading}
    if {"open", "high", "low"} <= {*columns.values()}:
        for at, key in enumerate(map(_unit_key, headers)):
            for column, names in _LOOSE_NAMES.items():
                if re.fullmatch(names, key) and column not in columns.values():
                    columns[at] = column
    return columns


def known_columns(headers: Sequence[str]) -> set[str]:
    """The columns that a row of headers names."""
    return set(columns_at(headers).values())


def table_of(columns: Collection[str], file_name: str) -> SourceTable | None:
    """The table that a file holds: the one it has every column of, is named for, or looks like."""
    whole = [table for table in _MARKS if {*table.required} - {"code"} <= {*columns}]
    named = [table for table in _MARKS if file_name.lower().startswith(table.name)]
    alike = [table for table, marks in _MARKS.items() if not marks.isdisjoint(columns)]
    return next(iter([table for table in named if table in whole] + whole + named + alike), None)
