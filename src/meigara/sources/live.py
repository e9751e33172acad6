"""The live sources, by their name in `markets.<market>.source`."""

from collections.abc import Callable

from meigara.sources.job import SyncJob
from meigara.sources.jquants import sync as jquants
from meigara.sources.sec import sync as sec

# A source raises `SourceError` where a retry may help, and `InputError` where only the user can.
SOURCES: dict[str, Callable[[SyncJob], None]] = {"jquants": jquants.sync, "sec": sec.sync}
