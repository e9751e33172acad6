"""A holdings file's rows with their figures. What cannot be read for sure is refused."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from meigara.errors import InputError
from meigara.market.exchange import Market
from meigara.portfolio.broker_files import MAX_STOCKS, named_by, read_lines
from meigara.portfolio.broker_tables import BrokerTable, Line, is_lone, tables_in
from meigara.portfolio.brokers import CASH_ACCOUNT, MARGIN_ACCOUNT, Export, tax_account
from meigara.portfolio.snapshot import Held, Kind
from meigara.settings.markets import MarketId
from meigara.sources.files.cells import CellReader
from meigara.sources.files.opening import UserFile
from meigara.sources.files.sheets import ROW, Sheet, shown

_COSTS = ("cost", "bare_cost", "total_cost")
_FIGURES = ("quantity", *_COSTS, "price", "value", "foreign_value", "gain")
_UNITS = re.compile(r"(?i)^(?:USD|JPY|US(?=\$))\s*|\s*(?:口|[A-Z]{3}|(?:US|米)?ドル|shares?)$")
_NO_FIGURE = re.compile(r"(?i)incomplete|unknown|未取得")
_LOST_THOUSANDS = re.compile(r"0\d\d(?:\.\d+)?")
_NO_CODE = re.compile(r"(?i)-*|null|n/a")
_CODE_LIKE = re.compile(r"[-./0-9A-Za-z]{1,8}")
_OPTION = re.compile(r"^-[A-Z]+\d{6}[CP]|\s\d[\d./]*\s?[CP]$")
_CASH = re.compile(
    r"(?i)^(?:cash(?: (?:&|and) .*)?|pending activity|usd|jpy|現金|\w+\*\*)$|預り金|保証金"
)
_CASH_KIND = re.compile(r"(?i)cash|money market|forex|預り金|現金|MMF|MRF")
_FUND = re.compile(r"(?i)\b(?:ETFs?|funds?)\b|投資信託|投信|ファンド")
_SHORT = re.compile(r"(?i)売|short|sell")
_MARKETS: dict[MarketId, re.Pattern[str]] = {
    "us": re.compile(r"^USD$|米国株|(?:US|米)ドル"),
    "jp": re.compile(r"^JPY$|国内株|^円$"),
}
_IN_YEN, _IN_DOLLARS = re.compile(r"(?i)円|jpy"), re.compile(r"(?i)ドル|usd|\$")

Figures = dict[str, float | None]


@dataclass(frozen=True)
class Entry:
    """A row as written, its code not yet looked up.

    Attributes
    ----------
    market
        The one whose currency its amounts are in, where the file says.
    price
        The file's price of a share.
    is_cost_bare
        The cost's header does not say that it is per share.
    """

    place: str
    account: str
    market: MarketId | None
    held: Held
    price: float | None = None
    is_cost_bare: bool = False
    is_on_margin: bool = False


@dataclass(frozen=True)
class HoldingsFile:
    """A file's entries, and what `Export` says of it."""

    broker: str
    day: date | None
    page: tuple[int, int] | None
    entries: list[Entry]


def read_file(file: UserFile, market: Market) -> HoldingsFile:
    """The positions of a broker's export or of the plain form, sold ones included."""
    lines, separator = read_lines(file)
    if len(lines) > 2 * MAX_STOCKS:
        raise InputError(f"{file.path} has over {2 * MAX_STOCKS:,} rows. Export positions only.")
    export = Export(file.path.name, lines)
    reader = _Reader(str(file.path), separator, market, export)
    tables = [table for table in tables_in(lines) if table.is_of_positions]
    counted = [table for table in tables if "quantity" in table.columns]
    entries = [entry for table in counted for entry in reader.entries(table)]
    if not entries:
        raise InputError(
            f"{file.path} has no table of positions with quantities. Export the account's "
            "positions, or head the columns code, quantity, cost and account."
        )
    for table in tables:
        if table not in counted and table.columns.keys() & {"value", *_COSTS}:
            entries += reader.entries(table)
    entries += reader.cash(entries[0].account if export.broker == "IBKR" else CASH_ACCOUNT)
    return HoldingsFile(export.broker, export.day, export.page, entries)


@dataclass(frozen=True)
class _Reader:
    label: str
    separator: str
    market: Market
    export: Export

    def entries(self, table: BrokerTable) -> Iterator[Entry]:
        self._require_whole(table)
        heading, figures = "", self._figures(table)
        for line, own in zip(table.lines, figures, strict=True):
            row = table.cells(line)
            if is_lone(line) and _is_title("".join(line)):
                heading = tax_account("".join(line)) or heading
            # Interactive Brokers follows a position with the lots that it is made of.
            elif row.get("detail", "").lower() != "lot":
                yield self._entry(table, line, own, self.export.account(table, row, heading))

    def cash(self, account: str) -> Iterator[Entry]:
        for line, at, currency in self.export.cash():
            name = line[0] if self.export.broker == "Rakuten" else "Cash"
            (amount,) = self._numbers([name] * (at + 1), [line], [at])[at]
            market = _market_of(currency)
            if amount:
                held = Held("", name, "cash", value=amount if market else None)
                yield Entry(self._place(line), account, market or self.export.home, held)

    def _require_whole(self, table: BrokerTable) -> None:
        """Refuse rows whose cells have slipped, and those that a heading has cut off."""
        width = max(at for at, header in enumerate(table.headers) if header) + 1
        figures = [at for name, at in table.columns.items() if name in _FIGURES]
        for line in table.lines:
            is_split = any(_LOST_THOUSANDS.fullmatch(line[at]) for at in figures if at < len(line))
            if is_split or any(re.search(r"\d", cell) for cell in line[width:]):
                raise InputError(
                    f"{self._place(line)} has more cells than its header, or a number split at "
                    'its comma. Write 1000 or "1,000".'
                )
            if not is_lone(line) and re.search(r"\n.*\d[,;\t]", "".join(line)):
                raise InputError(f"{self._place(line)} opens a quotation mark and never closes it.")
        for line in () if self.export.broker else table.after:
            row = table.cells(line)
            if (row.get("code") or row.get("name")) and row.get("quantity", "")[:1].isdigit():
                raise InputError(
                    f"{self._place(line)} is a position below a total or a heading. "
                    "Repeat the header above it, or take that row out."
                )

    def _figures(self, table: BrokerTable) -> list[Figures]:
        places = {name: at for name, at in table.columns.items() if name in _FIGURES}
        lines = [Line([], line.number) if is_lone(line) else line for line in table.lines]
        read = self._numbers(table.headers, lines, list(places.values()))
        return [{name: read[at][n] for name, at in places.items()} for n in range(len(lines))]

    def _numbers(
        self, headers: Sequence[str], lines: Sequence[Line], places: list[int]
    ) -> dict[int, list[float | None]]:
        def text(line: Line, at: int) -> str | None:
            cell = "".join(line[at : at + 1])
            bare = _UNITS.sub("", cell) if re.search(r"\d", cell) else cell
            return None if _NO_FIGURE.fullmatch(bare) else bare or None

        columns = [pl.Series(str(at), [text(x, at) for x in lines], pl.String) for at in places]
        cells = pl.DataFrame([pl.Series(ROW, [line.number for line in lines]), *columns])
        sheet = Sheet(self.label, headers, cells, separator=self.separator)
        read = CellReader(sheet, self.market).numbers(places)
        return {at: numbers.to_list() for at, numbers in read.items()}

    def _entry(self, table: BrokerTable, line: Line, figures: Figures, account: str) -> Entry:
        row, place = table.cells(line), self._place(line)
        code = re.sub(r"""^[='"]+|"$|(?<=^\d),(?=\d{3}$)""", "", row.get("code", ""))
        row["code"] = "" if _NO_CODE.fullmatch(code) else code
        row["name"] = "" if _NO_CODE.fullmatch(row.get("name", "")) else row["name"]
        named = named_by(row | {"quantity": ""})
        if named is None and not _CASH.search(row.get("kind", "")):
            raise InputError(f"{place} has figures, but no code or name. Fill it in or remove it.")
        code, name = (named.code, named.name) if named else ("", row["kind"])
        kind = _kind(table, row, code, name, bool(named and named.is_stock))
        market, figures = self._in_one_currency(table, row, figures)
        quantity, value = figures.get("quantity"), figures.get("value")
        if kind == "cash":
            # In the plain form, cash may have its amount for a quantity.
            amount = quantity if value is None and not self.export.broker else value
            held = Held("", name or code, kind, value=amount)
            return Entry(place, account, market or _market_of(code.upper()), held)
        if quantity is None and (value is None or (kind == "stock" and code)):
            raise InputError(f"{place}: {shown(code or name)} has no quantity. Fill it in.")
        if any((figures.get(column) or 0) < 0 for column in _COSTS[:2]) and (quantity or 0) > 0:
            raise InputError(f"{place}: the cost of {shown(code or name)} is negative.")
        if quantity and _SHORT.match(row.get("side", "")):
            quantity = -abs(quantity)
        is_on_margin = market == "jp" and any(re.match("建(単価|代金)", x) for x in table.headers)
        if value is None and kind == "stock" and quantity and figures.get("price"):
            value = quantity * (figures["price"] or 0)
        held = Held(code, name, kind, quantity, _unit_cost(kind, quantity, value, figures), value)
        is_bare = figures.get("cost") is None and figures.get("bare_cost") is not None
        account = MARGIN_ACCOUNT if is_on_margin else account
        if is_on_margin and held.cost is None:
            raise InputError(f"{place}: the margin position {shown(code)} has no 建単価.")
        if value and (quantity or 0) < 0:
            held = replace(held, value=-abs(value))
        return Entry(place, account, market, held, figures.get("price"), is_bare, is_on_margin)

    def _in_one_currency(
        self, table: BrokerTable, row: dict[str, str], figures: Figures
    ) -> tuple[MarketId | None, Figures]:
        """The row's market, and its figures less those that are in another currency."""
        headers = {name: table.headers[at] for name, at in table.columns.items() if name in figures}
        currency, money = row.get("currency", ""), " ".join(headers.values())
        headed = "USD" if _IN_DOLLARS.search(money) else "JPY" if _IN_YEN.search(money) else ""
        market = _market_of(currency) or _market_of(row.get("kind", "")) or _market_of(headed)
        if currency and not _market_of(currency):
            return self.export.home, {"quantity": figures.get("quantity")}
        if market == "us":
            kept = {k: x for k, x in figures.items() if not _IN_YEN.search(headers[k])}
            return market, kept | {"value": kept.get("value") or kept.get("foreign_value")}
        if figures.get("foreign_value") is not None:
            return market, {name: figures.get(name) for name in ("quantity", "value", "gain")}
        if self.export.home == "jp" and not market and re.fullmatch("[A-Z.]+", row["code"]):
            return None, figures
        return market or self.export.home, figures

    def _place(self, line: Line) -> str:
        return f"{self.label}, row {line.number}"


def _is_title(text: str) -> bool:
    """Of a cell that stands alone. A code there is a position without its quantity."""
    is_code = _CODE_LIKE.fullmatch(text) and not text[1:].islower() and not tax_account(text)
    return not (is_code or re.match(r"\d[0-9A-Z]{3}\b(?![-/年])", text))


def _market_of(text: str) -> MarketId | None:
    return next((market for market, form in _MARKETS.items() if form.search(text)), None)


def _kind(table: BrokerTable, row: dict[str, str], code: str, name: str, is_stock: bool) -> Kind:
    said = row.get("kind", "")
    # CASH is a ticker too, but is then the name of a company.
    is_company = code.upper() in ("CASH", "USD", "JPY") and is_stock
    if _CASH_KIND.search(said) or (_CASH.search(code or name) and not is_company):
        return "cash"
    named_by_header = table.headers[table.columns.get("name", 0)]
    if _FUND.search(f"{said} {named_by_header}"):
        return "fund"
    return "stock" if is_stock and not _OPTION.search(code or name) else "other"


def _unit_cost(
    kind: Kind, quantity: float | None, value: float | None, figures: Figures
) -> float | None:
    """The cost of one of `quantity`.

    A fund is quoted for 10,000 units, a bond for 100 and an option for a hundredth. So for those
    a total comes first, and a quoted cost is scaled as the quoted price is to the value.
    """
    quoted = next((figures[name] for name in _COSTS[:2] if figures.get(name)), None)
    total, gain, price = (figures.get(name) for name in ("total_cost", "gain", "price"))
    if not quantity:
        return None
    if quoted and kind == "stock":
        return abs(quoted)
    if total:
        return abs(total / quantity)
    if value is not None and gain is not None:
        return abs((value - gain) / quantity)
    return abs(quoted * value / price / quantity) if quoted and value and price else None
