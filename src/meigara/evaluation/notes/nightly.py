"""The night's notes, on watched stocks with material news.

1. News is material if it is of one of the `KINDS`, and stays so for `_NEWS_DAYS`. A night that
   is further behind the clock than that writes none, unless the user named its day.
2. The gravest kind goes first, then stocks that are held, then the largest change.
3. A stock is passed over if a night has paid for a note on it since that news, even in vain, or if
   it has a note on the same figures and filings. So the price move after results buys no second.
4. Notes are written before the slots, and may take `night_share` of the night's cap.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date

import polars as pl

from meigara import clock
from meigara.evaluation import timing
from meigara.evaluation.costs import accounts, ledger
from meigara.evaluation.messages import SHORTFALLS, Setback, UnavailableError
from meigara.evaluation.notes import preparing, stored
from meigara.evaluation.notes.buying import buy
from meigara.evaluation.notes.writing import Writing
from meigara.market.history import MarketHistory
from meigara.portfolio import holdings, watchlist
from meigara.storage import runs
from meigara.storage.access import MarketContext

KINDS = ("going_concern", "revision", "results", "current_report", "new_risks", "price_move")
STEP = "notes"
_NEWS_DAYS = 3  # trading days, the news's own included


def write(
    context: MarketContext,
    day: date,
    history: MarketHistory,
    events: pl.DataFrame,
    *,
    is_day_asked: bool = True,
) -> None:
    """Write the notes that are due, and leave word of any that failed. That names no stock."""
    accounts.put_right(context)
    try:
        writings = _due(context, day, history, events, is_day_asked=is_day_asked)
        outcomes = buy(context, _account(context, day), writings) if writings else []
    except UnavailableError as error:
        # The evaluations meet the same obstacle and tell of it, unless it is the writer's own.
        is_own = error.cause in ("no_price", "no_prompt")
        outcomes = [Setback(error.cause, str(error))] if is_own else []
    setbacks = [each for each in outcomes if isinstance(each, Setback)]
    told = [
        runs.Note.of(f"notes_{way}", {"count": count}, "warning" if way == "failed" else "info")
        for way, count in Counter(map(_way, setbacks)).items()
    ]
    # What was wrong with a reply may quote it, and so tell which stock is watched.
    causes = ", ".join(dict.fromkeys(each.cause for each in setbacks))
    if outcomes:
        said = [note.quoting(f"({causes})") for note in told]
        runs.set_notes(context.store, context.market.id, day, STEP, said)


def estimate(
    context: MarketContext,
    day: date,
    history: MarketHistory,
    events: pl.DataFrame,
    chosen: Collection[str],
    *,
    is_day_asked: bool = True,
) -> dict[str, float]:
    """The notes that would fit, and their likely costs by code. Nothing is sent or written.

    The reading of a stock that is also `chosen` is counted with its evaluation.
    """
    if context.track != "model":
        return {}
    left, found = ledger.balance(context.store, _account(context, day)).left, {}
    try:
        for writing in _due(context, day, history, events, is_day_asked=is_day_asked):
            code, requests = writing.dossier.code, writing.requests_to_come()
            cost = preparing.cost_of(context, requests)
            if cost.greatest > left:
                break
            left -= cost.likely
            own = preparing.cost_of(context, requests[-1:]) if code in chosen else cost
            found[code] = own.likely
    except UnavailableError:
        return {}
    return found


def _due(
    context: MarketContext,
    day: date,
    history: MarketHistory,
    events: pl.DataFrame,
    *,
    is_day_asked: bool,
) -> list[Writing]:
    store, market, settings = context.store, context.market.id, context.settings.evaluator
    first = context.market.calendar.shift(day, 1 - _NEWS_DAYS)
    tried = stored.last_tried(store, market, first)
    room = settings.notes.per_night - list(tried.values()).count(day)
    occasions: dict[str, str] = {}
    for code, kind, told_on in _news(context, day, events.filter(pl.col("date") >= first)):
        if tried.get(code, date.min) < told_on:
            occasions.setdefault(code, kind)
    behind = timing.days_behind(context.market.calendar, day, clock.now())
    if room <= 0 or not occasions or (behind > _NEWS_DAYS and not is_day_asked):
        return []
    role_set = preparing.roles_for(context, with_reader=settings.filings.read)
    due: list[Writing] = []
    for brief in preparing.gather(context, day, history, list(occasions)):
        code, brief = brief.dossier.code, brief if role_set.reader else replace(brief, texts=[])
        earlier = {note.disclosures_key for note in stored.of_stock(store, market, code, day)}
        if not brief.is_empty and brief.disclosures_key not in earlier and len(due) < room:
            due.append(preparing.writing_of(context, brief, role_set, occasions[code]))
    return due


def _news(
    context: MarketContext, day: date, events: pl.DataFrame
) -> Iterator[tuple[str, str, date]]:
    place, code = (context.store, context.market.id, day), pl.col("code")
    return (
        events.filter(code.is_in(watchlist.with_holdings(*place)), pl.col("kind").is_in(KINDS))
        .filter(pl.col("date") <= day)
        .sort(
            pl.col("kind").cast(pl.Enum(KINDS)),
            ~code.is_in(list(holdings.codes(*place))),
            -pl.col("change").abs().fill_null(0),
            code,
        )
        .select(code, "kind", "date")
        .iter_rows()
    )


def _account(context: MarketContext, day: date) -> ledger.Account:
    """The night's own, with its cap drawn in to what notes may still take."""
    store, settings = context.store, context.settings.evaluator
    night = ledger.night_account(context.market.id, day, settings.budget)
    share = settings.notes.night_share * night.cap_usd - stored.spent_on_writing(store, night.name)
    return replace(night, cap_usd=min(night.cap_usd, ledger.balance(store, night).spent + share))


def _way(setback: Setback) -> str:
    return "left_out" if setback.cause in SHORTFALLS else "failed"
