"""Why a stock may be worth a look, from its own figures and never from its scores."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import polars as pl

from meigara.render.wording import Wording
from meigara.screening.pillars import peers
from meigara.screening.scored_by import ScoredBy
from meigara.screening.shown import state_of

_COMPARED = ("core_forecast_yield", "core_earnings_yield", "core_roe")
_MOST_REASONS = 2
# The least that is worth a mention. A reason's strength is its figure over this.
_CHEAPER, _RAISED, _GROWN, _ROE, _YIELD, _NET_CASH, _RISEN = 0.15, 0.05, 0.1, 0.1, 0.03, 0.25, 0.25
# So that one wild figure does not always lead.
_STRONGEST = 3


class Reason(NamedTuple):
    """A kind of reason with its figures. A caution has no strength."""

    kind: str
    figures: Mapping[str, Any]
    strength: float = 0

    def worded(self, words: Wording) -> str:
        among = words(f"why.among.{self.figures.get('among', 'sector')}")
        return words(f"why.{self.kind}", **{**self.figures, "among": among})


def reasons_of(
    scores: pl.DataFrame, scored_by: ScoredBy, codes: Collection[str]
) -> dict[str, list[Reason]]:
    """Each stock's two strongest reasons, after a caution if it has lately cut its forecast.

    Medians are those that `explain` shows: the sector's, or the market's where that is small.
    """
    medians: dict[str, dict[str | None, float]] = {}
    for name in _COMPARED:
        among = peers(scores, name, scored_by.method)
        sectors = among.drop_nulls().group_by("sector").agg(pl.median(name), pl.len())
        large = sectors.filter(pl.col("len") >= scored_by.min_peers).drop("len")
        medians[name] = dict(large.iter_rows()) | {None: among.select(pl.median(name)).item()}
    rows = scores.filter(pl.col("code").is_in(list(codes))).iter_rows(named=True)
    return {row["code"]: _chosen(row, medians) for row in rows}


def _chosen(row: Mapping[str, Any], medians: Mapping[str, Mapping[Any, float]]) -> list[Reason]:
    strong = [each for each in _reasons(row, medians) if each.strength >= 1]
    strong.sort(key=lambda each: -min(each.strength, _STRONGEST))
    chosen = strong[:_MOST_REASONS]
    if (
        not any(each.kind.startswith("cheap") for each in chosen[:1])
        and len(chosen) < _MOST_REASONS
    ):
        chosen += _price(row)
    if (revision := row["revision_60"] or 0) <= -_RAISED:
        chosen.insert(1, Reason("cut", {"change": -revision}))
    return chosen


def _reasons(
    row: Mapping[str, Any], medians: Mapping[str, Mapping[Any, float]]
) -> Iterator[Reason]:
    def own(name: str) -> float:
        return row[name] if state_of(name, row) == "known" else 0

    def usual(name: str) -> tuple[float, str]:
        is_own = row["sector"] is not None and row["sector"] in medians[name]
        return medians[name][
            row["sector"] if is_own else None
        ] or 0, "sector" if is_own else "market"

    name = "core_earnings_yield" if row["core_forecast_yield"] is None else "core_forecast_yield"
    median, among = usual(name)
    if own(name) > median > 0:
        kind = "cheap_forecast" if name == "core_forecast_yield" else "cheap"
        figures = {"own": 1 / own(name), "usual": 1 / median, "among": among}
        yield Reason(kind, figures, (own(name) / median - 1) / _CHEAPER)
    # From a loss, growth is 100% or more and says nothing. So it is left out from there on.
    if 0 < (revision := own("revision_60")) < 1 and own("forecast_earnings_yield") > 0:
        yield Reason("raised", {"change": revision}, revision / _RAISED)
    profit = "operating_profit" if own("operating_profit_ttm") else "core_profit"
    grown, sales = own(f"{profit}_growth"), own("sales_growth")
    if 0 < grown < 1 and sales > 0 and own("core_net_income_ttm") > 0:
        yield Reason(f"grown.{profit}", {"sales": sales, "profit": grown}, grown / _GROWN)
    median, among = usual("core_roe")
    if (roe := own("core_roe")) > 1.2 * median:
        yield Reason("roe", {"own": roe, "usual": median, "among": among}, roe / _ROE)
    paid = "dividend_yield" if row["forecast_dividend_yield"] is None else "forecast_dividend_yield"
    yield Reason(paid, {"own": own(paid)}, own(paid) / _YIELD)
    yield Reason("net_cash", {"own": own("net_cash_ratio")}, own("net_cash_ratio") / _NET_CASH)
    yield Reason("risen", {"change": own("return_120")}, min(own("return_120") / _RISEN, 1))


def _price(row: Mapping[str, Any]) -> list[Reason]:
    """What it costs, for a stock with little that stands out."""
    earned, book = row["core_earnings_yield"] or 0, row["book_to_price"] or 0
    if book <= 0:
        return []
    figures = {"per": 1 / earned if earned > 0 else None, "pbr": 1 / book}
    return [Reason("price" if earned > 0 else "book", figures)]
