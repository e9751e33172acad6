"""The reading tools about stocks. They say what the report says, in the same sentences."""

from dataclasses import asdict, dataclass, replace
from typing import Literal, Self

from pydantic import Field

from meigara import clock
from meigara.assistant.tools import (
    OUTSIDE,
    Day,
    Json,
    OfStock,
    Paged,
    Scope,
    StockName,
    outside,
    stored_day,
    tool,
)
from meigara.errors import InputError
from meigara.evaluation.evaluations import of_day, of_stock
from meigara.evaluation.results import Evaluation
from meigara.filings.as_of import FilingsAsOf
from meigara.pages import sentences
from meigara.pages.company.cards import read_card
from meigara.pages.company.explanation import read_explanation
from meigara.pages.company.page import company_page
from meigara.pages.disclosures import read_disclosures, read_latest_disclosure
from meigara.pages.filtering import Query, find_stocks
from meigara.pages.morning import overview
from meigara.pages.morning.briefing import Briefing, read_briefing
from meigara.pages.ranking import Stock, read_ranking
from meigara.pages.stored_day import StoredDay
from meigara.render.data import as_outline
from meigara.render.page import as_text
from meigara.render.wording import Wording
from meigara.rotation.filed import told_filings
from meigara.rotation.relations.page import Related, read_network
from meigara.rotation.results.wording import disclosed
from meigara.rotation.tables import EVENTS
from meigara.storage import runs
from meigara.storage.access import MarketContext

_SINCE = "Compare with this day. Default: the previous one."
_STANDING = ("rank", "rank_before", "tier", "total", "quant_score", "is_watched")


class _Changes(Paged):
    of: Literal["watchlist", "market"] = "watchlist"
    since: Day | None = Field(default=None, description=_SINCE)


class _Explain(OfStock):
    date: Day | None = None
    since: Day | None = Field(default=None, description=_SINCE)


class _Ranking(Paged):
    date: Day | None = None
    tier: int | None = Field(default=None, ge=1, le=4)
    by: Literal["total", "quant_score"] = "total"


class _Evaluations(Paged):
    stock: StockName | None = None
    date: Day | None = None
    limit: int = Field(default=5, ge=1, le=20)


class _Relations(OfStock, Paged):
    pass


@dataclass(frozen=True)
class _Day:
    """One market's latest day, as `changes` tells it."""

    today: StoredDay
    briefing: Briefing
    words: Wording

    @classmethod
    def read(cls, context: MarketContext, since: Day | None) -> Self:
        today = stored_day(context)
        return cls(today, _briefing(today, since), context.words)

    def heading(self) -> Json:
        briefing, words, calendar = self.briefing, self.words, self.today.market.calendar
        closed = calendar.latest_closed(clock.now())
        notices = [as_text(notice.text) for notice in overview.notices(briefing, words)]
        return {
            "market": briefing.ranking.market,
            "date": self.today.day,
            "trading_days_old": calendar.days_between(self.today.day, closed),
            "compared_with": briefing.ranking.compared_with,
            "track": briefing.ranking.track,
            "watched": len(self.today.watched),
            "health": overview.health(briefing, words),
            "formula": overview.ranking_legend(briefing.ranking, words, with_moves=False),
            # A notice may quote what a model or a service answered.
            "notices": outside(notices) if notices else [],
        }

    def watched(self) -> list[Stock]:
        return [stock for stock in self.briefing.ranking.stocks if stock.is_watched]

    def notable(self) -> list[Stock]:
        told = self.briefing
        codes = {*told.notable_moves, *told.disclosures, *told.price_moves, *told.filings}
        return [s for s in told.ranking.stocks if s.code in codes or s.tier != s.tier_before]

    def news(self, stock: Stock) -> list[str]:
        return sentences.news(stock, self.briefing, self.words)

    def change(self, stock: Stock) -> Json:
        briefing, words, news = self.briefing, self.words, self.news(stock)
        card, choice = briefing.cards.get(stock.code), briefing.choices.get(stock.code)
        disclosure, move = briefing.disclosures.get(stock.code), sentences.move(stock, words)
        filed = sentences.filing_sentences(stock.code, briefing, words)
        more: Json = {
            "filings": [each.filing.url or each.filing.filing_id for each in filed.values()],
            "move": move not in news and move,
            "disclosed_on": disclosure and disclosure.disclosed_on,
            "newly_ranked_above_it": stock.rank_before and stock.newcomers_above,
            "chosen_for": choice and sentences.reason(choice, words),
        }
        if card and stock.is_newly_evaluated:
            card = card.worded(words)
            moved = [each for each in card.categories if each.change]
            why = {each.name: f"{each.change:+}: {each.justification}" for each in moved}
            more["new_evaluation"] = outside({"summary": card.evaluation.summary, **why})
            # Results often wait some days for a slot, and are still why the score moved.
            if not disclosure and (last := read_latest_disclosure(self.today.as_of, stock.code)):
                more["last_results"] = [str(last.disclosed_on), *disclosed(last, words)]
        return {
            "market": briefing.ranking.market,
            "code": stock.code,
            "name": stock.name_in(words.language),
            "standing": sentences.standing(stock, briefing.ranking, words),
            "news": [outside(x) if x in filed and filed[x].filing.holding else x for x in news],
            **{name: value for name, value in more.items() if value},
        }


def changes(scope: Scope, asked: _Changes) -> Json:
    """What changed for the person's watched stocks, and why: results, forecasts, price moves, new
    evaluations, and each move in the total by its parts. Start here. `of=market` gives the notable
    changes of all stocks."""
    days = [_Day.read(context, asked.since) for context in scope.contexts(asked.market)]
    stocks = [
        (day, stock)
        for day in days
        for stock in (day.watched() if asked.of == "watchlist" else day.notable())
    ]
    stocks.sort(key=lambda each: not each[0].news(each[1]))
    page = asked.page("stocks", stocks, lambda each: each[0].change(each[1]))
    return {"days": [day.heading() for day in days], **page}


def explain(scope: Scope, asked: _Explain) -> Json:
    """Why one stock stands where it does: its move, each metric beside its peers, its latest
    results, and its evaluation with the evidence."""
    context, found = scope.find(asked.market, asked.stock)
    today, words = stored_day(context, asked.date), context.words
    told = read_explanation(today, found.company.code, _earlier(today, asked.since))
    stock = told.stock
    made = of_stock(scope.store, context.market.id, today.run.track, stock.code, today.day)
    is_newer = made and made[0].date != stock.last_evaluated_on and made[0].expires_on > today.day
    outline = as_outline(company_page(told, words), OUTSIDE)
    if card := told.card:
        outline["evaluation"] |= {**_scores(card.evaluation), "change": card.change}
    return {
        **{"market": context.market.id, "date": today.day, **_row(stock, words)},
        "compared_with": told.ranking.compared_with,
        **{"evaluation": None} | outline,
        "newer_evaluation": described(made[0]) if is_newer else None,
    }


def ranking(scope: Scope, asked: _Ranking) -> Json:
    """A day's ranking, best first. By `total` it holds the evaluated stocks; by `quant_score`, all
    that pass the filters."""
    context = scope.context(asked.market)
    read, words = read_ranking(stored_day(context, asked.date)), context.words
    by_total = asked.by == "total" and bool(read.ranked)
    among = read.ranked if by_total else sorted(read.passing, key=lambda s: s.quant_rank or 0)
    stocks = find_stocks(read, Query([f"tier{asked.tier}"] if asked.tier else []), among)
    return {
        **{"market": read.market, "date": read.day, "track": read.track},
        "by": overview.ranking_legend(read, words, with_moves=False) if by_total else "quant_score",
        **asked.page("stocks", stocks, lambda stock: _row(stock, words)),
    }


def evaluations(scope: Scope, asked: _Evaluations) -> Json:
    """One stock's evaluations up to `date`, newest first; or with no stock, those of one day."""
    if asked.stock:
        context, stock = scope.find(asked.market, asked.stock)
        today = stored_day(context, asked.date)
        place = (scope.store, context.market.id, today.run.track)
        found = of_stock(*place, stock.company.code, today.day)
    else:
        context = scope.context(asked.market)
        today = stored_day(context, asked.date)
        found = of_day(scope.store, context.market.id, today.run.track, today.day)
    names = dict(today.scores.select("code", "name").iter_rows())
    page = asked.page("evaluations", found, lambda e: {"name": names.get(e.code), **described(e)})
    return {"market": context.market.id, "track": today.run.track, **page}


def relations(scope: Scope, asked: _Relations) -> Json:
    """A stock's themes and competitors, the surest first. `related_score` is only context."""
    context, stock = scope.find(asked.market, asked.stock)
    day = stored_day(context).day
    known = read_network(scope.store, context.market, context.settings, day).of(stock.company.code)
    return {
        **{"market": context.market.id, "date": day, "code": known.code},
        "related_score": known.related_score,
        **asked.page("relations", known.related, _related),
    }


def described(evaluation: Evaluation) -> Json:
    """An evaluation's scores, and its words marked as outside data."""
    said = {name: getattr(evaluation, name) for name in ("summary", "catalysts", "risks")}
    return _scores(evaluation) | outside(said)


def _scores(evaluation: Evaluation) -> Json:
    facts = ("code", "date", "backend", "model", "grade", "business_score", "confidence", "scores")
    is_in_ranking = evaluation.entered_on is not None
    return {name: getattr(evaluation, name) for name in facts} | {"is_in_ranking": is_in_ranking}


def _earlier(today: StoredDay, since: Day | None) -> StoredDay | None:
    """The last completed day up to `since`, so that a weekend serves too."""
    if since is None:
        return None
    if since >= today.day:
        raise InputError(f"`since` must be before {today.day}, the day that is read.")
    days = runs.between(today.store, today.market.id, last=since)
    day = max((run.date for run in days if run.status == "completed"), default=since)
    return StoredDay.of(today.store, today.market, today.settings, day)


def _briefing(today: StoredDay, since: Day | None) -> Briefing:
    """The day's briefing, its news reaching back to `since`."""
    briefing, before = read_briefing(today, with_amounts=False), _earlier(today, since)
    if before is None:
        return briefing
    read, least = read_ranking(today, before), today.settings.report.notable_move
    first = today.market.calendar.shift(before.day, 1)
    events = today.store.daily.read(EVENTS, today.market.id, first, today.day)
    cards = (read_card(today, stock) for stock in read.stocks if stock.is_newly_evaluated)
    return replace(
        briefing,
        ranking=read,
        cards={card.stock.code: card for card in cards if card},
        disclosures={d.code: d for d in read_disclosures(today.as_of, before.day, read.by_code)},
        filings=told_filings(
            FilingsAsOf(today.store, today.market.id, today.day), first, today.watched
        ),
        price_moves=dict(events.filter(kind="price_move").select("code", "change").iter_rows()),
        notable_moves={s.code for s in read.stocks if s.move and abs(s.move.total) >= least},
    )


def _row(stock: Stock, words: Wording) -> Json:
    name = stock.name_in(words.language)
    row = {"code": stock.code, "name": name, **{key: getattr(stock, key) for key in _STANDING}}
    return row | ({"score_origin": stock.origin} if stock.origin in sentences.ORIGIN_MARKS else {})


def _related(related: Related) -> Json:
    facts = asdict(related)
    return outside({name: facts.pop(name) for name in ("name", "source")}) | facts


TOOLS = (
    tool("read", _Changes, changes),
    tool("read", _Explain, explain),
    tool("read", _Ranking, ranking),
    tool("read", _Evaluations, evaluations),
    tool("read", _Relations, relations),
)
