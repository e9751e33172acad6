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
from meigara.screening.steps import MarketData, load_bars
from meigara.signals.candles import CandleHistory, Frame, daily_candles, summarised
from meigara.signals.tables import CANDLES
from meigara.storage import reused_codes
from meigara.storage.access import MarketContext
from meigara.storage.parquet import ListedFile, Partition

_MONTH = pl.col("date").dt.month_start()
_DAY = relativedelta(days=1)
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
    older = _CandleCache(context, data, days[0]).months(starts, recent_from)
    return CandleHistory(
        data.history, daily_candles(data.history, data.bars, recent_from, days[-1]), older
    )


def whole_history(context: MarketContext, day: date, codes: Sequence[str]) -> MarketData:
    """A few stocks' bars from the very first up to `day`, with no summary in between."""
    known = context.as_of(day)
    history = replace(known.history(day), first=date.min, prices=known.prices(codes=codes))
    return MarketData(history, adjusted_bars(history), as_findings(), history.statements)


@dataclass(frozen=True)
class _CandleCache:
    """The summaries of a market's months. `data` is what `load_market` read for `day`."""

    context: MarketContext
    data: MarketData
    day: date

    def months(self, starts: Mapping[Frame, date], before: date) -> dict[Frame, pl.DataFrame]:
        """Each frame's summaries, from the month of its start to the one before `before`."""
        store, market, eve = self.context.store, self.context.market.id, before - _DAY
        stored: dict[Frame, pl.DataFrame] = {}
        pieces: dict[Frame, list[pl.DataFrame]] = {}
        stale: dict[Frame, set[date]] = {}
        for frame, start in starts.items():
            first = start.replace(day=1)
            months = pl.date_range(first, before, "1mo", closed="left", eager=True)
            stored[frame] = rows = store.daily.read(CANDLES, market, first, eve, part=frame)
            current = rows.filter(pl.col("source") == self._sources(rows))
            pieces[frame] = [current]
            stale[frame] = {*filter(self._is_live, months)} - {
                *current.select(_MONTH.unique())["date"]
            }

        for month, candles in self._candles(sorted(set().union(*stale.values()))):
            for frame in (frame for frame in starts if month in stale[frame]):
                rows = summarised(candles, frame)
                source = self._checksum(month, rows.select(pl.max("adjusted_on")).item())
                pieces[frame].append(rows.with_columns(source=pl.lit(source, pl.Int64)))

        found = {}
        for frame in starts:
            whole = pl.concat(pieces[frame], how="diagonal")
            if stale[frame]:
                dates = pl.concat([stored[frame]["date"], whole["date"]]).unique()
                remade = (day for day in dates if day.replace(day=1) in stale[frame])
                store.daily.stage(CANDLES, market, remade, whole, part=frame)
            found[frame] = reused_codes.without_former(whole, store, market, self.day)
        return found

    def _is_live(self, month: date) -> bool:
        """Whether any history reaches the month. After a year without a bar, all start afresh."""
        since, last = month - relativedelta(years=1), month + _TO_LAST_DAY
        return any(since <= file.first_date <= last for file in self._files)

    def _candles(self, months: list[date]) -> Iterator[tuple[date, pl.DataFrame]]:
        """Each month's daily candles, reading back a year at a time and holding only that.

        They come a month at a time, since a year's at once would double a night's memory.
        """
        calendar = self.context.market.calendar
        while months:
            if months[-1] >= calendar.shift(self.day, -LOOKBACK_DAYS):
                day, history, bars = self.day, self.data.history, self.data.bars
            else:
                day = calendar.shift(months[-1] + _TO_LAST_DAY, 0)
                history, bars = load_bars(self.context, [day])
            count = bisect_left(months, calendar.shift(day, -LOOKBACK_DAYS))
            months, within = months[:count], months[count:]
            for month in within:
                yield month, daily_candles(history, bars, month, month + _TO_LAST_DAY)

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
