"""Years of candles for the signals, without reading years of bars every night.

A finished month is summarised once, and the summary is stored with a checksum of all that it was
made from. An import or a confirmation that could change the month changes the checksum, and the
month is made again. So the result is always what the whole history would give.
"""

import hashlib
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import polars as pl
from dateutil.relativedelta import relativedelta

from meigara.market.tables import PRICES
from meigara.screening.bars import adjusted_bars
from meigara.screening.checks.findings import as_findings
from meigara.screening.features import LOOKBACK_DAYS
from meigara.screening.steps import MarketData, load_market
from meigara.signals.candles import CandleHistory, Frame, daily_candles, summarised
from meigara.signals.tables import CANDLES
from meigara.storage import reused_codes
from meigara.storage.access import MarketContext
from meigara.storage.parquet import ListedFile, Partition

_MONTH = pl.col("date").dt.month_start()
_TO_LAST_DAY = relativedelta(day=31)


def load_candle_history(
    context: MarketContext, data: MarketData, days: Sequence[date], reach: Mapping[Frame, int]
) -> CandleHistory:
    """The candles for `days`, going back `reach` periods of each frame. It stages new summaries."""
    calendar = context.market.calendar
    recent_from = calendar.shift(days[0], -reach.get("daily", 0)).replace(day=1)
    starts: dict[Frame, date] = {
        "weekly": calendar.shift(days[0], -5 * reach.get("weekly", 0)),
        "monthly": days[0] - relativedelta(months=reach.get("monthly", 0)),
    }
    cache = _CandleCache(context, data, days[0])
    older = {frame: cache.months(frame, start, recent_from) for frame, start in starts.items()}
    return CandleHistory(
        data.history, daily_candles(data.history, data.bars, recent_from, days[-1]), older
    )


def whole_history(context: MarketContext, day: date, codes: Sequence[str]) -> MarketData:
    """A few stocks' bars from the very first up to `day`, with no summary in between."""
    known = context.as_of(day)
    history = replace(known.history(day), first=date.min, prices=known.prices(codes=codes))
    return MarketData(history, adjusted_bars(history), as_findings(), history.statements)


def _summary(data: MarketData, frame: Frame, months: Sequence[date]) -> pl.DataFrame:
    # A month at a time: grouping a year's candles at once would double a night's memory.
    return pl.concat(
        summarised(daily_candles(data.history, data.bars, month, month + _TO_LAST_DAY), frame)
        for month in months
    )


@dataclass(frozen=True)
class _CandleCache:
    """The summaries of a market's months. `data` is what `load_market` read for `day`."""

    context: MarketContext
    data: MarketData
    day: date

    def months(self, frame: Frame, first: date, before: date) -> pl.DataFrame:
        """The summaries from the month of `first` to the one before `before`."""
        daily, market = self.context.store.daily, self.context.market.id
        first = first.replace(day=1)
        months = pl.date_range(first, before, "1mo", closed="left", eager=True)
        stored = daily.read(CANDLES, market, first, before - relativedelta(days=1), part=frame)
        current = stored.filter(pl.col("source") == self._sources(stored))
        stale = set(filter(self._is_live, months)) - set(current.select(_MONTH.unique())["date"])
        made = self._summaries(frame, sorted(stale))
        pieces = (rows.with_columns(source=self._sources(rows)) for rows in made)
        whole = pl.concat([current, *pieces], how="diagonal")
        if stale:
            dates = pl.concat([stored["date"], whole["date"]]).unique()
            remade = (day for day in dates if day.replace(day=1) in stale)
            daily.stage(CANDLES, market, remade, whole, part=frame)
        return reused_codes.without_former(whole, self.context.store, market, self.day)

    def _is_live(self, month: date) -> bool:
        """Whether any history reaches the month. After a year without a bar, all start afresh."""
        since, last = month - relativedelta(years=1), month + _TO_LAST_DAY
        return any(since <= file.first_date <= last for file in self._files)

    def _summaries(self, frame: Frame, months: list[date]) -> Iterator[pl.DataFrame]:
        """Summarise `months` afresh, reading back a year at a time and holding only that."""
        calendar = self.context.market.calendar
        while months:
            is_at_hand = months[-1] >= calendar.shift(self.day, -LOOKBACK_DAYS)
            day = self.day if is_at_hand else calendar.shift(months[-1] + _TO_LAST_DAY, 0)
            count = bisect_left(months, calendar.shift(day, -LOOKBACK_DAYS))
            months, within = months[:count], months[count:]
            yield _summary(
                self.data if is_at_hand else load_market(self.context, [day]), frame, within
            )

    def _sources(self, summaries: pl.DataFrame) -> pl.Expr:
        """The checksum that each row's month has now."""
        months = summaries.group_by(_MONTH).agg(pl.max("adjusted_on"))
        checksums = pl.Series([self._checksum(*month) for month in months.rows()], dtype=pl.Int64)
        return _MONTH.replace_strict(months["date"], checksums).cast(pl.Int64)

    def _checksum(self, month: date, adjusted_on: date | None) -> int:
        """Adjusted bars also hang on the splits up to their `adjusted_on`, which are undone."""
        last, settings = month + _TO_LAST_DAY, self.context.market.settings
        until = max(last, adjusted_on or last)
        made_from = (
            [file.sha256 for file in self._files if file.first_date <= until],
            sorted(row for row in self.data.history.confirmed.rows() if row[1] <= last),
            sorted(day for day in settings.closed_days if day <= last),
            dict(settings.suspect),
        )
        return int.from_bytes(hashlib.sha256(repr(made_from).encode()).digest()[:7])

    @cached_property
    def _files(self) -> list[ListedFile]:
        return self.context.store.files.listed(Partition(PRICES.name, self.context.market.id))
