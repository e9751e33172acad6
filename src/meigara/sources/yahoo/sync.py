"""Prices, one stock after another. A night fetches a month of each, which takes in corrections."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from statistics import median

import polars as pl

from meigara import clock
from meigara.errors import SourceError
from meigara.market.tables import PRICES
from meigara.sources.job import SyncJob
from meigara.sources.yahoo import convert
from meigara.sources.yahoo.client import Yahoo
from meigara.sources.yahoo.indexes import sync_indexes
from meigara.storage.runs import Note

BATCH_STOCKS = 400
_SETTLING_TIME = timedelta(minutes=30)
_LEAST_OVERLAP = timedelta(days=7)
_CLOSES_REMEMBERED = 5
_RESTATED_BY = 0.02
_DAYS_TO_AWAIT_A_SPLIT = 3
_STOCKS_TO_TRY = 25  # before a day that none of them has counts as not published


@dataclass(frozen=True)
class Symbol:
    """A stock's last few stored closes, and the last day for which Yahoo did not know it.

    Until `has_dividends`, its whole history is fetched.
    """

    closes: dict[date, float] = field(default_factory=dict)
    unknown_on: date | None = None
    has_dividends: bool = False

    @property
    def last_day(self) -> date:
        return max(self.closes, default=date.min)

    def is_restated_in(self, bars: pl.DataFrame) -> bool:
        """Whether most of those closes have moved, which prices as traded never should."""
        now = dict(bars.select("date", "close").drop_nulls().iter_rows())
        moves = [abs(now[day] / close - 1) for day, close in self.closes.items() if day in now]
        return bool(moves) and median(moves) > _RESTATED_BY


_Update = tuple[Symbol, pl.DataFrame]


class _NothingNewError(Exception):
    """Stock after stock lacks the one day that is wanted."""


def sync_prices(job: SyncJob, yahoo: Yahoo, codes: Sequence[str]) -> None:
    """Fetch each stock's finished bars, those furthest behind first, and then the indexes.

    Failures are a note while `min_coverage` of the stocks did not fail, and an error past that.
    """
    loader, enough = _Loader(job, yahoo), job.market.settings.min_coverage * len(codes)
    due = sorted(filter(loader.is_due, codes), key=lambda code: loader[code].last_day)
    cause = "Try again later."
    try:
        job.work_around_failures("Yahoo prices", due, loader.fetch, loader.commit, BATCH_STOCKS)
    except SourceError as error:
        cause = str(error)
    except _NothingNewError:
        return job.note_unpublished("Yahoo", loader.last)
    to_retry = len(set(due) - loader.answered)
    unknown = sum(loader[code].unknown_on == loader.last for code in codes)
    loaded = len(codes) - to_retry - unknown
    figures = {"loaded": loaded, "unknown": unknown, "to_retry": to_retry}
    note = Note.of("prices_missing", figures, "warning" if to_retry else "info")
    if loaded + unknown < enough:
        raise SourceError(f"{note.message} {cause}")
    if to_retry or unknown:
        job.notes.append(note)
    wanted = min(job.market.calendar.shift(job.until, 0), loader.closed)
    if sum(loader[code].last_day >= wanted for code in codes) < enough <= loaded:
        job.note_unpublished("Yahoo", wanted)
    sync_indexes(job, yahoo, loader.first, loader.last)


class _Loader:
    def __init__(self, job: SyncJob, yahoo: Yahoo) -> None:
        self.job, self.yahoo, self.calendar = job, yahoo, job.market.calendar
        self.closed = self.calendar.latest_closed(clock.now())
        finished = self.calendar.latest_closed(clock.now() - _SETTLING_TIME)
        self.last = self.calendar.shift(min(job.until, finished), 0)
        self.first = min(job.start, job.stored.first_price_day() or date.max)
        listed = job.stored.listings().drop_nulls("listed_on").sort("listed_on")
        self.listed_on: dict[str, date] = dict(listed.select("code", "listed_on").iter_rows())
        self.marks = job.marks("yahoo.symbol", Symbol)
        self.symbols = self.marks.read()
        self.answered: set[str] = set()
        self.is_published = any(each.last_day >= self.last for each in self.symbols.values())
        self.lacking_only_last = 0

    def __getitem__(self, code: str) -> Symbol:
        symbol = self.symbols.get(code, Symbol())
        is_formers = symbol.closes and symbol.last_day < self.listed_on.get(code, date.min)
        return Symbol(unknown_on=symbol.unknown_on) if is_formers else symbol

    def is_due(self, code: str) -> bool:
        symbol = self[code]
        is_behind = symbol.last_day < self.last or not symbol.has_dividends
        return is_behind and (symbol.unknown_on or date.min) < self.last

    def fetch(self, code: str) -> _Update | None:
        """A stock's new mark and bars, or None while its old prices have moved unexplained."""
        if not self.is_published and self.lacking_only_last >= _STOCKS_TO_TRY:
            raise _NothingNewError
        symbol = self[code]
        is_loaded = symbol.closes and symbol.has_dividends
        since = symbol.last_day - _LEAST_OVERLAP if symbol.closes else self.first
        bars = self._bars(code, since if is_loaded else self.first)
        if bars is not None and symbol.is_restated_in(bars):
            # Yahoo may adjust the past a day or two before it names the split.
            splits = bars.filter(pl.any_horizontal(pl.col("split_ratio", "price_factor") != 1))
            splits = splits if is_loaded else splits.filter(pl.col("date") >= since)
            waited = self.calendar.days_between(symbol.last_day, self.last)
            if splits.is_empty() and waited <= _DAYS_TO_AWAIT_A_SPLIT:
                return None
            bars = self._bars(code, self.first)
        if bars is None:
            return replace(symbol, unknown_on=self.last), PRICES.empty()
        # Before a listing, the stored bars of its ticker are another company's.
        first = max(self.first, self.listed_on.get(code, date.min))
        bars = bars.filter(pl.col("date").is_between(first, self.last))
        newest = bars.filter(pl.col("close") > 0).select("date", "close").tail(_CLOSES_REMEMBERED)
        updated = Symbol(dict(newest.iter_rows())) if newest.height else symbol
        updated = replace(updated, has_dividends=True)
        self.is_published |= updated.last_day == self.last
        self.lacking_only_last += symbol.last_day == self.calendar.shift(self.last, -1)
        return updated, bars

    def commit(self, updates: dict[str, _Update]) -> None:
        symbols = {code: symbol for code, (symbol, _) in updates.items()}
        self.job.save(PRICES, (bars for _, bars in updates.values()))
        self.marks.write(symbols)
        self.symbols |= symbols
        self.answered |= updates.keys()

    def _bars(self, code: str, first: date) -> pl.DataFrame | None:
        chart = self.yahoo.chart(code, (self.job.today - first).days)
        return None if chart is None else convert.prices(chart, code)
