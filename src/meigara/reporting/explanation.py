"""Read model: why one stock stands where it does."""

from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from meigara.errors import InputError
from meigara.reporting.briefing import Choice, read_choices
from meigara.reporting.cards import Card, read_card
from meigara.reporting.disclosures import Disclosure, read_latest_disclosure
from meigara.reporting.ranking import Ranking, Stock, read_ranking
from meigara.reporting.stored_day import StoredDay
from meigara.settings.screening import PILLARS


class Metric(NamedTuple):
    """A scored figure beside its peers' median: its sector's, or the market's if those are few."""

    name: str
    value: float | None
    median: float | None
    is_market_median: bool
    score: float | None
    lower_is_better: bool


class Pillar(NamedTuple):
    """One of the five parts of `quant_score`."""

    name: str
    weight: float
    score: float | None
    metrics: list[Metric]


class Passings(NamedTuple):
    """Who crossed a stock's rank. It fell by `newcomers + overtaken − overtook − leavers`."""

    newcomers: int
    overtaken: int
    overtook: int
    leavers: int


@dataclass(frozen=True)
class Explanation:
    """One stock on one day. `had_selection` is false where nobody at all was chosen."""

    ranking: Ranking
    stock: Stock
    sector_size: int
    pillars: list[Pillar]
    passings: Passings | None
    choice: Choice | None
    had_selection: bool
    card: Card | None
    disclosure: Disclosure | None


def read_explanation(today: StoredDay, code: str, since: StoredDay | None = None) -> Explanation:
    """Explain a stock that was listed on the day. Its move is since `since`, or the day before."""
    ranking = read_ranking(today, since)
    if code not in ranking.by_code:
        raise InputError(f"{code} was not listed on {today.day}. Name another day with --date.")
    stock, choices = ranking.by_code[code], read_choices(today)
    sector = today.scores.filter(pl.col("sector") == pl.lit(stock.sector, pl.String))
    return Explanation(
        ranking=ranking,
        stock=stock,
        sector_size=sector.height,
        pillars=_pillars(today, code, sector),
        passings=_passings(stock, ranking),
        choice=choices.get(code),
        had_selection=bool(choices),
        card=read_card(today, stock),
        disclosure=read_latest_disclosure(today.as_of, code),
    )


def _pillars(today: StoredDay, code: str, sector: pl.DataFrame) -> list[Pillar]:
    settings = today.settings.screening
    own = next(today.scores.filter(code=code).iter_rows(named=True), {})

    def metric(name: str) -> Metric:
        is_thin = sector[name].count() < settings.min_peers
        median = (today.scores if is_thin else sector).select(pl.median(name)).item()
        lower_is_better = settings.metrics[name].lower_is_better
        score = own.get(f"{name}_score")
        return Metric(name, own.get(name), median, is_thin, score, lower_is_better)

    known = {name: each for name, each in settings.metrics.items() if name in sector.columns}
    return [
        Pillar(
            pillar,
            getattr(settings.weights, pillar),
            own.get(f"{pillar}_score"),
            [metric(name) for name in known if known[name].pillar == pillar],
        )
        for pillar in PILLARS
    ]


def _passings(stock: Stock, ranking: Ranking) -> Passings | None:
    if not (stock.rank and stock.rank_before):
        return None
    then = stock.rank_before
    above, below = ranking.ranked[: stock.rank - 1], ranking.ranked[stock.rank :]
    overtaken = sum(1 for other in above if other.rank_before and other.rank_before > then)
    overtook = sum(1 for other in below if other.rank_before and other.rank_before < then)
    stayed_above = len(above) - stock.newcomers_above - overtaken
    return Passings(stock.newcomers_above, overtaken, overtook, then - 1 - stayed_above - overtook)
