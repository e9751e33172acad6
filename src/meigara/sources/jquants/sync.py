"""Tokyo, one calendar day after another.

A day counts as done once its listings, bars and disclosures are all stored. Days are never
skipped, since the one that is missing could hold a split.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import partial

import polars as pl

from meigara import clock
from meigara.errors import SourceError
from meigara.market.tables import LISTINGS, PRICES, STATEMENTS
from meigara.sources.converted import Converted, sift
from meigara.sources.job import SyncJob
from meigara.sources.jquants import convert, extras
from meigara.sources.jquants.bulk import DayReader
from meigara.sources.jquants.client import (
    BARS,
    MASTER,
    SUMMARIES,
    JQuants,
    NotInPlanError,
    OutsidePlanError,
    connect,
)
from meigara.sources.versions import new_versions
from meigara.storage.runs import Note

BATCH_DAYS = 15
# After the close. Bars come an hour after it, but the day's disclosures only at about 18:00.
_DISCLOSURES_DUE = timedelta(hours=3, minutes=30)
_DONE = "through"
# The last day whose disclosures lack some of today's fields. Rename it when more are read.
_LACKING = "without ordinary profit through"
_NOT_IN_SUMMARIES = [name for name in STATEMENTS.optional if name not in convert.GIVEN_BY]
_Scope = tuple[str, date, date, bool]


@dataclass(frozen=True)
class _Day:
    summaries: pl.DataFrame
    master: pl.DataFrame = field(default_factory=pl.DataFrame)
    bars: pl.DataFrame = field(default_factory=pl.DataFrame)


class _UnpublishedError(Exception):
    def __init__(self, day: date) -> None:
        self.day = day


CLIENTS = (connect,)


def sync(job: SyncJob) -> None:
    """Fetch the days after the last one done, the overlap before it again, and then the extras."""
    plan = job.workspace.settings.sources.jquants.plan
    with connect(job.workspace) as api:
        loader = _Loader(job, api)
        loader.load()
        if not date.min < loader.done <= job.until:
            return
        first = max(loader.first_day, job.stored.first_price_day() or date.min)
        span = job, api, first, loader.done
        _if_possible(job, "older_results_failed", loader.fetch_new_fields)
        _if_possible(job, "topix_failed", partial(extras.load_topix, *span))
        if plan != "free":
            _if_possible(job, "results_dates_failed", partial(extras.load_results_dates, *span))
        if plan == "premium":
            _if_possible(job, "dividends_failed", partial(extras.load_dividends, *span))


def _if_possible(job: SyncJob, note: str, load: Callable[[], None]) -> None:
    """The night can go on without it. A plan that lacks it is not even worth a note."""
    try:
        load()
    except (NotInPlanError, OutsidePlanError):
        pass
    except SourceError as error:
        job.notes.append(Note.of(note, {}).quoting(str(error)))


class _Loader:
    def __init__(self, job: SyncJob, api: JQuants) -> None:
        self.job, self.api, self.calendar = job, api, job.market.calendar
        self.days_done = job.marks("jquants.days", date)
        self.scopes = job.marks("jquants.scopes", list[_Scope])
        self.known_scopes = self.scopes.read()
        self.done = self.days_done.read().get(_DONE, date.min)
        self.splits = job.stored.splits().select("code", "date", "split_ratio")

    @property
    def first_day(self) -> date:
        """A day no later than the first whose results were synced."""
        return min([self.job.start, *map(date.fromisoformat, self.known_scopes)])

    def fetch_new_fields(self) -> None:
        """Fetch again, newest first, the disclosures that were stored with fewer fields."""
        first, lacking = self.first_day, self.days_done.read().get(_LACKING, date.min)
        reader = DayReader(self.job, self.api, first, lacking)

        def commit(days: dict[date, pl.DataFrame]) -> None:
            self._save_statements(days.values())
            self.days_done.write({_LACKING: min(days) - timedelta(days=1)})

        days = extras.every_day(first, lacking)[::-1]
        try:
            self.job.work(
                "J-Quants' new fields", days, partial(reader.rows, SUMMARIES), commit, BATCH_DAYS
            )
        except OutsidePlanError as plan:
            # Days before the plan stay as they are. Days after it come within its reach in time.
            if self.days_done.read()[_LACKING] >= plan.first:
                raise
        self.days_done.write({_LACKING: date.min})

    def load(self) -> None:
        first, last = self.job.start, min(self.job.until, self.calendar.latest_closed(clock.now()))
        if last < self.done:
            return
        if _LACKING not in self.days_done.read():
            self.days_done.write({_LACKING: self.done})
        if self.done > date.min:
            overlap = self.job.workspace.settings.sources.jquants.overlap_days
            first = self.calendar.shift(self.done, 1 - overlap)
        try:
            self._load_range(first, last)
        except OutsidePlanError as plan:
            if plan.first <= first and self.done < self.calendar.shift(min(last, plan.last), 0):
                raise
            if plan.first > first:
                self._load_range(plan.first, min(last, plan.last))
            if plan.last < last:
                figures = {"last": plan.last, "days": (self.job.today - plan.last).days}
                self.job.notes.append(Note.of("plan_delay", figures))

    def _load_range(self, first: date, last: date) -> None:
        # The overlap is fetched for the vendor's corrections, which a file may not have yet.
        reader = DayReader(self.job, self.api, max(first, self.done + timedelta(days=1)), last)
        days, fetch = extras.every_day(first, last), partial(self._fetch, reader)
        try:
            self.job.work("J-Quants days", days, fetch, self._commit, BATCH_DAYS)
        except _UnpublishedError as empty:
            following = self.calendar.shift(empty.day, 1)
            if following <= last and self.api.day(BARS, following).height:
                raise SourceError(
                    f"J-Quants has no bars for {empty.day}, though it has later ones. If the "
                    "exchange was closed that day, add it to markets.jp.closed_days."
                ) from None
            self.job.note_unpublished("J-Quants", empty.day)

    def _fetch(self, reader: DayReader, day: date) -> _Day:
        if not self.calendar.is_open(day):
            return _Day(reader.rows(SUMMARIES, day))
        bars = reader.rows(BARS, day)
        if bars.is_empty():
            raise _UnpublishedError(day)
        master = reader.rows(MASTER, day)
        # Taken at its word, a short list would delist the rest, and a later one show the future.
        if master.height < bars.height / 2 or set(master["Date"]) != {day.isoformat()}:
            raise SourceError(f"J-Quants has no full list of stocks for {day}. Try again later.")
        summaries = reader.rows(SUMMARIES, day)
        if summaries.is_empty() and clock.now() < self.calendar.closes_at(day) + _DISCLOSURES_DUE:
            raise _UnpublishedError(day)
        return _Day(summaries, master, bars)

    def _commit(self, days: dict[date, _Day]) -> None:
        traded = {day: fetched for day, fetched in days.items() if fetched.bars.height}
        universes = {day: convert.listings(fetched.master) for day, fetched in traded.items()}
        self._save_listings(universes)
        bars = [_bars_of(universes[day].rows, fetched.bars) for day, fetched in traded.items()]
        self.job.save(PRICES, (part.rows for part in bars), lacking=["dividend"])
        for part in bars:
            splits = part.rows.filter(pl.col("split_ratio") != 1).select(self.splits.columns)
            self.splits = pl.concat([self.splits, splits]).unique(PRICES.key, keep="last")
            self.job.leave_out(PRICES, part.left_out)
        self._save_statements(day.summaries for day in days.values())
        if traded:
            self.done = max(self.done, *traded)
            self.days_done.write({_DONE: self.done})

    def _save_listings(self, universes: dict[date, Converted]) -> None:
        versions = self.job.stored.listings()
        for day, universe in universes.items():
            new = new_versions(versions, universe.rows, day)
            versions = pl.concat([versions, new]).unique(LISTINGS.key, keep="last")
        self.job.save(LISTINGS, [versions])

    def _save_statements(self, days: Iterable[pl.DataFrame]) -> None:
        summaries = pl.concat(days, how="diagonal")
        if summaries.is_empty():
            return
        earlier = [row for rows in self.known_scopes.values() for row in rows]
        found = convert.statements(
            summaries, pl.DataFrame(earlier, convert.SCOPES, orient="row"), self.splits
        )
        self.job.save(STATEMENTS, [found.rows], lacking=_NOT_IN_SUMMARIES)
        self.job.leave_out(STATEMENTS, found.left_out)
        by_day = convert.scopes(summaries).group_by("disclosed_on")
        scopes = {str(day): rows.rows() for (day,), rows in by_day}
        self.scopes.write(scopes)
        self.known_scopes |= scopes


def _bars_of(universe: pl.DataFrame, bars: pl.DataFrame) -> Converted:
    found = convert.prices(bars)
    is_listed = pl.col("code").is_in(universe["code"].implode())
    kept = sift(
        found.rows,
        {
            "unlisted_issue": ~is_listed,
            "two_bars": pl.struct(PRICES.key).is_duplicated(),
        },
    )
    return Converted(kept.rows, {**found.left_out, **kept.left_out})
