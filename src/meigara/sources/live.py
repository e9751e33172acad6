"""The live sources. Each is a folder here with a `sync` module, named in `LIVE_SOURCES`."""

import importlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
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


def sources_by_day() -> list[str]:
    """The sources that cannot fetch one stock alone: their folder sets `IS_FETCHED_BY_DAY`."""
    names = (module.parent.name for module in Path(__file__).parent.glob("*/sync.py"))
    folders = {name: importlib.import_module(f"{__package__}.{name}") for name in names}
    return [name for name, folder in folders.items() if getattr(folder, "IS_FETCHED_BY_DAY", False)]
