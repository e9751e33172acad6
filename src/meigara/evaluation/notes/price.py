"""What a company and its peers cost, as figures that a note can cite."""

from collections.abc import Iterable

import polars as pl

from meigara.evaluation.dossier import Figures, Row, known
from meigara.evaluation.peers import FEWEST_FOR_A_MEDIAN
from meigara.screening.shown import MULTIPLES, state_of

_WANTED_RETURN, _YEARS, _FINAL_PER = 0.08, 10, 15
IMPLIED_GROWTH = (
    f"implied_growth is the yearly growth of core profit, for {_YEARS} years, at which a buyer "
    f"would earn {_WANTED_RETURN:.0%} a year with dividends, if the PER then stood at {_FINAL_PER}."
)
_OWN = (
    *("close", "market_cap", "dividend_yield", "forecast_dividend_yield", "buyback_yield"),
    *("free_cash_flow_yield", "net_cash_ratio", "ev_to_ebitda"),
    *("return_1", "return_20", "return_120", "drawdown"),
)


def implied_growth(core_per: float, dividend_yield: float) -> float:
    """`(core_per / 15) ** (1 / 10) * 1.08 / (1 + dividend_yield) - 1`.

    The price must grow by the wanted return less the yield, which is taken to stay as it is, and
    profit must also make up for the PER's way to its final level.
    """
    rerating: float = (core_per / _FINAL_PER) ** (1 / _YEARS)
    return rerating * (1 + _WANTED_RETURN) / (1 + dividend_yield) - 1


def own_price(row: Row) -> Figures:
    """From a stock's row of `quant_scores`. A loss has no PER, and so implies no growth."""
    figures = _multiples(row) | {x: row[x] for x in _OWN if state_of(x, row) == "known"}
    if "core_per" in figures and "dividend_yield" in figures:
        figures["implied_growth"] = implied_growth(figures["core_per"], figures["dividend_yield"])
    return known(figures)


def peer_prices(scores: pl.DataFrame, sector: str, codes: Iterable[str]) -> dict[str, Figures]:
    """The multiples of some companies, and under `median` those of the sector, losses left out."""
    named = scores.filter(pl.col("code").is_in(list(codes))).to_dicts()
    alike = scores.filter(pl.col("sector") == sector, bool(sector))
    multiples = {name: 1 / alike[x].filter(alike[x] > 0) for name, x in MULTIPLES.items()}
    median = {
        name: round(values.to_frame().median().item(), 2)
        for name, values in multiples.items()
        if len(values) >= FEWEST_FOR_A_MEDIAN
    }
    return {row["code"]: _multiples(row) for row in named} | {"median": median}


def _multiples(row: Row) -> Figures:
    return {
        name: round(1 / row[inverse], 2)
        for name, inverse in MULTIPLES.items()
        if state_of(name, row) == "known"
    }
