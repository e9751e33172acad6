"""What the steps are handed, and the two ways of opening a workspace's store."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import partial

from meigara.errors import StoreError
from meigara.market.exchange import Market
from meigara.pipeline import backup
from meigara.settings import Settings
from meigara.settings.evaluator import Track
from meigara.storage.as_of import AsOf
from meigara.storage.backup_restore import was_interrupted
from meigara.storage.store import OlderFormatError, Store
from meigara.workspace import Workspace

_SECONDS_FOR_AN_UPGRADE = 600


@dataclass(frozen=True)
class Desk:
    """One market of a workspace, with the store open."""

    workspace: Workspace
    store: Store
    market: Market

    @property
    def settings(self) -> Settings:
        return self.workspace.settings

    @property
    def track(self) -> Track:
        return self.settings.evaluator.track

    def as_of(self, day: date) -> AsOf:
        return AsOf(self.store, self.market, day)


@contextmanager
def writing(workspace: Workspace, purpose: str, wait_seconds: float = 0) -> Iterator[Store]:
    """The store under the workspace's lock, created if need be and swept of a crash's leavings.

    One of an older format is backed up, and then migrated.
    """
    with workspace.lock(purpose, wait_seconds):
        if was_interrupted(workspace.data_dir):
            raise StoreError("A restore was interrupted. Run `meigara restore FILE` again.")
        back_up = partial(backup.take, workspace, reason="upgrade")
        with Store(workspace.data_dir, writable=True, before_migrating=back_up) as store:
            store.files.sweep()
            yield store


@contextmanager
def reading(workspace: Workspace) -> Iterator[Store]:
    """The store as of its latest commit. It needs no lock, and a night never blocks it.

    One of an older format is first backed up and migrated, as a writer would.
    """
    try:
        store = Store(workspace.data_dir)
    except OlderFormatError:
        with writing(workspace, "upgrade", _SECONDS_FOR_AN_UPGRADE):
            store = Store(workspace.data_dir)
    with store, store.database.snapshot():
        yield store
