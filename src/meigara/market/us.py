"""The US market."""

import re
from collections.abc import Iterable
from datetime import date, time
from zoneinfo import ZoneInfo

from meigara.market.calendar import Exchange
from meigara.market.definition import CodeRules, Currency, MarketDefinition

# Behind another country's exchange, as in LSE:BP, a ticker may be any company's.
_EXCHANGES = r"(?:NYSE|NASDAQ|OTC)[A-Z]*|AMEX|ARCA|BATS|CBOE|IEX|X(?:NYS|NAS|ASE)|US"
_CODE = re.compile(
    rf"(?:(?:{_EXCHANGES}):)?([A-Z][0-9A-Z]{{0,9}}(?:[-./ ][A-Z]{{1,3}})??)(?:[. ]US)?"
)


def _closures(year: int) -> Iterable[date]:
    import holidays

    return holidays.financial_holidays("XNYS", years=year).keys()


def _stored_form(text: str) -> str | None:
    """`BRK.B` and `NYSE:BRK/B` are BRK-B."""
    found = _CODE.fullmatch(text)
    return re.sub(r"[./ ]", "-", found[1]) if found else None


US = MarketDefinition(
    labels={"en": "US", "ja": "米国株"},
    exchange=Exchange(ZoneInfo("America/New_York"), time(9, 30), time(16), _closures),
    currency=Currency(
        "USD",
        patterns={"en": "${}", "ja": "{}ドル"},
        price_digits=lambda dollars: f"{dollars:,.2f}",
        spellings=("$", "us$", "usd", "dollars", "ドル", "米ドル"),
    ),
    index="SP500",
    investment="capex",
    codes=CodeRules(
        examples="AAPL or BRK-B",
        stored_form=_stored_form,
        in_file_name=re.compile(r"([A-Z]{1,5}(?:[-._][ABC](?![0-9A-Z]))?)(?![0-9A-Z])"),
    ),
    encodings=("utf_8", "utf_16", "utf_32", "cp932", "cp1252"),
)
