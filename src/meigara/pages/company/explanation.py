"""Read model: why one stock stands where it does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from meigara.errors import InputError
from meigara.evaluation import evaluations
from meigara.evaluation.notes import stored as notes
from meigara.evaluation.notes.note import CompanyNote
from meigara.evaluation.results import Evaluation
from meigara.learning.tables import PARTS
from meigara.pages.company.cards import Card, read_card
from meigara.pages.disclosures import read_latest_disclosure
from meigara.pages.queue import Choice
from meigara.pages.ranking import Ranking, Stock, read_ranking
from meigara.pages.stored_day import StoredDay
from meigara.rotation.nights import stored_nights
from meigara.rotation.relations.page import Relations, relations_of
from meigara.rotation.results.findings import Disclosure
from meigara.screening.formulas.own_metrics import OwnMetric, own_metrics
from meigara.screening.pillars import NEUTRAL, Part, standings
from meigara.screening.screens.saved import SavedScreens, read_own_figures, read_saved
from meigara.screening.shown import State, state_of
from meigara.settings.screening import PILLARS
from meigara.signals.readings import Reading


class ScoredMetric(NamedTuple):
    """A scored figure beside its peers' median: its sector's, or the market's if those are few."""

    name: str
    value: float | None
    median: float | None
    is_market_median: bool
    score: float | None
    lower_is_better: bool
    state: State
    part: Part
    own: OwnMetric | None = None


class Pillar(NamedTuple):
    """One of the five parts of `quant_score`."""

    name: str
    weight: float
    score: float | None
    metrics: list[ScoredMetric]


class Driver(NamedTuple):
    """The metric whose score did most to move a part of the total."""

    now: ScoredMetric
    before: ScoredMetric
    pillar_score: float
    pillar_score_before: float


class Passings(NamedTuple):
    """Who crossed a stock's rank. It fell by `newcomers + overtaken − overtook − leavers`."""

    newcomers: int
    overtaken: int
    overtook: int
    leavers: int


@dataclass(frozen=True)
class Explanation:
    """One stock on one day.

    `row` is its row of `quant_scores`.
    `drivers` is by part of the total, and `had_selection` is false where nobody at all was chosen.
    `evaluation_before` is the one in force on the day compared with, however many came since.
    `has_unknown_settings` says that the day's settings are assumed, and its scores do not fit them.
    """

    ranking: Ranking
    stock: Stock
    row: dict[str, Any]
    sector_size: int
    pillars: list[Pillar]
    has_unknown_settings: bool
    drivers: dict[str, Driver]
    passings: Passings | None
    choice: Choice | None
    had_selection: bool
    card: Card | None
    evaluation_before: Evaluation | None
    disclosure: Disclosure | None
    note: CompanyNote | None
    relations: Relations
    readings: list[Reading]
    screens: SavedScreens
    own_figures: list[tuple[OwnMetric, float | None, float | None]]


def read_explanation(
    today: StoredDay,
    code: str,
    since: StoredDay | None = None,
    ranking: Ranking | None = None,
    sound: pl.DataFrame | None = None,
) -> Explanation:
    """Explain a stock that was listed on the day. Its move is since `since`, or the day before.

    A caller that already has the `ranking` of those two days, or the company's `sound_statements`,
    may pass them.
    """
    ranking = ranking or read_ranking(today, since)
    if code not in ranking.by_code:
        raise InputError(f"{code} was not listed on {today.day}. Name another day with --date.")
    stock, choices = ranking.by_code[code], today.choices
    pillars, before = _pillars(today, code), since or today.previous
    nights = stored_nights(today.context)
    return Explanation(
        ranking=ranking,
        stock=stock,
        row=_row(today, code),
        sector_size=_sector(today, code).height,
        pillars=pillars,
        has_unknown_settings=today.scored_by.is_assumed and not today.scored_by.fits(today.scores),
        drivers=_drivers(pillars, today, before, code) if before and stock.move else {},
        passings=_passings(stock, ranking),
        choice=choices.get(code),
        had_selection=bool(choices),
        card=read_card(today, stock),
        evaluation_before=_in_force(before, code) if before and stock.move else None,
        disclosure=read_latest_disclosure(today.as_of, code, sound),
        note=next(iter(notes.of_stock(today.store, today.market.id, code, today.day)), None),
        relations=relations_of(today.graph, code, today.names, today.totals),
        readings=today.readings([code]).get(code, []),
        screens=today.keep("screens", lambda: read_saved(today.context, [today.day], nights)),
        own_figures=read_own_figures(today.context, today.day, code, nights),
    )


def _in_force(day: StoredDay, code: str) -> Evaluation:
    made_on = day.tiers.filter(code=code)["last_evaluated_on"].item()
    return evaluations.of_stock(day.store, day.market.id, day.run.track, code, made_on)[0]


def _sector(today: StoredDay, code: str) -> pl.DataFrame:
    return today.scores.join(today.scores.filter(code=code), "sector", how="semi")


def _row(today: StoredDay, code: str) -> dict[str, Any]:
    return next(today.scores.filter(code=code).iter_rows(named=True), {})


def _pillars(today: StoredDay, code: str, pillars: Sequence[str] = PILLARS) -> list[Pillar]:
    settings, row, own = today.scored_by, _row(today, code), own_metrics(today.settings)
    names = [name for pillar in pillars for name in settings.metrics_of(pillar)]
    found = standings(today.scores, code, names, settings.method)

    def metric(name: str) -> ScoredMetric:
        part, sector_peers, sector_median, market_median = found[name]
        is_suited, is_thin = part != "unsuited", sector_peers < settings.min_peers
        return ScoredMetric(
            name,
            row.get(name),
            (market_median if is_thin else sector_median) if is_suited else None,
            is_thin and is_suited,
            row.get(f"{name}_score"),
            settings.metrics[name].lower_is_better,
            state_of(name, row),
            part,
            own.get(name),
        )

    return [
        Pillar(
            pillar,
            settings.weights[pillar],
            row.get(f"{pillar}_score"),
            [metric(name) for name in settings.metrics_of(pillar)],
        )
        for pillar in pillars
    ]


def _drivers(
    pillars: list[Pillar], today: StoredDay, before: StoredDay, code: str
) -> dict[str, Driver]:
    """No metric is blamed for a part that the two days, or a rescore of one, scored differently."""
    drivers = {}
    others = (today.totals_scored_by, before.scored_by, before.totals_scored_by)
    parts = [each for each in pillars if each.name in PARTS]
    for now, then in zip(parts, _pillars(before, code, [x.name for x in parts]), strict=True):
        if now.score is None or then.score is None:
            continue
        if not all(today.scored_by.scores_alike(other, now.name) for other in others):
            continue
        # To be left out of the mean is to stand at the pillar's score.
        pushes = {
            Driver(new, old, now.score, then.score): (now.score - then.score)
            * (_score_or(new, now.score) - _score_or(old, then.score))
            for new, old in zip(sorted(now.metrics), sorted(then.metrics), strict=True)
            if _score_or(new, -1) != _score_or(old, -1)
        }
        if pushes:
            drivers[now.name] = max(pushes, key=pushes.__getitem__)
    return drivers


def _score_or(metric: ScoredMetric, otherwise: float) -> float:
    if metric.part == "scored" and metric.score is not None:
        return metric.score
    return NEUTRAL if metric.part == "neutral" else otherwise


def _passings(stock: Stock, ranking: Ranking) -> Passings | None:
    if not (stock.rank and stock.rank_before):
        return None
    then = stock.rank_before
    above, below = ranking.ranked[: stock.rank - 1], ranking.ranked[stock.rank :]
    overtaken = sum(1 for other in above if other.rank_before and other.rank_before > then)
    overtook = sum(1 for other in below if other.rank_before and other.rank_before < then)
    stayed_above = len(above) - stock.newcomers_above - overtaken
    return Passings(stock.newcomers_above, overtaken, overtook, then - 1 - stayed_above - overtook)
