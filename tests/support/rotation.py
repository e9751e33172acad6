"""Small markets for the rotation, written out by hand."""

from dataclasses import dataclass, field
from datetime import date

import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.market.tokyo import TOKYO
from meigara.rotation.queue import Standing, line_up
from meigara.rotation.rows import Attempt, Chosen, Evaluated, Event, Placed, Scores
from meigara.rotation.selection import choose
from meigara.rotation.tables import QUEUE_COLUMNS, TIER_COLUMNS
from meigara.rotation.tiers import assign_tiers
from meigara.settings import defaults
from meigara.settings.markets import Slots, Weights
from meigara.settings.rotation import RotationSettings

CALENDAR = TradingCalendar(TOKYO.exchange)
SETTINGS = RotationSettings(**defaults()["rotation"])
TODAY = date(2026, 6, 30)  # June 2026 has no holiday
DEFAULT_SLOTS = Slots(**defaults()["markets"]["jp"]["slots"])


def ago(days):
    return CALENDAR.shift(TODAY, -days)


@dataclass
class Stock:
    code: str
    quant_score: float = 50
    hard_pass: int = 1
    percentile: float = 50
    percentile_then: float = 50
    business_score: float = 50
    value_score: float = 50
    momentum_score: float = 50
    last_evaluated_on: date | None = None
    tier: int | None = None
    next_due_on: date | None = None
    waiting_since: date | None = None
    expires_on: date = date(2027, 6, 30)
    origin: str = "current"
    is_first_pass: bool = False
    disclosures: list = field(default_factory=list)  # (days ago, whether it gave results)
    events: list = field(default_factory=list)  # (days ago, kind, change)
    attempts: list = field(default_factory=list)  # (days ago, status)


def _scores(stocks):
    figures = ({s.code: getattr(s, name) for s in stocks} for name in Scores._fields[:-1])
    return Scores(*figures, passing={s.code for s in stocks if s.hard_pass})


def _evaluations(stocks):
    return {
        s.code: Evaluated(*(getattr(s, name) for name in Evaluated._fields[:6]))
        for s in stocks
        if s.last_evaluated_on
    }


def _queue(stocks, watchlist, is_free):
    def latest(kinds):
        days = ((ago(n), s.code) for s in stocks for n, kind in s.disclosures if kind in kinds)
        return {code: day for day, code in sorted(days) if day <= TODAY}

    def placed(s):
        unused = dict.fromkeys(Placed._fields)
        own = {"code": s.code, "tier": s.tier, "last_evaluated_on": s.last_evaluated_on}
        return Placed(**unused | own | {"next_due_on": s.next_due_on or date.max})

    standing = Standing(
        day=TODAY,
        scores=_scores(stocks),
        evaluations=_evaluations(stocks),
        older={s.code for s in stocks if s.origin == "older"},
        tiers={s.code: placed(s) for s in stocks if s.last_evaluated_on},
        waiting_since={s.code: s.waiting_since for s in stocks},
        events=[Event(ago(n), s.code, kind, size) for s in stocks for n, kind, size in s.events],
        disclosed_on=latest({True, False}),
        reported_on=latest({True}),
        unsettled=[Attempt(s.code, ago(n), status) for s in stocks for n, status in s.attempts],
        watchlist=watchlist,
        is_free=is_free,
    )
    return line_up(standing, CALENDAR, SETTINGS)


def queue_of(stocks, watchlist=()):
    return pl.DataFrame(_queue(stocks, watchlist, False), QUEUE_COLUMNS, orient="row")


def chosen_from(stocks, slots=DEFAULT_SLOTS, watchlist=(), rivals=(), is_free=False):
    queue = _queue(stocks, watchlist, is_free)
    chosen = choose(queue, watchlist, rivals, slots, SETTINGS, is_free=is_free)
    return pl.DataFrame(chosen, dict.fromkeys(Chosen._fields, pl.String), orient="row")


def tiers_of(stocks, previous=None):
    tiers = assign_tiers(
        _evaluations(stocks),
        _scores(stocks),
        {} if previous is None else {row[0]: Placed(*row) for row in previous.rows()},
        Weights(**defaults()["markets"]["jp"]["weights"]),
        CALENDAR,
        SETTINGS,
    )
    return pl.DataFrame(tiers, TIER_COLUMNS, orient="row")


def ladder(count):
    """Stocks S001, S002, ... evaluated on 1 June, each a little worse than the one before."""
    return [
        Stock(f"S{rank:03}", business_score=100 - rank / 2, last_evaluated_on=date(2026, 6, 1))
        for rank in range(1, count + 1)
    ]
