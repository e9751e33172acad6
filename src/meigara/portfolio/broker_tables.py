"""A broker's export is a run of small tables. This finds them, and says which hold positions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from meigara.sources.files.headers import header_key

_UNIT = "(円|usドル|米ドル|ドル|usd|jpy)?"
# Each column's headers, the surest first: beside `Symbol`, a `Code` is that of a kind of trade.
_HEADERS = {
    "code": (
        r"(銘柄|証券)?(コード|ティッカー|シンボル)+|(stock)?(ticker|symbol)+(code)?",
        r"(stock)?code(ticker|symbol)*",
    ),
    "name": (
        r"銘柄(名|名称)?|(会社|企業|ファンド)名|(company|investment|security|fund)?name|company",
        r"(security)?description|ファンド",
    ),
    "quantity": (
        r"(保有|残高|建玉?)?(数量|株数|口数)[株口]*|保有数|quantity|qty(quantity)?"
        r"|(numberof)?shares(held|owned)?|position",
    ),
    "kind": (r"種別|商品(区分|種別)?|asset(category|class|type)|securitytype",),
    "currency": (r"通貨|currency",),
    "exchange": (r"市場|取引所|(listing)?exch(ange)?",),
    "account": (r"account(name)?|口座(区分|種別|名)?|預り(区分)?",),
    "account_number": (r"(fund|client)?account(number|id)|口座番号",),
    "cost": (
        rf"((平均)?(取得|買付|購入|建)単価|平均(取得価[額格]|単価)){_UNIT}"
        r"|(average|avg|unit)(cost(basis)?|price)|cost(basis)?(per)?share|(cost|purchase)price"
        r"|costbasisprice|pricepaid",
    ),
    # Meant per share, though the header does not say so.
    "bare_cost": (rf"(cost|取得価[額格]){_UNIT}",),
    "total_cost": (
        rf"(取得(金額|総額)|買付金額|建代金){_UNIT}|costbasis(total|money)?|totalcost(basis)?",
    ),
    "price": (rf"(現在値|基準価額|株価){_UNIT}|(last|share|close|current|mark)?price",),
    "value": (
        rf"(時価)?評価金?額{_UNIT}|(market|current|total|position)?value|mktval(marketvalue)?",
    ),
    "foreign_value": (r"時価評価額外貨|外貨建評価額",),
    "gain": (rf"(評価|含み)?損益額?{_UNIT}",),
    "side": (r"売買建?(区分)?|side|longshort",),
    "detail": (r"datadiscriminator|levelofdetail",),
}
_FORMS = [(column, re.compile(form)) for column, forms in _HEADERS.items() for form in forms]
# Headers that only trades, payments and legends have.
_NOT_OF_POSITIONS = re.compile(
    r"(settle(ment)?|transaction|activity|run|process|pay)date|transactiontype|transcode"
    r"|date(sold|closed)|closeddate|buysell|meaning|definition|約定日時?|受渡日|入金日|注文日時?|意味"
)
_LEGEND = re.compile(r"(?i)\W*(?:legend|glossary|凡例)\W*")
_TOTAL = re.compile(r"(?i)合計|総計|小計|^(\w+ )?(sub)?totals?:?$")
# Interactive Brokers starts each row with its section's name, and then what kind of row it is.
_SECTION_HEADER, _SECTION_DATA = "Header", "Data"
_POSITIONS_SECTION = re.compile(r"(?i)(?:long |short )?(?:open )?positions?|.*オープン.?ポジション")


class Line(list[str]):
    """A row's cells, and its number as a spreadsheet shows it."""

    def __init__(self, cells: Iterable[str], number: int) -> None:
        super().__init__(cells)
        self.number = number


@dataclass
class BrokerTable:
    """A table headed by a code or a name. `title` is the row above, and `after` follow its end."""

    headers: Line
    title: str
    columns: dict[str, int]
    lines: list[Line] = field(default_factory=list)
    after: list[Line] = field(default_factory=list)

    @property
    def rows(self) -> list[dict[str, str]]:
        """Each row's cells by their columns' meanings, less titles and notes among quantities."""
        is_counted = "quantity" in self.columns
        return [
            self.cells(line)
            for line in self.lines
            if not (is_counted and is_lone(line) and re.search("[a-z]", "".join(line)))
        ]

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

    def add(self, row: Line) -> None:
        """Take a row, unless it is a total."""
        is_subtotal = self._is_section and _SECTION_DATA not in row[1:2]
        cells = self.cells(row)
        names = (next(filter(None, row)), cells.get("code") or cells.get("name", ""))
        if not (is_subtotal or any(map(_TOTAL.search, names))):
            self.lines.append(row)

    @property
    def _is_section(self) -> bool:
        return _SECTION_HEADER in self.headers[1:2]

    def cells(self, row: Sequence[str]) -> dict[str, str]:
        """A row by its columns' meanings."""
        return {column: row[at] if at < len(row) else "" for column, at in self.columns.items()}


def is_lone(row: Sequence[str]) -> bool:
    """Whether only one cell is filled."""
    return sum(map(bool, row)) == 1


def columns_of(row: Sequence[str]) -> dict[str, int]:
    """Where a header row has each column. Empty unless it has a code or a name."""
    keys, columns = list(map(header_key, row)), dict[str, int]()
    for column, form in _FORMS:
        for at, key in enumerate(keys):
            if form.fullmatch(key):
                columns.setdefault(column, at)
    return columns if columns.keys() & {"code", "name"} else {}


def tables_in(rows: Iterable[Line]) -> list[BrokerTable]:
    """The tables among rows, of which none is empty."""
    tables: list[BrokerTable] = []
    is_open, title = False, ""
    for row in rows:
        if columns := columns_of(row):
            tables.append(BrokerTable(row, title, columns))
            is_open = True
        elif is_open := is_open and not tables[-1].is_ended_by(row):
            tables[-1].add(row)
        elif tables:
            tables[-1].after.append(row)
        title = "".join(row)
    return tables
