"""A row for each stock and trading day, in which places are computed and nothing is joined."""

from datetime import date

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from meigara.market.calendar import TradingCalendar

Rows = NDArray[np.int64]


class Grid:
    """Each stock's trading days from its first bar up to `last`, by code and date.

    `bars` has `code` and `date`. It may be in any order, but is laid out fastest when a stock's
    bars come together. Those on closed days have no place.

    Attributes
    ----------
    codes, starts
        The stocks in order, and the first row of each.
    source
        For each row, the number of its bar in `bars`, or null.
    """

    def __init__(self, bars: pl.DataFrame, calendar: TradingCalendar, last: date) -> None:
        (first,) = bars.select(pl.min("date").fill_null(last)).row(0)
        self._days = pl.Series("date", calendar.days(first, last), pl.Date)
        day_count, since_first = len(self._days), _day_numbers(bars["date"], first)
        numbers = np.full((last - first).days + 1, day_count, np.int32)
        numbers[_day_numbers(self._days, first)] = np.arange(day_count)
        day = numbers.take(since_first)  # a closed day comes after every open one

        runs = bars["code"].rle().struct.unnest()
        lengths = runs["len"].to_numpy().astype(np.int64)
        self.codes = runs["value"].unique().sort().alias("code")
        stock = self.codes.search_sorted(runs["value"]).to_numpy()
        self._first_days = np.full(len(self.codes), day_count)
        np.minimum.at(self._first_days, stock, np.minimum.reduceat(day, lengths.cumsum() - lengths))

        self._lengths = day_count - self._first_days
        self.height = int(self._lengths.sum())
        self.starts: Rows = self._lengths.cumsum() - self._lengths
        self._origins = self.starts - self._first_days
        places = np.repeat(self._origins[stock], lengths)
        places += day
        places[day == day_count] = self.height  # a spare row, which is dropped
        source = np.full(self.height + 1, bars.height, np.uint32)
        source[places] = np.arange(bars.height, dtype=np.uint32)
        found = pl.lit(pl.Series(source[:-1]))
        self.source = pl.select(pl.when(found < bars.height).then(found)).to_series()

    def keys(self) -> pl.DataFrame:
        """The `code` and `date` of each row."""
        stock = np.repeat(np.arange(len(self.codes), dtype=np.uint32), self._lengths)
        day = np.arange(self.height, dtype=np.int32)
        day -= np.repeat(self._origins.astype(np.int32), self._lengths)
        days = pl.Series("date", self._days.to_physical().to_numpy().take(day)).cast(pl.Date)
        return pl.DataFrame([self.codes.gather(stock), days])

    def locate(self, events: pl.DataFrame) -> pl.DataFrame:
        """Add the stock's first `row` from each `code, date` on, and whether it `is_on_the_day`.

        Events with no such row are dropped.
        """
        events = events.filter(pl.col("code").is_in(self.codes.implode()))
        stock = self.codes.search_sorted(events["code"]).to_numpy()
        day = np.maximum(
            self._days.search_sorted(events["date"]).to_numpy(), self._first_days[stock]
        )
        located = events.with_columns(row=self._origins[stock] + day, day=day)
        return (
            located.filter(pl.col("day") < len(self._days))
            .with_columns(is_on_the_day=pl.lit(self._days).gather("day") == pl.col("date"))
            .drop("day")
        )

    def held(self, initial: float, rows: Rows, values: ArrayLike) -> pl.Series:
        """A column that is `initial` on a stock's first row, and changes to `values` at `rows`."""
        changes = np.concatenate([self.starts, rows])
        order = changes.argsort(kind="stable")
        levels = np.concatenate([np.full(len(self.starts), initial), values])
        return pl.Series(np.repeat(levels[order], np.diff(changes[order], append=self.height)))

    def sparse(self, rows: Rows, values: pl.Series) -> pl.Series:
        """A column with `values` at `rows`, and null elsewhere."""
        return values.clear(self.height).scatter(rows, values)


def left_joined(keys: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """A left join on `code, date`, by which both are sorted. Hashing takes four times as long."""
    stocks, asked = (frame["code"].rle().struct.unnest() for frame in (rows, keys))
    codes = pl.Enum(pl.concat([stocks["value"], asked["value"]]).unique().sort())

    def numbered(frame: pl.DataFrame, runs: pl.DataFrame) -> Rows:
        stock = runs["value"].cast(codes).to_physical().to_numpy().astype(np.int64)
        key: Rows = np.repeat(stock << 32, runs["len"]) + frame["date"].to_physical().to_numpy()
        return key

    known, wanted = numbered(rows, stocks), numbered(keys, asked)
    found = known.searchsorted(wanted)
    absent = np.flatnonzero(np.append(known, -1)[found] != wanted)
    places = pl.Series(found, dtype=pl.get_index_type()).scatter(absent, None)
    return keys.hstack(rows.drop("code", "date")[places])


def _day_numbers(days: pl.Series, first: date) -> NDArray[np.int32]:
    return (days.to_physical() - (first - date(1970, 1, 1)).days).to_numpy()
