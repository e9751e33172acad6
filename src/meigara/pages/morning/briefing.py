"""Read model: all that the morning's report and digest say about one market's day."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from meigara.evaluation.costs.spending import spent_on
from meigara.evaluation.notes.note import CompanyNote
from meigara.evaluation.notes.stored import of_night
from meigara.filings.news import FilingNews
from meigara.learning import records
from meigara.learning.headline import Headline
from meigara.pages.company.cards import Card, read_card
from meigara.pages.disclosures import read_disclosures
from meigara.pages.morning.own import OwnStocks, read_own
from meigara.pages.morning.reasons import Reason, reasons_of
from meigara.pages.queue import Choice
from meigara.pages.ranking import FailedFilter, Ranking, Stock, read_ranking
from meigara.pages.stored_day import StoredDay
from meigara.rotation.nights import stored_nights
from meigara.rotation.relations.page import Relations, relations_of
from meigara.rotation.results.findings import Disclosure
from meigara.screening.screens.saved import SavedScreens, read_saved
from meigara.signals.readings import Reading
from meigara.storage import runs
from meigara.storage.runs import Note

_TOP_FIGURES = 20
_QUANT_CANDIDATES = 3
_FEW_UNSOUND = 0.1
_WATCHED_CARDS = 30


class RunSpending(NamedTuple):
    """US dollars spent on this run, and by the workspace in the month up to it."""

    day: float
    month: float
    cap: float


class Breadth(NamedTuple):
    """How many of the stocks that traded rose and fell, and the median's change."""

    rose: int
    fell: int
    median: float | None


@dataclass(frozen=True)
class Briefing:
    """One day. Every mapping is by code, in the order to read it: watched stocks first.

    Attributes
    ----------
    traded
        How many listed stocks have an accepted close on the day.
    filings
        The news in watched stocks' filings, the gravest first.
    ripples
        The competitor whose news touched a stock.
    candidates
        The stocks not watched that entered Tier 1, or with no ranking, the best by quant score.
    leaders
        The top `report.top_cards` stocks on the rules track, whose cards are made of figures.
    reasons
        Why each candidate and leader may be worth a look.
    relations, readings
        Of the stocks that have a card; readings also of the other watched stocks.
    notable_moves
        The codes whose total moved by `report.notable_move` or more.
    notable_results
        The codes in Tier 1 that disclosed, and those that pass the filters and revised a
        forecast enough to make an event.
    unlisted
        Watched codes that were not listed on the day.
    delisted
        The stocks that had a tier on the day before, and are no longer listed.
    """

    ranking: Ranking
    traded: int
    notes: list[Note]
    choices: dict[str, Choice]
    cards: dict[str, Card]
    relations: dict[str, Relations]
    readings: dict[str, list[Reading]]
    disclosures: dict[str, Disclosure]
    filings: dict[str, list[FilingNews]]
    price_moves: dict[str, float]
    ripples: dict[str, str]
    own: OwnStocks
    company_notes: list[CompanyNote]
    breadth: Breadth
    candidates: list[Stock]
    leaders: list[Stock]
    reasons: dict[str, list[Reason]]
    notable_moves: set[str]
    notable_results: list[str]
    unlisted: list[str]
    delisted: list[Stock]
    spending: RunSpending
    headline: Headline
    screens: SavedScreens

    @property
    def watched(self) -> list[Stock]:
        return [stock for stock in self.ranking.stocks if stock.is_watched]

    @property
    def evaluated(self) -> int:
        return sum(choice.status == "evaluated" for choice in self.choices.values())

    @property
    def awaited(self) -> int:
        return sum(choice.status == "submitted" for choice in self.choices.values())

    @property
    def setbacks(self) -> list[Choice]:
        """The choices that failed or were left out."""
        return [each for each in self.choices.values() if each.is_setback]

    @property
    def is_sound(self) -> bool:
        return not self.setbacks and all(note.level != "warning" for note in self.notes)

    @property
    def new_in_top_tier(self) -> list[Stock]:
        return [stock for stock in self.ranking.ranked if stock.tier == 1 != stock.tier_before]

    @property
    def tier_changes(self) -> list[Stock]:
        """The stocks that had a tier and now have another, or none."""
        moved = [each for each in self.ranking.stocks if each.tier_before not in (None, each.tier)]
        return sorted([*moved, *self.delisted], key=lambda stock: not stock.is_watched)

    def figures(self) -> dict[str, Any]:
        """The key figures that the report shows, kept with it so that they can be checked."""
        ranking = self.ranking
        return {
            "track": ranking.track,
            "listed": len(ranking.stocks),
            "passed": len(ranking.passing),
            "ranked": len(ranking.ranked),
            "selected": len(self.choices),
            "evaluated": self.evaluated,
            "top": [
                {"code": stock.code, "rank": stock.rank, "total": stock.total, "tier": stock.tier}
                for stock in ranking.ranked[:_TOP_FIGURES]
            ],
        }


def read_briefing(today: StoredDay, *, with_amounts: bool = True) -> Briefing:
    """Gather the day. It holds nothing from a later day, and nothing from the clock.

    Only the owner may read one `with_amounts`. Without them, a holding is just a watched stock.
    """
    store, market, settings = today.store, today.market.id, today.settings
    ranking = read_ranking(today)
    cards, disclosures = _cards(today, ranking), read_news(today, ranking)
    price_moves = today.events.filter(kind="price_move").select("code", "change")
    least = settings.report.notable_move
    told_on = _last_told(today)
    own = read_own(today, told_on, disclosures, with_amounts=with_amounts)
    candidates = _candidates(ranking)
    leaders = ranking.ranked[: settings.report.top_cards] if ranking.track == "rules" else []
    shown = [stock.code for stock in (*candidates, *leaders)]
    traded = today.scores.filter(pl.col("days_since_trade") == 0)
    return Briefing(
        ranking=ranking,
        traded=traded.height,
        notes=_notes(today),
        choices=today.choices,
        cards=cards,
        relations={
            code: relations_of(today.graph, code, today.names, today.totals)
            for code in (*cards, *shown)
        },
        readings=today.readings({*cards, *shown, *today.watched}),
        disclosures=disclosures,
        filings={code: list(each.filings) for code, each in own.stocks.items() if each.filings},
        price_moves=dict(price_moves.iter_rows()),
        ripples=dict(today.events.filter(kind="ripple").select("code", "origin").iter_rows()),
        own=own,
        company_notes=of_night(store, market, today.day),
        breadth=_breadth(traded["return_1"]),
        candidates=candidates,
        leaders=leaders,
        reasons=reasons_of(today.scores, today.scored_by, shown),
        notable_moves={s.code for s in ranking.stocks if s.move and abs(s.move.total) >= least},
        notable_results=_notable(disclosures, ranking, settings.rotation.events.min_revision),
        unlisted=[code for code in today.watched if code not in ranking.by_code],
        delisted=_delisted(today, ranking),
        spending=RunSpending(*spent_on(store, today.run), settings.evaluator.budget.monthly_usd),
        headline=records.headline(store, market, today.run.track, today.day, settings),
        screens=read_saved(today.context, [told_on, today.day], stored_nights(today.context)),
    )


def read_news(
    today: StoredDay, ranking: Ranking, after: date | None = None
) -> dict[str, Disclosure]:
    """What was disclosed after a day, by default the trading day before.

    Watched stocks come first, then the others in ranking order.
    """
    eve = after or today.market.calendar.shift(today.day, -1)
    found = {each.code: each for each in read_disclosures(today.as_of, eve, ranking.by_code)}
    stocks = sorted(ranking.stocks, key=lambda stock: not stock.is_watched)
    return {stock.code: found[stock.code] for stock in stocks if stock.code in found}


def _notes(today: StoredDay) -> list[Note]:
    """Some company's figures are unsound every night. That is no alarm while they are few.

    A doubt about one of the user's stocks is told among what needs attention.
    """
    few = _FEW_UNSOUND * today.scores.height
    return [
        replace(note, level="info")
        if note.kind == "unsound_figures" and note.figures["count"] <= few
        else note
        for note in runs.notes(today.store, today.market.id, today.day)
    ]


def _last_told(today: StoredDay) -> date:
    """The last day before that was not caught up, since nobody was told of those."""
    told = (run.date for run in today.ranked_before(today.run.track) if run.kind != "catch_up")
    return max(told, default=today.market.calendar.shift(today.day, -1))


def _breadth(moves: pl.Series) -> Breadth:
    move = pl.col(moves.name)
    counts = {"rose": (move > 0).sum(), "fell": (move < 0).sum(), "median": move.median()}
    return Breadth(*moves.to_frame().select(**counts).row(0))


def _candidates(ranking: Ranking) -> list[Stock]:
    if ranking.ranked:
        return [x for x in ranking.ranked if x.tier == 1 != x.tier_before and not x.is_watched]
    return [stock for stock in ranking.passing if not stock.is_watched][:_QUANT_CANDIDATES]


def _cards(today: StoredDay, ranking: Ranking) -> dict[str, Card]:
    top = today.settings.report.top_cards
    watched = [stock.code for stock in ranking.stocks if stock.is_watched][:_WATCHED_CARDS]
    # A first pass or a peak of results brings hundreds. The night's own choices are shown first.
    chosen, most = set(today.choices), 2 * today.market.settings.slots.total
    new = [stock.code for stock in ranking.stocks if stock.is_newly_evaluated]
    new = sorted(new, key=lambda code: code not in chosen)[: max(most, _WATCHED_CARDS)]
    if ranking.track == "rules":  # which get no card, and are read only for the night's news
        top, watched = 0, []
    shown = [
        stock
        for stock in ranking.stocks
        if stock.code in watched or stock.code in new or (stock.rank or top + 1) <= top
    ]
    shown.sort(key=lambda stock: (not stock.is_watched, not stock.is_newly_evaluated))
    return {stock.code: card for stock in shown if (card := read_card(today, stock))}


def _delisted(today: StoredDay, ranking: Ranking) -> list[Stock]:
    before = today.previous
    if before is None:
        return []
    gone = set(before.tiers.drop_nulls("tier")["code"]) - ranking.by_code.keys()
    return [
        replace(
            stock,
            rank=None,
            tier=None,
            quant_rank=None,
            move=None,
            rank_before=stock.rank,
            tier_before=stock.tier,
            passed_before=True,
            failed_filters=[FailedFilter("delisted", None, 0)],
        )
        for stock in (read_ranking(before).ranked if gone else [])
        if stock.code in gone
    ]


def _notable(disclosures: dict[str, Disclosure], ranking: Ranking, least: float) -> list[str]:
    """Large revisions come before results alone, and better tiers before larger changes."""

    def is_large(code: str) -> bool:
        return ranking.by_code[code].passes and abs(disclosures[code].revision) >= least

    def order(code: str) -> tuple[bool, int, float]:
        tier = min(ranking.by_code[code].tier or 3, 3)
        return not is_large(code), tier, -abs(disclosures[code].revision)

    codes = [code for code in disclosures if is_large(code) or ranking.by_code[code].tier == 1]
    return sorted(codes, key=order)
