"""What an export says outside its tables: whose it is, its day, its accounts and its cash."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property

from meigara.portfolio.broker_tables import BrokerTable, Line
from meigara.settings.markets import MarketId

MARGIN_ACCOUNT, CASH_ACCOUNT = "信用", "預り金"

# What only one broker's files have, in their rows with the cells joined by |.
_MARKS = {
    "SBI": r"銘柄\(コード\)|売却注文中|売/買建|^(株式|投資信託) ?\(.*預り",
    "Rakuten": r"銘柄コード・ティッカー|(平均取得価額|時価評価額|建単価) ?\[",
    "Schwab": r"^Positions for |Mkt Val \(Market Value\)",
    "Fidelity": r"^(?=.*Account Name).*Current Value",
    "Vanguard": r"Investment Name\|Symbol\|Shares",
    "IBKR": r"\|Header\|",
}
_HOMES: dict[str, MarketId] = {"SBI": "jp", "Rakuten": "jp"}
_TAX_ACCOUNTS = {"旧.*NISA": "旧NISA", "NISA": "NISA", "特定": "特定", "一般": "一般"}
_DAYS = {
    r"^Positions for .* as of .*(\d{4}/\d\d/\d\d)": "%Y/%m/%d",
    r"^Positions for .* as of .*(\d\d/\d\d/\d{4})": "%m/%d/%Y",
    r"^Date downloaded (\w{3}-\d\d-\d{4})": "%b-%d-%Y",
    r"^Statement\|Data\|Period\|.*?(\w+ \d+, \d{4})\|*$": "%B %d, %Y",
    r"^assetbalance.*_(\d{8})_": "%Y%m%d",
}
_SCHWAB_ACCOUNT = re.compile(r"(?i)^(?:Positions for account )?(.*?(?:\.\.\.|XXXX-) ?\d+)")
_RAKUTEN_CASH = re.compile(r"預り金|.*信用保証金")
_SHOWN_DIGITS = 4


class Export:
    """A file's rows. `broker` is empty for the plain form."""

    def __init__(self, name: str, lines: Sequence[Line]) -> None:
        self._lines, self._text = lines, "\n".join([name, *map("|".join, lines)])
        self.broker = next((each for each, mark in _MARKS.items() if self._find(mark)), "")

    @cached_property
    def _titled(self) -> list[tuple[int, str]]:
        """Each of Schwab's titles that names an account, with its row."""
        found = ((line.number, _SCHWAB_ACCOUNT.match(line[0])) for line in self._lines)
        return [(number, title[1]) for number, title in found if title]

    @property
    def home(self) -> MarketId | None:
        """The market whose currency a broker's amounts are in, unless a row says otherwise."""
        return _HOMES.get(self.broker, "us") if self.broker else None

    @property
    def day(self) -> date | None:
        """The day that the file says it is of."""
        for pattern, form in _DAYS.items():
            with suppress(ValueError):
                if found := self._find(pattern):
                    return date(*time.strptime(found[1], form)[:3])
        return None

    @property
    def page(self) -> tuple[int, int] | None:
        """How many rows one page of SBI's list has, and how many the whole list."""
        whole, part = self._find(r"^総件数:(\d+)件"), self._find(r"^選択範囲:(\d+)-(\d+)件")
        return (int(part[2]) - int(part[1]) + 1, int(whole[1])) if whole and part else None

    def account(self, table: BrokerTable, row: dict[str, str], heading: str) -> str:
        """A row's account. Of an account's number, only the last digits are kept."""
        named, number = row.get("account", ""), row.get("account_number", "")
        if self.broker == "IBKR" and not named:
            found = self._find(r"^Account Information\|Data\|Account\|(\S+?)(?:[ |]|$)")
            number = found[1] if found else ""
        if self.broker == "Schwab":
            above = [name for at, name in self._titled if at < table.headers.number]
            named = above[-1] if above else named
        if number or (named and self.broker not in _HOMES):
            return f"{named} {'...' * bool(number)}{number[-_SHOWN_DIGITS:]}".strip()
        said = named or heading or table.title
        return tax_account(said) or named

    def cash(self) -> Iterator[tuple[Line, int, str]]:
        """Each row of a summary that gives cash, the amount's place in it, and its currency."""
        if self.broker == "Rakuten":
            rows = (line for line in self._lines if _RAKUTEN_CASH.fullmatch(line[0]))
            # A row of the table of positions has a code or nothing there, and is read with it.
            yield from ((line, 1, "JPY") for line in rows if re.search(r"\d", "".join(line[1:2])))
        if self.broker == "IBKR":
            base = self._find(r"\|Data\|Base Currency\|(\w+)")
            for line in self._lines:
                if line[1:4] == ["Data", "Ending Cash", "Base Currency Summary"]:
                    yield line, 4, base[1] if base else "USD"
                    return
            for line in self._lines:
                if line[:3] == ["Net Asset Value", "Data", "Cash"]:
                    yield line, 6, base[1] if base else "USD"

    def _find(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self._text, re.MULTILINE | re.IGNORECASE)


def tax_account(text: str) -> str:
    """The Japanese kind of account that a title or a cell speaks of, if any."""
    return next((name for mark, name in _TAX_ACCOUNTS.items() if re.search(mark, text)), "")
