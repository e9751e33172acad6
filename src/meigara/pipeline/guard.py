"""Deciding which day a run is for, and what that day needs."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from meigara import clock
from meigara.errors import InputError
from meigara.pipeline.desk import Desk, reading
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.storage import runs
from meigara.storage.market_data import has_prices
from meigara.storage.runs import Note
from meigara.storage.store import Store
from meigara.workspace import Workspace

Action = Literal["night", "rescore", "already_done", "closed", "never_run"]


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


def plan(desk: Desk, asked: date | None, force: bool) -> Plan:
    """The plan for the day `asked` for, or else for the latest closed trading day with data."""
    calendar, market = desk.market.calendar, desk.market.id
    day, notes = (asked, ()) if asked else _latest_with_data(desk)
    latest = runs.latest_completed(desk.store, market)
    if not calendar.is_open(day):
        return Plan("closed", day)
    if latest is None or day > latest:
        missed = tuple(calendar.days(latest, day)[:-1]) if latest else ()
        return Plan("night", day, tuple(other for other in missed if other != latest), notes)
    if force:
        return Plan("night" if day == latest else "rescore", day, notes=notes)
    run = runs.find(desk.store, market, day)
    return Plan(
        "already_done" if run and run.status == "completed" else "never_run", day, (), notes
    )


def _latest_with_data(desk: Desk) -> tuple[date, tuple[Note, ...]]:
    closed = desk.market.calendar.latest_closed(clock.now())
    day = desk.as_of(closed).latest_trade_day()
    if day is None:
        raise InputError(
            f"{desk.market.id} has no prices up to {closed}. Load some with `meigara import` or "
            "`meigara sync`."
        )
    if day == closed:
        return day, ()
    behind = desk.market.calendar.days_between(day, closed)
    message = (
        f"The newest prices are of {day}, {behind} trading day{'s' * (behind > 1)} old: "
        f"the market last closed on {closed}."
    )
    figures = {"latest": day, "expected": closed, "days": behind}
    return day, (Note("old_data", message, figures),)
