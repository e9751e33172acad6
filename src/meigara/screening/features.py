"""The features of every listed stock, for any range of days.

A day's rows hold the same bits whichever range they were computed in, given bars that reach
`LOOKBACK_DAYS` before it.
"""

from collections.abc import Sequence
from datetime import date

import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.market.exchange import MARKETS
from meigara.market.history import MarketHistory, listed_on
from meigara.screening.definitions import CARRY_DAYS, YEAR_DAYS, Window, with_is_financial
from meigara.screening.dividends import dividends_paid
from meigara.screening.fundamentals import with_fundamentals
from meigara.screening.grid import left_joined
from meigara.screening.metrics import INPUTS, METRICS, WINDOWS
from meigara.screening.splits import PER_SHARE_FORECASTS, forecast_dividend, with_bases
from meigara.screening.tables import FEATURE_COLUMNS

LOOKBACK_DAYS = max(YEAR_DAYS, *(window.days for window in WINDOWS.values())) + CARRY_DAYS


def features(history: MarketHistory, bars: pl.DataFrame, days: Sequence[date]) -> pl.DataFrame:
    """`FEATURE_COLUMNS` for each stock listed on each of `days`, by date and code."""
    first, last = min(days), max(days)
    prices = _price_features(bars, history.market.calendar, first, last)
    rows = left_joined(listed_on(history.listings, days), prices)
    rows = (
        rows.with_columns(dividends_paid=dividends_paid(rows, history))
        .join(history.unknown_basis, ["code", "adjusted_on"], how="left", maintain_order="left")
        .sort("date", maintain_order=True)  # now, while the rows are narrow
    )
    rows = with_fundamentals(with_is_financial(with_bases(rows, history.splits)), history)
    figures = _on_days_basis(rows.lazy()).with_columns(
        pl.col("has_suspect_price").fill_null(False),
        statement_age_days=(pl.col("date") - pl.col("reported_on")).dt.total_days(),
        invests_by_capex=MARKETS[history.market.id].investment == "capex",
    )
    for name, metric in METRICS.items():  # one by one, since each may read those before it
        if not isinstance(metric.expression, Window):
            figures = figures.with_columns(metric.expression.alias(name))
    numbers = pl.col(pl.Float64)
    return (
        figures.select(pl.col(name).cast(dtype) for name, dtype in FEATURE_COLUMNS.items())
        .with_columns(pl.when(numbers.is_finite()).then(numbers))
        .collect(engine="in-memory")
    )


def _price_features(
    bars: pl.DataFrame, calendar: TradingCalendar, first: date, last: date
) -> pl.DataFrame:
    day = pl.col("date")
    price = pl.when(pl.col("stretch_days") > 0).then(pl.col("adj_close").forward_fill(CARRY_DAYS))
    rows = bars.with_columns(price=price)
    # Each window is computed on no more rows than it needs, which is most of a night's speed.
    windows = (
        rows.lazy()
        .filter(day.is_between(calendar.shift(first, -window.days), last))
        .select(day, window.expression.alias(name))
        .filter(day >= first)
        .drop("date")
        for name, window in WINDOWS.items()
    )
    parts = pl.collect_all(windows, engine="in-memory")
    # A window is null wherever it would reach into another stretch, or another stock.
    return pl.concat([_standing(rows, first, last), *parts], how="horizontal").with_columns(
        pl.when(pl.col("history_days") >= (window.needs or window.days)).then(name)
        for name, window in WINDOWS.items()
    )


def _standing(bars: pl.DataFrame, first: date, last: date) -> pl.DataFrame:
    """How each stock stood on the range's days. One with no trade in a year has no history."""
    rows = bars["date"].is_between(first, last).arg_true()

    def days_since(happened: pl.Series) -> pl.Expr:
        """Null unless it last happened within a year, and within the same stretch."""
        when = happened.arg_true()
        before = when.search_sorted(rows, side="right").cast(pl.Int64) - 1
        latest = when.extend_constant(None, 1).gather(before)  # -1 finds the null
        is_recent = (rows - latest < YEAR_DAYS) & (bars["stretch"][latest] == bars["stretch"][rows])
        return pl.when(is_recent).then((rows - latest).cast(pl.Int64))

    idle = pl.col("days_since_trade")
    last_trade = pl.when(idle <= CARRY_DAYS).then(pl.lit(rows) - idle)
    return (
        bars.select("code", "date", "close", "price", "stretch_days")[rows]
        .with_columns(days_since_trade=days_since(bars["adj_close"].is_not_null()))
        .with_columns(
            adjusted_on=pl.lit(bars["adjusted_on"]).gather(last_trade),
            history_days=pl.when(idle.is_not_null()).then("stretch_days"),
            has_suspect_price=days_since(bars["is_suspect"]) < idle.fill_null(YEAR_DAYS),
        )
    )


def _on_days_basis(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Put the close, share count and amounts per share on the day's basis, where it is known."""
    is_known = (pl.col("date") >= pl.col("until")).fill_null(True)
    basis = pl.when(is_known).then("share_basis")
    return rows.with_columns(forecast_dividend()).with_columns(
        pl.col("close").fill_null(pl.col("price") / pl.col("price_basis")),
        pl.col("history_days").clip(upper_bound=YEAR_DAYS),
        *(pl.col(name) / basis for name in PER_SHARE_FORECASTS if name in INPUTS),
        shares_outstanding=pl.col("original_shares") * basis,
        dividend_per_share=pl.col("original_dividend") / basis,
        dividends_paid=pl.col("dividends_paid") / basis,
    )
