"""The features of every listed stock, for any range of days.

A day's rows hold the same bits whichever range they were computed in, given bars that reach
`LOOKBACK_DAYS` before it.
"""

from collections.abc import Sequence
from datetime import date

import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.market.history import MarketHistory, listed_on
from meigara.screening.columns import FEATURE_COLUMNS
from meigara.screening.definitions import STATEMENT_METRICS, WINDOWS, YEAR_DAYS, Window
from meigara.screening.fundamentals import with_fundamentals
from meigara.screening.splits import with_bases

CARRY_DAYS = 5
LOOKBACK_DAYS = max(YEAR_DAYS, *(window.days for window in WINDOWS.values())) + CARRY_DAYS


def features(history: MarketHistory, bars: pl.DataFrame, days: Sequence[date]) -> pl.DataFrame:
    """`FEATURE_COLUMNS` for each stock listed on each of `days`, by date and code."""
    first, last = min(days), max(days)
    prices = _price_features(bars, history.market.calendar, first, last)
    rows = (
        listed_on(history.listings, days)
        .join(prices, ["code", "date"], how="left", maintain_order="left")
        .join(history.unknown_basis, ["code", "adjusted_on"], how="left", maintain_order="left")
    )
    numbers = pl.col(pl.Float64)
    return (
        _on_days_basis(with_bases(with_fundamentals(rows, history), history.splits))
        .with_columns(
            pl.col("has_suspect_price").fill_null(False),
            statement_age_days=(pl.col("date") - pl.col("reported_on")).dt.total_days(),
            **STATEMENT_METRICS,
        )
        .select(pl.col(name).cast(dtype) for name, dtype in FEATURE_COLUMNS.items())
        .with_columns(pl.when(numbers.is_finite()).then(numbers))
        .sort("date", maintain_order=True)
    )


def _price_features(
    bars: pl.DataFrame, calendar: TradingCalendar, first: date, last: date
) -> pl.DataFrame:
    day = pl.col("date")
    rows = _carried(bars.filter(day <= last)).lazy()
    # Each window is computed on no more rows than it needs, which is most of a night's speed.
    windows = (
        rows.filter(day >= calendar.shift(first, -window.days))
        .select(day, _within_history(window).alias(name))
        .filter(day >= first)
        .drop("date")
        for name, window in WINDOWS.items()
    )
    parts = [rows.filter(day >= first), *windows]
    return pl.concat(pl.collect_all(parts, engine="in-memory"), how="horizontal")


def _within_history(window: Window) -> pl.Expr:
    """Null wherever the window would reach into another stretch, or another stock."""
    return pl.when(pl.col("history_days") >= (window.needs or window.days)).then(window.expression)


def _carried(bars: pl.DataFrame) -> pl.DataFrame:
    """Carry the last accepted close. A stock with none in the last year has no history."""
    row, stretch = pl.int_range(pl.len()), pl.col("stretch")
    accepted = pl.col("adj_close").is_not_null()
    last_trade, idle = pl.col("last_trade"), pl.col("idle")
    suspect = pl.when("is_suspect").then(row).forward_fill()
    price = pl.col("price")
    return (
        bars.with_columns(last_trade=pl.when(accepted).then(row).forward_fill())
        .with_columns(
            idle=pl.when(stretch.gather(last_trade) == stretch, row - last_trade < YEAR_DAYS).then(
                row - last_trade
            )
        )
        .select(
            "code",
            "date",
            "stretch",
            "close",
            "traded_value",
            pl.when(idle <= CARRY_DAYS).then(pl.col("adjusted_on").gather(last_trade)),
            price=pl.when(idle <= CARRY_DAYS).then(pl.col("adj_close").gather(last_trade)),
            days_since_trade=idle,
            history_days=pl.when(idle.is_not_null()).then("stretch_days"),
            has_suspect_price=~accepted
            & (stretch.gather(suspect) == stretch)
            & (suspect > last_trade.fill_null(-1)).fill_null(False)
            & (row - suspect < YEAR_DAYS),
        )
        .with_columns(daily_return=price / price.shift() - 1)
    )


def _on_days_basis(rows: pl.DataFrame) -> pl.DataFrame:
    """Put the close, share count and dividend on the day's own basis, where that is known."""
    is_known = (pl.col("date") >= pl.col("until")).fill_null(True)
    basis = pl.when(is_known).then("share_basis")
    return rows.with_columns(
        pl.col("close").fill_null(pl.col("price") / pl.col("price_basis")),
        pl.col("history_days").clip(upper_bound=YEAR_DAYS),
        shares_outstanding=pl.col("original_shares") * basis,
        dividend=pl.col("original_dividend") / basis,
    ).with_columns(market_cap=pl.col("close") * pl.col("shares_outstanding"))
