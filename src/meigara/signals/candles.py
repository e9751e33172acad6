"""Days, weeks and months of believed prices, as they stood at the end of each day.

A row of candles has `code, date, high, low, close` and `is_fresh`, which says that the stock's
history starts in it. Prices are on the original share basis, which no later split changes.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from meigara.market.history import MarketHistory

Frame = Literal["daily", "weekly", "monthly"]
Prices = NDArray[np.float64]
PERIODS: Mapping[Frame, str] = {"daily": "1d", "weekly": "1w", "monthly": "1mo"}

# Finished months in short. `source` stands for the stored data that a month was made from.
SUMMARY_COLUMNS = pl.Schema(
    {"date": pl.Date(), "frame": pl.String(), "code": pl.String()}
    | dict.fromkeys(("high", "low", "close"), pl.Float64())
    | {"is_fresh": pl.Boolean(), "adjusted_on": pl.Date(), "source": pl.Int64()}
)


@dataclass(frozen=True)
class Candles:
    """A row for each period and a column for each stock. NaN is a period without a trade.

    The last row is the period in progress, and holds only the days so far. `age` is how many of
    the last rows come after the period in which each stock's history starts.
    """

    high: Prices
    low: Prices
    close: Prices
    age: NDArray[np.int64]


@dataclass(frozen=True)
class CandleHistory:
    """What a signal is computed from.

    `recent` is the result of `daily_candles`. `older` has the `summarised` months before it.
    """

    history: MarketHistory
    recent: pl.DataFrame
    older: Mapping[Frame, pl.DataFrame]

    @cached_property
    def codes(self) -> pl.Series:
        """The stocks, in the order of the columns of `Candles`."""
        return self.recent["code"].unique(maintain_order=True)

    def walk(self, frame: Frame, days: Collection[date]) -> Iterator[Candles]:
        """The candles at the end of each of `days`, which must be among the recent ones.

        They are built up day by day, so no later price is there to be seen. Each is good until
        the next is asked for.
        """
        older = [self._by_date(self.older[frame])] if frame in self.older else []
        dates, *columns = map(np.concatenate, zip(*older, self._recent_by_date, strict=True))
        periods = pl.Series(dates).dt.truncate(PERIODS[frame]).rle_id().to_list()
        high, low, close = np.full((3, periods[-1] + 1, len(self.codes)), np.nan)
        started, wanted = np.full(len(self.codes), -1), set(days)
        for day, now, highs, lows, closes, is_fresh in zip(
            dates.tolist(), periods, *columns, strict=True
        ):
            high[now], low[now] = np.fmax(high[now], highs), np.fmin(low[now], lows)
            close[now] = np.where(np.isnan(closes), close[now], closes)
            started[is_fresh == 1] = now
            if day in wanted:
                yield Candles(high[: now + 1], low[: now + 1], close[: now + 1], now - started)

    def traded(self, days: Collection[date], columns: Mapping[str, Prices]) -> pl.DataFrame:
        """Matrices of `days` by stock, as a row for each trade with its `close` and `basis`."""
        place = pl.col("date").replace_strict(sorted(days), range(len(days))) * len(self.codes)
        rows = (
            self.recent.filter(pl.col("date").is_in(list(days)), pl.col("close").is_not_null())
            .select("date", "code", "close", "basis", place=place + self._stock)
            .sort("place")
        )
        places = rows["place"].to_numpy()
        return rows.drop("place").with_columns(
            pl.Series(name, values.ravel()[places], nan_to_null=True)
            for name, values in columns.items()
        )

    @property
    def _stock(self) -> pl.Expr:
        return pl.col("code").cast(pl.Enum(self.codes), strict=False).to_physical().cast(pl.Int64)

    @cached_property
    def _recent_by_date(self) -> list[NDArray[np.generic]]:
        return self._by_date(self.recent)

    def _by_date(self, rows: pl.DataFrame) -> list[NDArray[np.generic]]:
        """The rows' dates, then a matrix of date by stock for each of a candle's figures."""
        dates = rows["date"].unique().sort()
        rows = rows.with_columns(stock=self._stock).drop_nulls("stock")
        places = dates.search_sorted(rows["date"]).to_numpy(), rows["stock"].to_numpy()
        matrices = np.full((4, len(dates), len(self.codes)), np.nan)
        for matrix, name in zip(matrices, ("high", "low", "close", "is_fresh"), strict=True):
            matrix[places] = rows[name].to_numpy()
        return [dates.to_numpy(), *matrices]


def daily_candles(
    history: MarketHistory, bars: pl.DataFrame, first: date, last: date
) -> pl.DataFrame:
    """A candle for each of the `adjusted_bars` from `first` to `last`, by code and date.

    The close stands in for a high or low that is absent, on the wrong side of it, or as far from
    it as a suspect close is from the last. `basis` is what one original share had become.
    """
    limits, close = history.market.settings.suspect, pl.col("close")
    in_range = pl.col("date").is_between(first, last)
    extremes = history.prices.lazy().filter(in_range).select("code", "date", "high", "low")
    basis = pl.col("adj_close") / close

    def believed(name: str, least: float, most: float) -> pl.Expr:
        is_believable = (pl.col(name) / close).is_between(least, most) & (pl.col(name) > 0)
        return pl.when(is_believable).then(name).otherwise(close) * basis

    return (
        bars.lazy()
        .filter(in_range)
        .join(extremes, ["code", "date"], "left", maintain_order="left")
        .select(
            "code",
            "date",
            "adjusted_on",
            high=believed("high", 1, limits.high),
            low=believed("low", limits.low, 1),
            close="adj_close",
            basis=basis,
            is_fresh=pl.col("stretch_days").eq_missing(1),
        )
        .collect(engine="in-memory")
    )


def summarised(candles: pl.DataFrame, frame: Frame) -> pl.DataFrame:
    """Daily candles joined by period. A week that straddles two months has a row in each."""
    day = pl.col("date")
    start = pl.max_horizontal(day.dt.truncate(PERIODS[frame]), day.dt.month_start())
    return candles.group_by("code", start.alias("date"), maintain_order=True).agg(
        pl.col("high", "adjusted_on").max(),
        pl.col("low").min(),
        pl.col("close").last(ignore_nulls=True),
        pl.col("is_fresh").any(),
    )
