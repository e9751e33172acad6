"""How a run ends: the record of a failure, and the chores that follow any outcome."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from functools import partial

from meigara import clock
from meigara.errors import MeigaraError
from meigara.night.runner import StepError, Steps
from meigara.notify import messages
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.storage import runs
from meigara.storage.access import MarketContext
from meigara.storage.backups import backup
from meigara.storage.database import DamagedDatabaseError
from meigara.storage.runs import Run
from meigara.storage.store import Store
from meigara.workspace import Workspace


@contextmanager
def announcing_loss(
    workspace: Workspace, command: str, market: MarketId | None = None
) -> Iterator[None]:
    """Send a failure notice if the store is lost, since a script may stop before its `run`."""
    try:
        yield
    except DamagedDatabaseError as loss:
        messages.announce_failure(
            workspace, None, market or MARKET_IDS[0], None, command, str(loss)
        )
        raise


def record_failure(context: MarketContext, day: date, failure: StepError) -> None:
    """Forget what the run had staged, and mark its day as failed if the store still allows it."""
    store, market = context.store, context.market.id
    store.daily.discard()
    with suppress(MeigaraError), store.database.transaction():
        if runs.find(store, market, day) is None:
            runs.record(
                store, Run(market, day, "running", False, "night", context.track, clock.now())
            )
        runs.fail(store, market, day, failure.step, failure.cause)


def wrap_up(context: MarketContext, day: date, step: Steps, *, changed: bool) -> tuple[str, ...]:
    """Send, tidy and back up. Returns what went wrong, which never undoes a completed day."""
    workspace, store = context.workspace, context.store
    chores: dict[str, Callable[[], object]] = {
        "notify": partial(messages.send_pending, workspace, store),
        "tidy": partial(_tidy, store),
        "back up": partial(backup.back_up, workspace, store, only_if_missing=not changed),
    }
    troubles = []
    for name, chore in chores.items():
        try:
            step(name, chore)
        except StepError as trouble:
            troubles.append(str(trouble))
    if troubles:
        messages.announce(workspace, store, context.market.id, day, "warning", "\n".join(troubles))
    return tuple(troubles)


def _tidy(store: Store) -> None:
    # What a failed write left goes first: on a full disk, it is the room for all that follows.
    store.files.sweep()
    store.files.compact()
