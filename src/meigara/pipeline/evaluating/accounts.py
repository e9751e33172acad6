"""Making the ledger true before anything is bought."""

import logging
from datetime import timedelta

from meigara import clock
from meigara.evaluation import timing
from meigara.settings.markets import MARKET_IDS
from meigara.storage import ledger_times, spending_copy
from meigara.storage.store import Store
from meigara.workspace import Workspace

_log = logging.getLogger(__name__)
# A clock that is merely being kept in step moves by less.
_DRIFT = timedelta(hours=1)


def put_right(workspace: Workspace, store: Store) -> None:
    """Take in spending that the store has forgotten, and correct times that lie in the future.

    A clock that is before the close of a day already paid for is itself behind, and corrects
    nothing: that would date reviews before they were known.
    """
    spending_copy.reconcile(store)
    now = clock.now()
    if not ledger_times.has_requests(store, after=now + _DRIFT):
        return
    calendars = {str(market): workspace.market(market).calendar for market in MARKET_IDS}
    for market, calendar in calendars.items():
        if (day := ledger_times.latest_paid_day(store, market)) and now < calendar.closes_at(day):
            return
    ledger_times.correct(
        store, now, lambda market, day: timing.known_from(calendars[market], day, now)
    )
    spending_copy.reconcile(store)
    _log.warning(
        "Some model requests were dated in the future, so the clock was ahead. They now count "
        "against this month's cap, and their evaluations are known from now."
    )
