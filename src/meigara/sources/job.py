"""One sync of one market: what a source is handed, and the account of what it did."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import TypeVar

import polars as pl

from meigara import clock
from meigara.errors import SourceError
from meigara.market.exchange import Market
from meigara.market.tables import SourceTable
from meigara.progress import progress
from meigara.sources.market_data import upsert
from meigara.sources.marks import Mark, Marks
from meigara.sources.service import ThrottledError
from meigara.storage.as_of import AsOf
from meigara.storage.runs import Note
from meigara.storage.store import Store
from meigara.workspace import Workspace

Item = TypeVar("Item")
Fetched = TypeVar("Fetched")

_FAILURES_IN_A_ROW = 10


@dataclass
class SyncJob:
    """Bring `market` up to `until`. The caller holds the lock, and no transaction.

    `awaited` is a trading day that the source has yet to publish.
    """

    workspace: Workspace
    store: Store
    market: Market
    until: date
    added: Counter[str] = field(default_factory=Counter)
    left_out: Counter[tuple[str, str]] = field(default_factory=Counter)
    notes: list[Note] = field(default_factory=list)
    awaited: date | None = None

    @property
    def today(self) -> date:
        """The date at the exchange."""
        return self.market.calendar.local_date(clock.now())

    @property
    def start(self) -> date:
        """The first day of a first load."""
        return self.today - timedelta(days=365 * self.workspace.settings.sources.history_years)

    @property
    def stored(self) -> AsOf:
        """All that the store holds."""
        return AsOf(self.store, self.market, date.max)

    def marks(self, kind: str, shape: type[Mark]) -> Marks[Mark]:
        return Marks(self.store, self.market.id, kind, shape)

    def save(
        self, table: SourceTable, frames: Iterable[pl.DataFrame], lacking: Iterable[str] = ()
    ) -> None:
        """Store rows, replacing those with the same key but for the columns that are `lacking`."""
        rows = pl.concat([table.empty(), *frames]).drop(lacking)
        if rows.height:
            self.added[table.name] += upsert(self.store, self.market.id, table, rows).added

    def leave_out(self, table: SourceTable, counts: Mapping[str, int]) -> None:
        self.left_out.update({(table.name, reason): count for reason, count in counts.items()})

    def note_unpublished(self, source: str, day: date) -> None:
        """Say that asking again later will bring `day`."""
        self.awaited = day
        self.notes.append(Note.of("not_published", {"source": source, "day": day}, "info"))

    def work(
        self,
        title: str,
        items: Sequence[Item],
        fetch: Callable[[Item], Fetched],
        commit: Callable[[dict[Item, Fetched]], None],
        batch_size: int,
    ) -> None:
        """Fetch items in order, and commit each batch of them in one transaction.

        What was fetched whole before a fault or Ctrl-C is committed too. A kill loses one batch.
        """
        with progress(title, len(items)) as advance:
            for offset in range(0, len(items), batch_size):
                batch: dict[Item, Fetched] = {}
                try:
                    for item in items[offset : offset + batch_size]:
                        batch[item] = fetch(item)
                        advance(1)
                finally:
                    if batch:
                        with self.store.database.transaction():
                            commit(batch)
                self.store.files.sweep()

    def work_around_failures(
        self,
        title: str,
        items: Sequence[Item],
        fetch: Callable[[Item], Fetched | None],
        commit: Callable[[dict[Item, Fetched]], None],
        batch_size: int,
    ) -> None:
        """Like `work`, but an item that fails or gives None is passed over.

        Throttling, or ten new failures in a row, is the service's fault and is raised. Items that
        failed before go last and do not count, so a few broken companies never hold up a market.
        """
        marks = self.marks(f"failing: {title}", bool)
        failing = {key for key, is_failing in marks.read().items() if is_failing}
        in_a_row = 0

        def attempt(item: Item) -> Fetched | None:
            nonlocal in_a_row
            try:
                fetched = fetch(item)
            except ThrottledError:
                raise
            except SourceError:
                marks.write({str(item): True})
                in_a_row += str(item) not in failing
                if in_a_row >= _FAILURES_IN_A_ROW:
                    raise
                return None
            in_a_row = 0
            if str(item) in failing:
                marks.write({str(item): False})
            return fetched

        def commit_fetched(batch: dict[Item, Fetched | None]) -> None:
            commit({item: fetched for item, fetched in batch.items() if fetched is not None})

        ordered = sorted(items, key=lambda item: str(item) in failing)
        self.work(title, ordered, attempt, commit_fetched, batch_size)
