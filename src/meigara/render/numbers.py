"""Figures as an investor reads them, in English or Japanese. What is not known prints as a dash."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from meigara.market.exchange import CURRENCIES
from meigara.settings.report import Language

MISSING = "–"
MINUS = "−"
_SCALES = {
    "en": ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "K")),
    "ja": ((1e12, "兆"), (1e8, "億"), (1e4, "万")),
}
# Spelled out, since `strftime` follows the machine's locale.
_WEEKDAYS = {"en": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"), "ja": "月火水木金土日"}
_MOVE_DECIMALS = 2


@dataclass(frozen=True)
class Numbers:
    """The formats of one language and currency. A translation names them, as in `{cap:money}`."""

    language: Language
    currency: str

    def money(self, amount: float | None) -> str:
        """An amount to three significant figures: ¥50.5T, 50.5兆円, 1,234億円, $950."""
        if amount is None:
            return MISSING
        for size, unit in _SCALES[self.language]:
            # From 0.9995 on an amount would print as 1,000 of the unit below.
            if (scaled := abs(amount) / size) >= 0.9995:
                decimals = 0 if scaled >= 99.95 else 1 if scaled >= 9.995 else 2
                return self._in_currency(amount, f"{scaled:,.{decimals}f}{unit}")
        return self._in_currency(amount, f"{abs(amount):,.0f}")

    def signed_money(self, amount: float | None) -> str:
        """A change in money: +¥12.3K, −$950. One that rounds to nothing has no sign."""
        text = self.money(amount)
        return "+" * ((amount or 0) > 0 and text != self.money(0)) + text

    def price(self, amount: float | None) -> str:
        """An amount in full: ¥3,456, ¥152.3, $189.50."""
        if amount is None:
            return MISSING
        return self._in_currency(amount, CURRENCIES[self.currency].price_digits(abs(amount)))

    def usd(self, amount: float | None) -> str:
        """A model's bill, which is in dollars in every market."""
        return Numbers(self.language, "USD").price(amount)

    def fine_usd(self, amount: float | None) -> str:
        """Dollars to a tenth of a cent, since one request may cost less than a cent."""
        if amount is None:
            return MISSING
        return Numbers(self.language, "USD")._in_currency(amount, f"{abs(amount):,.3f}")

    def figure(self, value: float | None) -> str:
        """A number of no known kind, to four significant figures, and in full from 1,000 on."""
        if value is None or abs(value) >= 1000:
            return self.count(value)
        return with_sign(f"{value:.4g}")

    def count(self, value: float | None) -> str:
        return _fixed(value, 0)

    def score(self, value: float | None) -> str:
        return _fixed(value, 1)

    def step(self, value: float | None) -> str:
        """A signed whole number: +3, −2, ±0."""
        return "±0" if value == 0 else _fixed(value, 0, "+")

    def move(self, value: float | None) -> str:
        """A signed change in points of a score: +0.12."""
        return _fixed(value, _MOVE_DECIMALS, "+")

    def percent(self, fraction: float | None) -> str:
        return MISSING if fraction is None else f"{_fixed(fraction * 100, 1)}%"

    def share(self, fraction: float | None) -> str:
        """A whole percentage."""
        return MISSING if fraction is None else f"{_fixed(fraction * 100, 0)}%"

    def change(self, fraction: float | None) -> str:
        """A signed percentage: +12.5%."""
        return MISSING if fraction is None else f"{_fixed(fraction * 100, 1, '+')}%"

    def multiple(self, value: float | None) -> str:
        """A ratio such as PER or PBR: 12.3×, 0.85倍."""
        if value is None:
            return MISSING
        return _fixed(value, 2 if abs(value) < 10 else 1) + ("倍" if self.language == "ja" else "×")

    def day(self, day: date | str | None) -> str:
        """A date with its weekday. Stored figures bring their dates as ISO text."""
        if day is None:
            return MISSING
        day = date.fromisoformat(day) if isinstance(day, str) else day
        weekday = _WEEKDAYS[self.language][day.weekday()]
        if self.language == "ja":
            return f"{day.year}年{day.month}月{day.day}日({weekday})"
        return f"{weekday} {day}"

    def near_day(self, day: date) -> str:
        """A day so near that it needs no year: Fri 02-13, 2/13(金)."""
        weekday = _WEEKDAYS[self.language][day.weekday()]
        return (
            f"{day.month}/{day.day}({weekday})"
            if self.language == "ja"
            else f"{weekday} {day:%m-%d}"
        )

    def _in_currency(self, amount: float, digits: str) -> str:
        sign = MINUS if amount < 0 and digits.strip("0.") else ""
        return sign + CURRENCIES[self.currency].patterns[self.language].format(digits)


def with_sign(figure: str) -> str:
    """A formatted number with a true minus, and with no sign where it has rounded to zero."""
    if figure.startswith(("+", "-")) and not figure.strip("+-0.,%"):
        return figure[1:]
    return MINUS + figure[1:] if figure.startswith("-") else figure


def round_to_sum(parts: Sequence[float]) -> list[float]:
    """Round the parts of a move so that, as printed, they add up to the rounded whole.

    Each is rounded down, and the hundredths left over go to the largest remainders. No part
    strays by a hundredth or more, and one that is exactly 0 stays 0.
    """
    unit = 10**_MOVE_DECIMALS
    exact = [round(part * unit, 6) for part in parts]
    whole = [math.floor(part) for part in exact]
    by_remainder = sorted(range(len(exact)), key=lambda index: whole[index] - exact[index])
    for index in by_remainder[: round(sum(exact)) - sum(whole)]:
        whole[index] += 1
    return [part / unit for part in whole]


def _fixed(value: float | None, decimals: int, plus: str = "") -> str:
    if value is None:
        return MISSING
    digits = f"{abs(value):,.{decimals}f}"
    return (MINUS if value < 0 else plus) + digits if digits.strip("0.") else digits
