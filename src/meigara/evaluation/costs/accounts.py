"""Making the ledger true before anything is bought."""

import logging
from datetime import timedelta

from meigara import clock
from meigara.evaluation import timing
from meigara.evaluation.costs import ledger_times, spending_copy
from meigara.settings.markets import MARKET_IDS
from meigara.storage.access import MarketContext
from meigara.storage.future_times import completed_too_soon

_log = logging.getLogger(__name__)
# A clock that is merely being kept in step moves by less.
_DRIFT = timedelta(minutes=10)


def put_right(context: MarketContext) -> None:
    """Take in spending that the store has forgotten, and correct times that lie in the future.

    A clock that is behind corrects nothing: that would date reviews before they were known.
    """
    store, now = context.store, clock.now()
    spending_copy.reconcile(store)
    if not ledger_times.has_requests(store, after=now + _DRIFT) or completed_too_soon(context):
        return
    calendars = {str(market): context.workspace.market(market).calendar for market in MARKET_IDS}
    ledger_times.correct(
        store, now, lambda market, day: timing.known_from(calendars[market], day, now)
    )
    spending_copy.reconcile(store)
    _log.warning(
        "Some model requests were dated in the future, so the clock was ahead. They now count "
        "against this month's cap, and their evaluations are known from now."
    )
