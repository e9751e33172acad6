"""The Tokyo market."""

import re
from collections.abc import Iterable
from datetime import date, time
from zoneinfo import ZoneInfo

from meigara.market.calendar import Exchange
from meigara.market.definition import CodeRules, Currency, MarketDefinition

_OUTAGES = {date(2020, 10, 1)}
_CODE = re.compile(r"(?:(?:TYO|TSE):)?(?=[A-Z]*\d)([0-9A-Z]{1,10})(?:\.(?:T|JP|0+)| J[PT])?")
# The long form adds a character for the class of share, 0 being the ordinary one.
_LONG_CODE = re.compile(r"\d[0-9A-Z]\d[0-9A-Z]\d")


def _closures(year: int) -> Iterable[date]:
    # Unlike national holidays, the year-end break never moves to a Monday.
    year_end = {date(year, 1, 1), date(year, 1, 2), date(year, 1, 3), date(year, 12, 31)}
    return _national_holidays(year) | year_end | _OUTAGES


def _national_holidays(year: int) -> set[date]:
    """`jpholiday.year_holidays`, in a tenth of the time.

    Its two slow rules, for substitute and in-between days, can hold only after another holiday.
    """
    from jpholiday import JPHoliday
    from jpholiday.checker.checker import NationalHolidayChecker, TransferHolidayChecker

    every = JPHoliday().registry.checkers()
    quick = [x for x in every if not isinstance(x, NationalHolidayChecker | TransferHolidayChecker)]
    found: set[int] = set()
    for number in range(date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal() + 1):
        day = date.fromordinal(number)
        if any(rule.is_holiday(day) for rule in (every if number - 1 in found else quick)):
            found.add(number)
    return set(map(date.fromordinal, found))


def _stored_form(text: str) -> str | None:
    """`7203.T` and `72030` are 7203. A preferred share keeps all five, so 25935 is never 2593."""
    if not (found := _CODE.fullmatch(text)):
        return None
    return found[1].removesuffix("0") if _LONG_CODE.fullmatch(found[1]) else found[1]


TOKYO = MarketDefinition(
    labels={"en": "Tokyo", "ja": "日本株"},
    exchange=Exchange(ZoneInfo("Asia/Tokyo"), time(9), time(15, 30), _closures),
    currency=Currency(
        "JPY",
        patterns={"en": "¥{}", "ja": "{}円"},
        price_digits=lambda yen: f"{yen:,.1f}".removesuffix(".0"),
        spellings=("¥", "jpy", "yen", "円"),
    ),
    index="TOPIX",
    investment="investing_cash_flow",
    codes=CodeRules(
        examples="7203 or 130A",
        stored_form=_stored_form,
        in_file_name=re.compile(
            r"(\d[0-9A-Z]\d[0-9A-Z]\d?(?:\.T\b)?)(?![0-9A-Z]|[-_.]\d\d?[-_.]|年)"
        ),
        is_class_share=lambda code: bool(_LONG_CODE.fullmatch(code)),
    ),
    # No Western code page, since a few Japanese names can pass for text in one.
    encodings=("utf_8", "utf_16", "utf_32", "cp932"),
)
