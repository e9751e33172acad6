"""Tokyo, one calendar day after another.

A day counts as done once its listings, bars and disclosures are all stored. Days are never
skipped, since the one that is missing could hold a split.
"""

from dataclasses import dataclass, field
from datetime import date, timedelta

import polars as pl

from meigara import clock
from meigara.errors import SourceError
from meigara.market.tables import LISTINGS, PRICES, STATEMENTS
from meigara.sources.converted import Converted, sift
from meigara.sources.job import SyncJob
from meigara.sources.jquants import convert
from meigara.sources.jquants.client import JQuants, OutsidePlanError, connect
from meigara.sources.versions import new_versions
from meigara.storage.runs import Note

BATCH_DAYS = 15
# After the close. Bars come an hour after it, but the day's disclosures only at about 18:00.
_DISCLOSURES_DUE = timedelta(hours=3, minutes=30)
_DONE = "through"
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
    """Fetch the days after the last one done, and the overlap before it again."""
    with connect(job.workspace) as api:
        _Loader(job, api).load()


class _Loader:
    def __init__(self, job: SyncJob, api: JQuants) -> None:
        self.job, self.api, self.calendar = job, api, job.market.calendar
        self.days_done = job.marks("jquants.days", date)
        self.scopes = job.marks("jquants.scopes", list[_Scope])
        self.known_scopes = self.scopes.read()
        self.done = self.days_done.read().get(_DONE, date.min)

    def load(self) -> None:
        first, last = self.job.start, min(self.job.until, self.calendar.latest_closed(clock.now()))
        if last < self.done:
            return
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
                self.job.notes.append(_delay_note(plan.last, self.job.today))

    def _load_range(self, first: date, last: date) -> None:
        days = [first + timedelta(days=n) for n in range((last - first).days + 1)]
        try:
            self.job.work("J-Quants days", days, self._fetch, self._commit, BATCH_DAYS)
        except _UnpublishedError as empty:
            following = self.calendar.shift(empty.day, 1)
            if following <= last and self.api.bars(following).height:
                raise SourceError(
                    f"J-Quants has no bars for {empty.day}, though it has later ones. If the "
                    "exchange was closed that day, add it to markets.jp.closed_days."
                ) from None
            self.job.note_unpublished("J-Quants", empty.day)

    def _fetch(self, day: date) -> _Day:
        if not self.calendar.is_open(day):
            return _Day(self.api.summaries(day))
        bars = self.api.bars(day)
        if bars.is_empty():
            raise _UnpublishedError(day)
        master = self.api.master(day)
        # Taken at its word, a short list would delist the rest, and a later one show the future.
        if master.height < bars.height / 2 or set(master["Date"]) != {day.isoformat()}:
            raise SourceError(f"J-Quants has no full list of stocks for {day}. Try again later.")
        summaries = self.api.summaries(day)
        if summaries.is_empty() and clock.now() < self.calendar.closes_at(day) + _DISCLOSURES_DUE:
            raise _UnpublishedError(day)
        return _Day(summaries, master, bars)

    def _commit(self, days: dict[date, _Day]) -> None:
        traded = {day: fetched for day, fetched in days.items() if fetched.bars.height}
        universes = {day: convert.listings(fetched.master) for day, fetched in traded.items()}
        self._save_listings(universes)
        bars = [_bars_of(universes[day].rows, fetched.bars) for day, fetched in traded.items()]
        self.job.save(PRICES, (part.rows for part in bars))
        for part in bars:
            self.job.leave_out(PRICES, part.left_out)
        self._save_statements(days)
        if traded:
            self.done = max(self.done, *traded)
            self.days_done.write({_DONE: self.done})

    def _save_listings(self, universes: dict[date, Converted]) -> None:
        versions = self.job.stored.listings()
        for day, universe in universes.items():
            new = new_versions(versions, universe.rows, day)
            versions = pl.concat([versions, new]).unique(LISTINGS.key, keep="last")
        self.job.save(LISTINGS, [versions])

    def _save_statements(self, days: dict[date, _Day]) -> None:
        summaries = pl.concat((day.summaries for day in days.values()), how="diagonal")
        earlier = [row for rows in self.known_scopes.values() for row in rows]
        found = convert.statements(summaries, pl.DataFrame(earlier, convert.SCOPES, orient="row"))
        self.job.save(STATEMENTS, [found.rows])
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
            "a fund, a REIT or another issue outside the universe": ~is_listed,
            "two different bars for one stock and day": pl.struct(PRICES.key).is_duplicated(),
        },
    )
    return Converted(kept.rows, {**found.left_out, **kept.left_out})


def _delay_note(last: date, today: date) -> Note:
    days = (today - last).days
    return Note.of("plan_delay", {"last": last, "days": days})
