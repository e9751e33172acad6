"""Noticing that this machine's clock is or was wrong, and undoing what it left in the store.

Times in the future mean either that the clock was ahead, or that it is behind now. Completed days
tell which, since their prices are real: a clock that is earlier than their close is behind, and
nothing is corrected by it.
"""

from meigara import clock
from meigara.settings.markets import MARKET_IDS
from meigara.storage import future_times, runs
from meigara.storage.access import MarketContext
from meigara.storage.runs import Note


def behind(context: MarketContext) -> Note | None:
    """Says so if a day is completed, in any market, that by the clock has not closed yet."""
    now = clock.now()
    for market in map(context.workspace.market, MARKET_IDS):
        day = runs.latest_completed(context.store, market.id)
        if day and day > market.calendar.latest_closed(now):
            figures = {"today": market.calendar.local_date(now), "day": day}
            return Note.of("clock_behind", figures)
    return None


def recover(context: MarketContext) -> Note | None:
    """Correct the stored times that lie in the future, and say so if there were any."""
    now = clock.now()
    furthest = future_times.latest(context.store, context.market, now)
    if furthest is None or behind(context):
        return None
    future_times.correct(context.store, context.market, now)
    return Note.of("clock_was_ahead", {"furthest": furthest})
