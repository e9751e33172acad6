"""Telling of a lost store from a command that is no night."""

from collections.abc import Iterator
from contextlib import contextmanager

from meigara.notify import messages
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.storage.database import DamagedDatabaseError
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
