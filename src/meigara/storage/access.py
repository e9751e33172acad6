"""What the steps are handed, and the two ways of opening a workspace's store."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import partial

from meigara import private
from meigara.market.exchange import Market
from meigara.render.wording import Wording
from meigara.settings import Settings
from meigara.settings.evaluator import Track
from meigara.storage import identity
from meigara.storage.as_of import AsOf
from meigara.storage.loss import naming_the_backup, refuse_if_lost
from meigara.storage.store import DATABASE_FILE, OlderFormatError, Store
from meigara.workspace import Workspace

_SECONDS_FOR_AN_UPGRADE = 600


@dataclass(frozen=True)
class MarketContext:
    """One market of a workspace, with the store open."""

    workspace: Workspace
    store: Store
    market: Market
    is_by_imported: bool = False

    @property
    def settings(self) -> Settings:
        return self.workspace.settings

    @property
    def track(self) -> Track:
        return "imported" if self.is_by_imported else self.settings.evaluator.track

    @property
    def words(self) -> Wording:
        """The reader's language, with the market's currency."""
        return Wording(self.settings.report.language, self.market.currency)

    def as_of(self, day: date) -> AsOf:
        return AsOf(self.store, self.market, day)


@contextmanager
def writing(workspace: Workspace, purpose: str, wait_seconds: float = 0) -> Iterator[Store]:
    """The store under the workspace's lock, swept of a crash's leavings.

    It is created only in a workspace that never had one. One that is lost, damaged or not the
    workspace's own is refused untouched. One of an older format is backed up, and then migrated.
    """
    refuse_if_lost(workspace)
    with (
        workspace.lock(purpose, wait_seconds),
        naming_the_backup(workspace),
        opened_to_write(workspace) as store,
    ):
        yield store


@contextmanager
def changing(workspace: Workspace, purpose: str) -> Iterator[Store]:
    """`writing` as one transaction, for work that is no reason to start a new store."""
    require_store(workspace)
    with writing(workspace, purpose) as store, store.database.transaction():
        yield store


@contextmanager
def opened_to_write(workspace: Workspace) -> Iterator[Store]:
    """The store, for one who holds the lock and has ruled out that it is lost."""
    from meigara.storage.backups import backup  # which a reader need not wait for

    private.restrict(backup.private_paths(workspace))
    if (workspace.home / identity.FILE).exists():
        refuse_if_lost(workspace)  # it may have gone during the wait for the lock
    require_own(workspace, with_checksum=True)
    back_up = partial(backup.take, workspace, reason="upgrade")
    with Store(
        workspace.data_dir,
        writable=True,
        before_migrating=back_up,
        own_settings=workspace.own_settings,
    ) as store:
        identity.remember(workspace.home, store.database.path, with_checksum=False)
        try:
            store.files.sweep()
            yield store
        finally:
            identity.remember(workspace.home, store.database.path, with_checksum=True)


@contextmanager
def reading(workspace: Workspace, *, may_upgrade: bool = True) -> Iterator[Store]:
    """The store as of its latest commit. It needs no lock, and a night never blocks it.

    One of an older format is first backed up and migrated, as a writer would, or else refused.
    """
    private.restrict(workspace.private_paths())
    require_store(workspace)
    with naming_the_backup(workspace):
        require_own(workspace, with_checksum=False)
        try:
            store = Store(workspace.data_dir)
        except OlderFormatError:
            if not may_upgrade:
                raise
            with writing(workspace, "upgrade", _SECONDS_FOR_AN_UPGRADE):
                store = Store(workspace.data_dir)
        with store, store.database.snapshot():
            yield store


def require_store(workspace: Workspace) -> None:
    """Raise unless there is a store, telling a lost one from one that was never made."""
    refuse_if_lost(workspace)
    Store.require(workspace.data_dir)


def require_own(workspace: Workspace, *, with_checksum: bool) -> None:
    """Raise unless the database is the one that the workspace's last writer left."""
    path = workspace.data_dir / DATABASE_FILE
    identity.require_same(workspace.home, path, with_checksum=with_checksum)
