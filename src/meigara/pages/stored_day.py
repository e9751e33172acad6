"""The stored rows of one market's day, which every read model starts from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self, TypeVar

import polars as pl

from meigara.errors import InputError
from meigara.evaluation import standing
from meigara.market.exchange import Market
from meigara.market.history import listed_on
from meigara.pages.queue import Choice, still_waiting
from meigara.portfolio import watchlist
from meigara.render.names import display_names
from meigara.rotation import selections
from meigara.rotation.relations import links
from meigara.rotation.relations.graph import Graph
from meigara.rotation.tables import EVENTS, TIERS
from meigara.screening import run_settings
from meigara.screening.scored_by import ScoredBy
from meigara.screening.tables import QUANT_SCORES
from meigara.settings import Settings
from meigara.settings.evaluator import Track
from meigara.signals.readings import Reading, shown_readings
from meigara.storage import runs
from meigara.storage.access import MarketContext
from meigara.storage.as_of import AsOf
from meigara.storage.runs import Run
from meigara.storage.store import Store
from meigara.workspace import Workspace

_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class StoredDay:
    """A day that is completed, or being completed. Each table is read once, when first needed.

    The track and `scored_by` are those of the day's run, whatever is configured now. `kept`
    has the largest answers, also of earlier days, and may be passed on while nothing is written.
    """

    store: Store
    market: Market
    settings: Settings
    run: Run
    kept: dict[tuple[date, str], Any] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, store: Store, market: Market, settings: Settings, day: date | None = None) -> Self:
        """The given day, or the latest completed one."""
        day = day or runs.latest_completed(store, market.id)
        run = runs.find(store, market.id, day) if day else None
        if run and (run.status == "completed" or run.ranked_by):
            return cls(store, market, settings, run)
        if latest := runs.latest_completed(store, market.id):
            nearest = runs.latest_completed(store, market.id, before=day or date.max) or latest
            raise InputError(f"{market.id} has no completed run on {day}. Try {nearest}.")
        raise InputError(f"{market.id} has no completed run yet. Start with `meigara run`.")

    @property
    def day(self) -> date:
        return self.run.date

    def keep(self, name: str, read: Callable[[], _Answer]) -> _Answer:
        """What `read` gave for this day, or gives now. The answer must not hold the store."""
        if (self.day, name) not in self.kept:
            self.kept[self.day, name] = read()
        answer: _Answer = self.kept[self.day, name]
        return answer

    @cached_property
    def context(self) -> MarketContext:
        workspace = Workspace(self.store.root.parent, self.settings)
        return MarketContext(workspace, self.store, self.market)

    @cached_property
    def as_of(self) -> AsOf:
        return AsOf(self.store, self.market, self.day)

    @cached_property
    def previous(self) -> "StoredDay | None":
        return self.earlier(1)

    def earlier(self, days: int) -> "StoredDay | None":
        """The day so many before among those ranked on this track, or the first of them."""
        recent = self.ranked_before(self.run.track)[-days:]
        return replace(self, run=recent[0]) if recent else None

    def ranked_before(self, track: Track) -> list[Run]:
        """The earlier runs that a track ranked, oldest first."""
        before = runs.between(self.store, self.market.id, last=self.day - timedelta(days=1))
        return [run for run in before if run.ranked_by and run.track == track]

    @cached_property
    def listings(self) -> pl.DataFrame:
        return self.as_of.listings()

    @cached_property
    def listed(self) -> pl.DataFrame:
        """`date, code, name, name_en, sector` of the stocks that were listed on the day."""
        return listed_on(self.listings, [self.day])

    @cached_property
    def scores(self) -> pl.DataFrame:
        read = partial(self.store.daily.read, QUANT_SCORES, self.market.id, self.day)
        return self.keep("scores", read)

    @cached_property
    def scored_by(self) -> ScoredBy:
        return run_settings.of_day(self.store, self.market.id, self.day)

    @cached_property
    def totals_scored_by(self) -> ScoredBy:
        """What the parts of a ranked day's totals were scored by. A rescore does not change it."""
        return run_settings.of_day(self.store, self.market.id, self.day, "totals")

    @cached_property
    def tiers(self) -> pl.DataFrame:
        return self.store.daily.read(TIERS, self.market.id, self.day, part=self.run.track)

    @property
    def home(self) -> Path:
        return self.store.root.parent

    @cached_property
    def version(self) -> str | None:
        """What an evaluation made now would be made under, also for a past day."""
        evaluator = self.settings.evaluator
        return standing.current_version(self.home, evaluator, self.market.id, self.run.track)

    @cached_property
    def origins(self) -> pl.DataFrame:
        """`code, origin` of the evaluations that the day's totals rest on."""
        key = ["code", "last_evaluated_on"]
        others = standing.not_current(
            self.store, self.market.id, self.run.track, self.day, self.version
        )
        evaluated = self.tiers.select(key).drop_nulls().join(others, key, how="left")
        return evaluated.select("code", pl.col("origin").fill_null("current"))

    @cached_property
    def queue(self) -> pl.DataFrame:
        return still_waiting(self.store, self.market.id, self.run.track, self.day)

    @cached_property
    def events(self) -> pl.DataFrame:
        return self.store.daily.read(EVENTS, self.market.id, self.day)

    @cached_property
    def choices(self) -> dict[str, Choice]:
        """The day's selection by code, watched stocks first."""
        chosen = selections.of_day(self.store, self.market.id, self.run.track, self.day)
        chosen = chosen.sort(~pl.col("code").is_in(self.watched), "position")
        return {row[0]: Choice(*row) for row in chosen.select(Choice._fields).iter_rows()}

    @cached_property
    def graph(self) -> Graph:
        place = (self.store, self.market.id, self.run.track, self.day)
        return self.keep("graph", lambda: links.graph(*place, self.settings.rotation.relations))

    @cached_property
    def names(self) -> dict[str, str]:
        """The listed stocks' names, in the report's language where one is known."""
        return self.keep("names", lambda: display_names(self.listed, self.settings.report.language))

    @cached_property
    def totals(self) -> dict[str, float]:
        return dict(self.tiers.select("code", "total").iter_rows())

    def readings(self, codes: Iterable[str]) -> dict[str, list[Reading]]:
        """What the signals that are shown say of some stocks, in the report's language."""
        language = self.settings.report.language
        return shown_readings(
            self.store, self.settings, self.market.id, self.day, list(codes), language
        )

    @cached_property
    def watched(self) -> list[str]:
        """Today's watchlist, also for a past day, and the stocks that were held on the day."""
        return watchlist.with_holdings(self.store, self.market.id, self.day)
