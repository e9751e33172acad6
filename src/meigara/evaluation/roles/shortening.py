"""A company's figures in fewer tokens. They are paid for anew with every review."""

from collections.abc import Mapping
from typing import Any

from meigara.evaluation.dossier import Figures
from meigara.settings.report import Language

# By the power of ten that each stands for, the largest first.
_UNITS = {"en": {12: "tn", 9: "bn", 6: "mn"}, "ja": {12: "兆", 8: "億", 4: "万"}}
_SMALLEST_IN_UNITS = 1_000_000
_DIGITS = 4
# What an earlier interim period is compared by.
_RESULTS = {
    *("sales", "operating_profit", "ordinary_profit", "net_income", "operating_cash_flow"),
    *("operating_margin", "sales_growth", "profit_growth"),
}


def without_superseded(figures: Mapping[str, Figures]) -> dict[str, Figures]:
    """The sections, an interim period keeping only its results and what no later period gives."""
    kept, given_later = dict(figures), set[str]()
    for section in reversed([name for name in figures if "M_" in name]):
        if not section.startswith("12M_"):
            dropped = given_later - _RESULTS
            kept[section] = {name: x for name, x in figures[section].items() if name not in dropped}
        given_later |= figures[section].keys()
    return {section: own for section, own in kept.items() if own}


def in_units(value: Any, language: Language) -> Any:
    """Each large number as the reader of a reply would have it: `495.1bn`, or `4951億`.

    A model then has no zeros to count. The digits are cut off and not rounded, so that whatever it
    rounds them to is still a right way to write the true value.
    """
    if isinstance(value, Mapping):
        return {name: in_units(each, language) for name, each in value.items()}
    if not isinstance(value, int | float) or abs(value) < _SMALLEST_IN_UNITS:
        return value
    digits = str(int(abs(value)))
    power, unit = next(each for each in _UNITS[language].items() if each[0] < len(digits))
    point = len(digits) - power
    number = f"{digits[:point]}.{digits[point:_DIGITS]}".rstrip("0").removesuffix(".")
    return f"{'-' * (value < 0)}{number}{unit}"
