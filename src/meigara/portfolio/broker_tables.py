"""A broker's export is a run of small tables. This finds them, and says which hold positions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from meigara.sources.files.headers import header_key

# Each column's headers, the surest first: beside `Symbol`, a `Code` is that of a kind of trade.
_HEADERS = {
    "code": (
        r"(銘柄|証券)?(コード|ティッカー|シンボル)+|(stock)?(ticker|symbol)+(code)?",
        r"(stock)?code(ticker|symbol)*",
    ),
    "name": (
        r"銘柄(名|名称)?|(会社|企業|ファンド)名|(company|investment|security)?name|company",
        r"(security)?description",
    ),
    "quantity": (r"(保有|残高)?(数量|株数)株?|quantity|qty(quantity)?|shares|position",),
    "kind": (r"種別|商品(区分|種別)?|asset(category|class|type)|securitytype",),
    "currency": (r"通貨|currency",),
    "exchange": (r"市場|取引所|(listing)?exch(ange)?",),
}
_FORMS = [(column, re.compile(form)) for column, forms in _HEADERS.items() for form in forms]
# Headers that only trades, payments and legends have.
_NOT_OF_POSITIONS = re.compile(
    r"(settle(ment)?|transaction|activity|run|process|pay)date|transactiontype|transcode"
    r"|date(sold|closed)|closeddate|buysell|meaning|definition|約定日時?|受渡日|入金日|注文日時?|意味"
)
_LEGEND = re.compile(r"(?i)\W*(?:legend|glossary|凡例)\W*")
_TOTAL = re.compile(r"合計|総計|小計|^(\w+ )?Total$")
# Interactive Brokers starts each row with its section's name, and then what kind of row it is.
_SECTION_HEADER, _SECTION_DATA = "Header", "Data"
_POSITIONS_SECTION = re.compile(r"(?i)(?:open )?positions?|.*オープン.?ポジション")


@dataclass
class BrokerTable:
    """A table headed by a code or a name. Each row has its cells by the column's meaning."""

    headers: Sequence[str]
    title: str
    columns: dict[str, int]
    rows: list[dict[str, str]] = field(default_factory=list)

    @property
    def is_of_positions(self) -> bool:
        """Whether it says what is held or followed now, unlike trades, payments or a legend."""
        if self._is_section:
            return bool(_POSITIONS_SECTION.fullmatch(self.headers[0]))
        keys = map(header_key, self.headers)
        return not (_LEGEND.fullmatch(self.title) or any(map(_NOT_OF_POSITIONS.fullmatch, keys)))

    def is_ended_by(self, row: Sequence[str]) -> bool:
        """Whether another section begins, or a table whose figures must not be taken for codes."""
        first, *rest = filter(None, row)
        if self._is_section:
            return row[0] != self.headers[0]
        if any(re.search(r"\d", cell) for cell in rest):
            return False
        is_heading = first.startswith("■") and "quantity" in self.columns
        return bool(is_heading or _TOTAL.search(first) or _LEGEND.fullmatch("".join(row)))

    def add(self, row: Sequence[str]) -> None:
        """Take a row, unless it is a total, or a title or note among rows of quantities."""
        first, *rest = filter(None, row)
        is_title = "quantity" in self.columns and not rest and re.search("[a-z]", first)
        is_subtotal = self._is_section and _SECTION_DATA not in row[1:2]
        if not (is_title or is_subtotal or _TOTAL.search(first)):
            self.rows.append(self._cells(row))

    @property
    def _is_section(self) -> bool:
        return _SECTION_HEADER in self.headers[1:2]

    def _cells(self, row: Sequence[str]) -> dict[str, str]:
        return {column: row[at] if at < len(row) else "" for column, at in self.columns.items()}


def columns_of(row: Sequence[str]) -> dict[str, int]:
    """Where a header row has each column. Empty unless it has a code or a name."""
    keys, columns = list(map(header_key, row)), dict[str, int]()
    for column, form in _FORMS:
        for at, key in enumerate(keys):
            if form.fullmatch(key):
                columns.setdefault(column, at)
    return columns if columns.keys() & {"code", "name"} else {}


def tables_in(rows: Iterable[Sequence[str]]) -> list[BrokerTable]:
    """The tables among rows, of which none is empty."""
    tables: list[BrokerTable] = []
    is_open, title = False, ""
    for row in rows:
        if columns := columns_of(row):
            tables.append(BrokerTable(row, title, columns))
            is_open = True
        elif is_open := is_open and not tables[-1].is_ended_by(row):
            tables[-1].add(row)
        title = "".join(row)
    return tables
