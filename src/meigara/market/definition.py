"""All that sets one market apart from another. Code asks this, and never tests a market's name."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from meigara.market.calendar import Exchange
from meigara.settings.report import Language


@dataclass(frozen=True)
class Currency:
    """A currency, and how its amounts are written."""

    code: str
    patterns: Mapping[Language, str]  # with `{}` for the digits
    price_digits: Callable[[float], str]
    spellings: tuple[str, ...]  # in lower case, as a text may put it beside a figure


@dataclass(frozen=True)
class CodeRules:
    """How a market's stock codes are written."""

    examples: str
    # From text in upper case and half width. None where it is no code.
    stored_form: Callable[[str], str | None]
    # Its first group is the code with which a price file's name begins.
    in_file_name: re.Pattern[str]
    # Whether a stored code shows a preferred or other class share.
    is_class_share: Callable[[str], bool] = lambda code: False


@dataclass(frozen=True)
class MarketDefinition:
    """The facts of a market. What its user may choose is in the settings."""

    labels: Mapping[Language, str]
    exchange: Exchange
    currency: Currency
    index: str  # its broad stock index, as the table `indexes` names it
    # What its investors take from operating cash flow to get free cash flow.
    investment: Literal["investing_cash_flow", "capex"]
    codes: CodeRules
    encodings: tuple[str, ...]  # in which its users' files may be
