"""What a view is handed: one request, with the store open to read."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import TypeVar

from meigara.market.names import Directory
from meigara.pages.ranking import Ranking, read_ranking
from meigara.pages.stored_day import StoredDay
from meigara.render.wording import Wording
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.sources.market_data import has_prices
from meigara.storage import lookup, runs
from meigara.storage.access import MarketContext
from meigara.storage.runs import Run
from meigara.storage.store import Store
from meigara.web.address import Address
from meigara.web.memory import Memory
from meigara.workspace import Workspace

_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Visit:
    """`is_own` unless another site's page led here. The settings are in the reader's language."""

    address: Address
    workspace: Workspace
    store: Store
    is_own: bool
    memory: Memory
    state: object

    @cached_property
    def markets(self) -> list[MarketId]:
        """Those that have prices, any with a completed night first."""
        priced = [market for market in MARKET_IDS if has_prices(self.store, market)]
        return sorted(priced, key=lambda market: not runs.latest_completed(self.store, market))

    @cached_property
    def market(self) -> MarketId:
        return self.address.chosen("market", [*self.markets, *MARKET_IDS])

    @cached_property
    def context(self) -> MarketContext:
        return MarketContext(self.workspace, self.store, self.workspace.market(self.market))

    @cached_property
    def words(self) -> Wording:
        return Wording(self.workspace.settings.report.language, self.context.market.currency)

    @cached_property
    def runs(self) -> list[Run]:
        """The market's runs, the newest first."""
        return runs.between(self.store, self.market)[::-1]

    @cached_property
    def days(self) -> list[date]:
        """The completed days, the newest first."""
        return [run.date for run in self.runs if run.status == "completed"]

    @cached_property
    def day(self) -> StoredDay:
        """The latest completed day up to the one asked for, or else the first there is."""
        asked = self.address.day("date") or date.max
        day = next((day for day in self.days if day <= asked), min(self.days, default=None))
        found = StoredDay.of(self.store, self.context.market, self.workspace.settings, day)
        return replace(found, kept=self.remembered(("kept", day, self.words.language), dict))

    @property
    def directories(self) -> list[Directory]:
        """Every company ever listed, in each market."""
        return self.remembered(
            "directories", lambda: lookup.directories(self.workspace, self.store, None)
        )

    def ranking(self, since: StoredDay | None = None) -> Ranking:
        """The day's ranking, with moves since an earlier day: by default, the one before."""
        question = ("ranking", self.day.day, since and since.day)
        return self.remembered(question, lambda: read_ranking(self.day, since))

    def remembered(self, question: Hashable, read: Callable[[], _Answer]) -> _Answer:
        """What `read` gave for this market and question, if nothing was written or set since.

        The question must name all else that the answer depends on, such as the day or language.
        The answer must not hold the store, which is closed after each request.
        """
        # A commit shows in the files' times an instant before it can be read, but not in the runs.
        key = (self.market, question, repr(self.runs[:1]))
        return self.memory.answer(self.state, key, read)
