"""What only some plans have, and no night waits for: TOPIX, dates of results, and dividends.

Each keeps its own mark, so one that fails, or comes with a better plan, catches up by itself.
"""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta

import polars as pl

from meigara.market.tables import ANNOUNCEMENTS, INDEXES, PRICES
from meigara.sources.converted import Converted
from meigara.sources.job import SyncJob
from meigara.sources.jquants import convert
from meigara.sources.jquants.bulk import DayReader
from meigara.sources.jquants.client import (
    DIVIDENDS,
    EARNINGS_DATES,
    Endpoint,
    JQuants,
    OutsidePlanError,
)
from meigara.sources.jquants.dividends import with_dividends

_BATCH_DAYS = 31
# A company names the day of its results after the period's end, and reports within 45 days.
_RESULTS_NOTICE = timedelta(days=60)
# The year's last dividend is first forecast with the results of the year before.
_DIVIDEND_NOTICE = timedelta(days=366)
_MARKS = "jquants.extras"


def load_topix(job: SyncJob, api: JQuants, first: date, last: date) -> None:
    """The index from `first` to `last`, or since the last time, in one request."""
    marks, overlap = job.marks(_MARKS, date), job.workspace.settings.sources.jquants.overlap_days
    if done := marks.read().get("topix"):
        first = job.market.calendar.shift(done, 1 - overlap)
    try:
        rows = convert.topix(api.topix(first, last))
    except OutsidePlanError as plan:
        rows = convert.topix(api.topix(max(first, plan.first), min(last, plan.last)))
    if rows.height:
        with job.store.database.transaction():
            job.save(INDEXES, [rows])
            marks.write({"topix": rows["date"][-1]})


def load_results_dates(job: SyncJob, api: JQuants, first: date, last: date) -> None:
    """The days on which companies will report. Only those still to come are of use."""
    start = _resumed(job, EARNINGS_DATES, max(first, last - _RESULTS_NOTICE))
    days = job.market.calendar.days(start, last)
    _load_notices(job, api, EARNINGS_DATES, convert.results_dates, days)


def load_dividends(job: SyncJob, api: JQuants, first: date, last: date) -> None:
    """The notices of dividends, and from them each bar's `dividend`."""
    marks = job.marks(_MARKS, date)
    start = _resumed(job, DIVIDENDS, first - _DIVIDEND_NOTICE)
    try:
        _load_notices(job, api, DIVIDENDS, convert.dividend_notices, every_day(start, last))
    except OutsidePlanError as plan:
        # Without the year of notices before it, a day's 0 would be a guess.
        marks.write({"paid": plan.first + _DIVIDEND_NOTICE})
        _load_notices(job, api, DIVIDENDS, convert.dividend_notices, every_day(plan.first, last))
    begin = marks.read().get("paid", first)
    notices = job.stored.announcements(first=begin - 2 * _DIVIDEND_NOTICE)
    while begin <= last:
        end = min(last, begin + timedelta(days=_BATCH_DAYS))
        bars = replace(job.stored, day=end).prices(begin).filter(pl.col("adjusted_on").is_null())
        begin = end + timedelta(days=1)
        with job.store.database.transaction():
            job.save(PRICES, [with_dividends(bars, notices)])
            marks.write({"paid": min(begin, job.market.calendar.shift(last, -1))})
        job.store.files.sweep()


def every_day(first: date, last: date) -> list[date]:
    """The calendar days of a range. Companies disclose on holidays too."""
    return [first + timedelta(days=n) for n in range((last - first).days + 1)]


def _resumed(job: SyncJob, endpoint: Endpoint, first: date) -> date:
    """`first`, or the trading day before the last one fetched: notices come a day late."""
    done = job.marks(_MARKS, date).read().get(endpoint.path)
    return job.market.calendar.shift(done, -1) if done else first


def _load_notices(
    job: SyncJob,
    api: JQuants,
    endpoint: Endpoint,
    converted: Callable[[pl.DataFrame], Converted],
    days: list[date],
) -> None:
    def commit(batch: dict[date, pl.DataFrame]) -> None:
        found = converted(pl.concat(batch.values(), how="diagonal"))
        job.save(ANNOUNCEMENTS, [found.rows])
        job.leave_out(ANNOUNCEMENTS, found.left_out)
        job.marks(_MARKS, date).write({endpoint.path: max(batch)})

    if days:
        reader = DayReader(job, api, days[0], days[-1])
        job.work(
            "J-Quants notices", days, lambda day: reader.rows(endpoint, day), commit, _BATCH_DAYS
        )
