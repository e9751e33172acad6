"""A stock's figures as an investor reads them. A loss, a gap and "not meaningful" each differ.

A figure's name is a column of `quant_scores`, or one of `MULTIPLES`.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from meigara.render.numbers import MISSING
from meigara.render.wording import Wording
from meigara.screening.definitions import is_financial
from meigara.screening.metrics import METRICS, THIN_EQUITY
from meigara.screening.rebounds import RATES, rebound
from meigara.screening.tables import column_named

Row = Mapping[str, Any]
State = Literal["known", "loss", "gap", "not_meaningful", "low_base", "smaller_loss"]

# Each multiple of the price, and the yield of which it is the inverse.
MULTIPLES = {
    "per": "earnings_yield",
    "forecast_per": "forecast_earnings_yield",
    "core_per": "core_earnings_yield",
    "pbr": "book_to_price",
}
# Core profit gets a mention once it is under this share of net income.
_NOTABLY_LESS = 0.8
_EBITDA = ("operating_profit_ttm", "depreciation_ttm")


class Shown(NamedTuple):
    """A figure's text, and its value to sort by, which is None unless its `state` is `known`."""

    text: str
    value: float | None
    state: State


def shown(name: str, row: Row, words: Wording) -> Shown:
    """A figure from a stock's row of `quant_scores`."""
    state = state_of(name, row)
    value = row[MULTIPLES.get(name, name)] if state == "known" else None
    if value and name in MULTIPLES:
        value = 1 / value
    return Shown(text(name, value, state, words), value, state)


def text(name: str, value: float | None, state: State, words: Wording) -> str:
    """A figure, or what stands in its place."""
    if state == "known":
        return formatted(name, value, words)
    return MISSING if state == "gap" else words(f"figure.{state}")


def formatted(name: str, value: float | None, words: Wording) -> str:
    """Any value in a figure's format, such as its peers' median."""
    form = "multiple" if name in MULTIPLES else column_named(name).format
    return str(getattr(words.numbers, form)(value))


def label(name: str, words: Wording, market: str = "") -> str:
    """A figure's name, as the market's investors say it. It tells trailing from forecast."""
    for key in (f"figure.{market}.{name}", f"figure.{name}"):
        if key in words:
            return words(key)
    return column_named(name).label(words.language)


def valuation(row: Row, words: Wording, market: str) -> list[tuple[str, Shown]]:
    """The labelled figures that say what a stock costs, each forecast beside its trailing one.

    A forecast is left out where there is none, and core PER unless one-offs swell net income.
    """
    net, core = row.get("net_income_ttm"), row.get("core_net_income_ttm")
    has_one_offs = net is not None and core is not None and max(core, 0) < _NOTABLY_LESS * net
    names = (
        *("market_cap", "per", *(["core_per"] if has_one_offs else []), "forecast_per", "pbr"),
        *("dividend_yield", "forecast_dividend_yield"),
    )
    return [
        (label(name, words, market), figure)
        for name in names
        if (figure := shown(name, row, words)).state != "gap" or not name.startswith("forecast_")
    ]


def state_of(name: str, row: Row) -> State:
    """Whether a figure is known, and if not, why not."""
    value, is_in_finance = row.get(MULTIPLES.get(name, name)), is_financial(row.get("sector"))
    if name in METRICS and METRICS[name].suits == "non_financial" and is_in_finance:
        return "not_meaningful"
    if value is not None:
        if name in MULTIPLES and value <= 0:
            return "not_meaningful" if name == "pbr" or value == 0 else "loss"
        if name in RATES and value < -1:  # only a loss is down by more than everything
            return "loss"
        return rebound(name, row) or "known"
    if name in ("roe", "core_roe") and _is_at_most(row.get("equity"), 0):
        return "not_meaningful"
    if (
        name == "core_roe"
        and not is_in_finance
        and _is_at_most(row.get("equity_ratio"), THIN_EQUITY)
    ):
        return "not_meaningful"
    if name == "interest_cover" and row.get("interest_expense_ttm") == 0:
        return "not_meaningful"
    if name == "ev_to_ebitda" and None not in (parts := [row.get(part) for part in _EBITDA]):
        return "loss" if sum(filter(None, parts)) <= 0 else "gap"
    return "gap"


def _is_at_most(value: float | None, limit: float) -> bool:
    return value is not None and value <= limit
