"""A run that a scheduler starts, with nobody watching.

It is for whichever day is due when it gets to work, never for the moment it was planned. So late
runs may arrive in any order and number: the first catches up, and the others find nothing due.
"""

import logging
from contextlib import ExitStack
from datetime import date, timedelta

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from meigara import clock
from meigara.errors import MeigaraError
from meigara.night.night import NightResult, open_in_turn, run_night
from meigara.night.planning import Due, NotYetError, markets_in_use
from meigara.night.runner import Runner, run_directly
from meigara.night.schedule.timetable import Timetable
from meigara.notify import messages
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.storage.access import reading
from meigara.storage.loss import refuse_if_lost
from meigara.storage.store import Store
from meigara.workspace import Workspace

_log = logging.getLogger(__name__)


def markets_to_run(
    workspace: Workspace, asked: MarketId | None = None, day: date | None = None
) -> list[MarketId]:
    """The markets in use. An older store is migrated first, and a lost or broken one announced."""
    try:
        refuse_if_lost(workspace)
        if Store.exists(workspace.data_dir) and not _is_readable(workspace):
            with ExitStack() as stack:
                open_in_turn(stack, workspace, "run")
    except MeigaraError as error:
        messages.announce_failure(workspace, None, asked or MARKET_IDS[0], day, "open", str(error))
        raise
    return markets_in_use(workspace, asked)


def run_scheduled(
    workspace: Workspace, market: MarketId, runner: Runner = run_directly
) -> NightResult:
    """Run the latest day that is due, waiting for the lock and for data that is late.

    The workspace is not locked between tries, so the other market or an import can go ahead.
    """
    settings, timetable = workspace.settings.schedule, Timetable.of(workspace, market)
    deadline = clock.now()

    def attempt() -> NightResult:
        nonlocal deadline
        day = timetable.latest_due(clock.now())
        deadline = timetable.due_at(day) + timedelta(hours=settings.wait_hours)
        due = Due(day, may_wait=clock.now() < deadline)
        return run_night(workspace, market, runner=runner, due=due)

    def pause(state: RetryCallState) -> float:
        reason = state.outcome and state.outcome.exception()
        _log.warning("%s Trying again until %s.", reason, f"{deadline:%H:%M %Z}")
        return max(0, min(60 * settings.retry_minutes, (deadline - clock.now()).total_seconds()))

    # Past the deadline a night no longer raises `NotYetError`, which ends the tries.
    retrying = Retrying(retry=retry_if_exception_type(NotYetError), wait=pause, sleep=clock.sleep)
    return retrying(attempt)


def _is_readable(workspace: Workspace) -> bool:
    try:
        with reading(workspace):
            return True
    except MeigaraError:
        return False
