"""What looks wrong in a market's data. Each finding rests on data up to its own date."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.market.history import MarketHistory, listed_on
from meigara.screening.grid import left_joined

# Adjusted prices are rounded, so a close may stray a little beyond the day's high or low.
_ROUNDING = 0.005


def coverage(history: MarketHistory, bars: pl.DataFrame, days: Sequence[date]) -> pl.DataFrame:
    """For each day, how many stocks are `listed`, and how many of those are:

    - `with_bar`: in the prices at all;
    - `believed`: with a close that is not suspect;
    - `repeated`: with the close and traded value of the day before, as in a copied file.
    """
    figures = pl.col("code", "close", "traded_value")
    recent = bars.filter(pl.col("date") >= history.market.calendar.shift(min(days), -1)).select(
        "code",
        "date",
        with_bar="has_bar",
        believed=pl.col("close").is_not_null(),
        repeated=pl.all_horizontal(figures == figures.shift()),
    )
    counts = (
        left_joined(listed_on(history.listings, days), recent)
        .group_by("date")
        .agg(pl.len().alias("listed"), pl.col("with_bar", "believed", "repeated").sum())
    )
    every_day = pl.DataFrame({"date": sorted(days)})
    return every_day.join(counts, "date", how="left", maintain_order="left").fill_null(0)


def without_bar(history: MarketHistory, bars: pl.DataFrame, day: date) -> list[str]:
    """The codes that are listed on `day` but absent from its prices."""
    present = bars.select("code", "date", "has_bar").filter("has_bar", date=day)
    return sorted(set(listed_on(history.listings, [day])["code"]) - set(present["code"]))


def suspect_spells(closes: pl.DataFrame, calendar: TradingCalendar) -> pl.DataFrame:
    """The first of each run of `suspect_closes` on consecutive days, with the run's `days`."""
    days_before = pl.Series([calendar.shift(day, -1) for day in closes["date"]], dtype=pl.Date)
    goes_on = (pl.col("code").shift() == pl.col("code")) & (pl.col("date").shift() == days_before)
    return (
        closes.group_by(spell=(~goes_on.fill_null(False)).cum_sum(), maintain_order=True)
        .agg(pl.all().first(), days=pl.len())
        .drop("spell")
    )


def impossible_bars(prices: pl.DataFrame, first: date) -> pl.DataFrame:
    """`code, date, fault` of the trades from `first` on that contradict themselves."""
    high, low, close = (pl.when(pl.col(name) > 0).then(name) for name in ("high", "low", "close"))

    def outside(price: pl.Expr) -> pl.Expr:
        return (price > high * (1 + _ROUNDING)) | (price < low * (1 - _ROUNDING))

    fault = (
        pl.when(high < low)
        .then(pl.lit("high_under_low"))
        .when(outside(close))
        .then(pl.lit("close_outside"))
        .when(pl.col("open") > 0, outside(pl.col("open")))
        .then(pl.lit("open_outside"))
        .when(pl.any_horizontal(pl.col("open", "high", "low", "volume", "traded_value") < 0))
        .then(pl.lit("negative"))
    )
    trades = prices.filter(pl.col("date") >= first, close.is_not_null())
    return trades.select("code", "date", fault=fault).drop_nulls()
