"""The live sources. Each is a folder here with a `sync` module, named in `LIVE_SOURCES`."""

import importlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, cast

from meigara.market.exchange import Market
from meigara.sources.job import SyncJob
from meigara.workspace import Workspace


class LiveSource(Protocol):
    """A `sync` module. Opening one of its `CLIENTS` checks keys and settings, and sends nothing."""

    CLIENTS: Sequence[Callable[[Workspace], AbstractContextManager[object]]]

    def sync(self, job: SyncJob) -> None:
        """Raise `SourceError` where a retry may help, and `InputError` where only the user can."""


def live_source(market: Market) -> LiveSource | None:
    """The market's source, or None if its data comes from files."""
    name = market.settings.source
    if name == "files":
        return None
    return cast("LiveSource", importlib.import_module(f"{__package__}.{name}.sync"))
