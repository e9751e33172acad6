"""Deciding which day a run is for, and what that day needs."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Literal

from meigara import clock
from meigara.errors import InputError, MeigaraError
from meigara.market.history import listed_on
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.sources.market_data import has_prices
from meigara.storage import runs
from meigara.storage.access import MarketContext, reading
from meigara.storage.runs import Note
from meigara.storage.store import Store
from meigara.workspace import Workspace

Action = Literal[
    "night", "rescore", "already_done", "closed", "never_run", "nothing_due", "wait", "no_new_data"
]


class NotYetError(MeigaraError):
    """A scheduled run cannot do its day now, and should try again in a while."""


@dataclass(frozen=True)
class Due:
    """The day that a scheduled run is for, and whether there is time left to wait for its data."""

    day: date
    may_wait: bool


@dataclass(frozen=True)
class Plan:
    """What to do for `day`, after catching up the `missed` trading days before it."""

    action: Action
    day: date
    missed: tuple[date, ...] = ()
    notes: tuple[Note, ...] = ()


def markets_in_use(workspace: Workspace, asked: MarketId | None = None) -> list[MarketId]:
    """The markets with a live source or stored prices, or just the one `asked` for."""
    markets = [asked] if asked else list(MARKET_IDS)
    in_use = {market for market in markets if workspace.settings.markets[market].source != "files"}
    if len(in_use) < len(markets) and (not in_use or Store.exists(workspace.data_dir)):
        with reading(workspace) as store:
            in_use |= {market for market in markets if has_prices(store, market)}
    if not in_use:
        market = markets[0]
        raise InputError(
            f"No prices are stored for {' or '.join(markets)}. Load some with `meigara import "
            f"--market {market} FOLDER`, or set markets.{market}.source in meigara.toml."
        )
    return [market for market in markets if market in in_use]


def refuse_future(workspace: Workspace, market: MarketId, day: date) -> None:
    """A trading day can be run only once its session has ended."""
    calendar = workspace.market(market).calendar
    if day > (latest := calendar.latest_closed(clock.now())) and calendar.is_open(day):
        raise InputError(
            f"{market} has not closed on {day} yet. The latest closed day is {latest}."
        )


def refuse_unpriced(context: MarketContext, day: date) -> None:
    """A trading day can be run only if the stored prices reach it, and begin by then."""
    market, calendar = context.market.id, context.market.calendar
    run = runs.find(context.store, market, day)
    if not calendar.is_open(day) or (run and run.status == "completed"):
        return
    closed = calendar.latest_closed(clock.now())
    first, last = context.as_of(closed).first_price_day(), _latest_priced(context, closed)
    if not (first or last) <= day <= last:
        is_thin = context.as_of(day).latest_trade_day() == day
        why = _thin_note(context, day).message if is_thin else f"{market} has no prices for {day}."
        raise InputError(
            f"{why} The days with prices are {first} to {last}. Name one of those, or load more "
            "with `meigara import` or `meigara sync`."
        )


def drop_runs_past_the_data(context: MarketContext) -> None:
    """Forget that days beyond the last one with enough prices failed the data check.

    Such a day has not been run yet, and will be once its prices come.
    """
    store, market = context.store, context.market.id
    since = runs.latest_completed(store, market) or date.min
    failed = [run.date for run in runs.between(store, market, since) if run.step == "check data"]
    last = context.as_of(date.max).latest_priced_day() if failed else None
    for day in failed:
        if day > (last or date.min):
            runs.drop_unfinished(store, market, day)


def plan(context: MarketContext, asked: date | None, force: bool) -> Plan:
    """The plan for the day `asked` for, or else for the latest closed day with enough prices."""
    if asked:
        return _plan_for(context, asked, force)
    day, notes = _latest_with_data(context, context.market.calendar.latest_closed(clock.now()))
    return replace(_plan_for(context, day, force), notes=notes)


def is_behind(context: MarketContext, day: date) -> bool:
    """Whether neither `day` nor a later one is completed."""
    return (runs.latest_completed(context.store, context.market.id) or date.min) < day


def plan_due(context: MarketContext, due: Due, unpublished: date | None) -> Plan:
    """The plan for a scheduled run, which waits while its prices are on their way.

    A live source says so itself, as `unpublished`. Imported files are expected if they reach the
    trading day before, since someone is then keeping them up. So is the rest of a day that has
    begun to arrive.
    """
    if not is_behind(context, due.day):
        return Plan("nothing_due", due.day)
    known, eve = context.as_of(due.day), context.market.calendar.shift(due.day, -1)
    priced = known.latest_priced_day()
    is_import_late = context.market.settings.source == "files" and priced == eve
    is_partial = priced != due.day == known.latest_trade_day()
    if due.may_wait and (unpublished or is_import_late or is_partial):
        return Plan("wait", due.day)
    day, notes = _latest_with_data(context, due.day)
    if not is_behind(context, day):
        return Plan("no_new_data", due.day, notes=notes)
    return replace(_plan_for(context, day, force=False), notes=notes)


def _plan_for(context: MarketContext, day: date, force: bool) -> Plan:
    calendar, market = context.market.calendar, context.market.id
    latest = runs.latest_completed(context.store, market)
    if not calendar.is_open(day):
        return Plan("closed", day)
    if latest is None or day > latest:
        between = calendar.days(latest + timedelta(days=1), day)[:-1] if latest else ()
        return Plan("night", day, tuple(between))
    if force:
        return Plan("night" if day == latest else "rescore", day)
    run = runs.find(context.store, market, day)
    return Plan("already_done" if run and run.status == "completed" else "never_run", day)


def _latest_priced(context: MarketContext, closed: date) -> date:
    day = context.as_of(closed).latest_priced_day()
    if day is None:
        raise InputError(
            f"{context.market.id} has no prices up to {closed}. Load some with `meigara import` or "
            "`meigara sync`."
        )
    return day


def _latest_with_data(context: MarketContext, closed: date) -> tuple[date, tuple[Note, ...]]:
    day = _latest_priced(context, closed)
    if day == closed:
        return day, ()
    behind = context.market.calendar.days_between(day, closed)
    figures = {"latest": day, "expected": closed, "days": behind}
    old, newest = Note.of("old_data", figures), context.as_of(closed).latest_trade_day()
    return day, (old, _thin_note(context, newest)) if newest and newest > day else (old,)


def _thin_note(context: MarketContext, day: date) -> Note:
    market, known = context.market.id, context.as_of(day)
    listed = listed_on(known.listings(), [day])
    count = listed.join(known.prices(day), "code", how="semi").height
    figures = {"day": day, "count": count, "listed": listed.height, "market": market}
    return Note.of("thin_day", figures)
