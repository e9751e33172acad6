"""Small markets for the rotation, written out by hand."""

from dataclasses import dataclass, field
from datetime import date

import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.market.tokyo import TOKYO
from meigara.rotation.queue import Standing, line_up
from meigara.rotation.selection import choose
from meigara.rotation.tables import EVENT_COLUMNS, QUEUE_COLUMNS, TIER_COLUMNS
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


def _frame(stocks, *columns):
    known = EVENT_COLUMNS | QUEUE_COLUMNS | TIER_COLUMNS
    known |= {"expires_on": pl.Date, "origin": pl.String, "is_first_pass": pl.Boolean}
    schema = {name: known.get(name, pl.Float64) for name in columns}
    return pl.DataFrame(
        [[getattr(s, name) for name in columns] for s in stocks], schema, orient="row"
    )


def queue_of(stocks, watchlist=(), is_free=False):
    evaluated = [stock for stock in stocks if stock.last_evaluated_on]
    events = [(ago(n), s.code, kind, size, None) for s in stocks for n, kind, size in s.events]
    attempts = [(s.code, ago(n), status) for s in stocks for n, status in s.attempts]
    disclosed = [(s.code, ago(n), is_results) for s in stocks for n, is_results in s.disclosures]
    columns = {"code": pl.String, "disclosed_on": pl.Date, "is_results": pl.Boolean}
    standing = Standing(
        day=TODAY,
        scores=_frame(stocks, "code", "quant_score", "hard_pass", "percentile"),
        evaluations=_frame(
            evaluated, "code", "last_evaluated_on", "percentile_then", "expires_on", "origin"
        ),
        tiers=_frame(evaluated, "code", "last_evaluated_on", "tier", "next_due_on"),
        queue=_frame(stocks, "code", "waiting_since").with_columns(line=pl.lit("discovery")),
        events=pl.DataFrame(events, EVENT_COLUMNS, orient="row"),
        unsettled=pl.DataFrame(attempts, ["code", "date", "status"], orient="row"),
        disclosures=pl.DataFrame(disclosed, columns, orient="row"),
        watchlist=watchlist,
        is_free=is_free,
    )
    return line_up(standing, CALENDAR, SETTINGS)


def chosen_from(stocks, slots=DEFAULT_SLOTS, watchlist=(), rivals=(), is_free=False):
    queue = queue_of(stocks, watchlist, is_free)
    return choose(queue, watchlist, rivals, slots, SETTINGS, is_free=is_free)


def tiers_of(stocks, previous=None):
    return assign_tiers(
        _frame(stocks, "code", "last_evaluated_on", "business_score", "is_first_pass"),
        _frame(stocks, "code", "value_score", "momentum_score", "hard_pass"),
        TIER_COLUMNS.to_frame() if previous is None else previous,
        Weights(**defaults()["markets"]["jp"]["weights"]),
        CALENDAR,
        SETTINGS,
    )


def ladder(count):
    """Stocks S001, S002, ... evaluated on 1 June, each a little worse than the one before."""
    return [
        Stock(f"S{rank:03}", business_score=100 - rank / 2, last_evaluated_on=date(2026, 6, 1))
        for rank in range(1, count + 1)
    ]
