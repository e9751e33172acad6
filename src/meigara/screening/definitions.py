"""The expressions that metrics are built from."""

import math
import re
from dataclasses import dataclass

import polars as pl

YEAR_DAYS = 250
# A stock that does not trade keeps its last price for this many trading days.
CARRY_DAYS = 5
# Scores that are equal on paper must tie, whatever the last bit of a float says.
SCORE_DECIMALS = 10
# Figures nearer than this share of their size are equal on paper, and differ by rounding alone.
NOISE = 1e-12
UNTIL = ":"
REVISION_DAYS = 60
# A flow that `twelve_months` and `year_before` take, though no source gives it.
CORE = "core_net_income"
_FINANCE = re.compile("銀行|保険|証券|金融|bank|insur|financ|securities", re.IGNORECASE)
_ANNUALISED = math.sqrt(252)
_UNITS = 2.0**64


@dataclass(frozen=True)
class Window:
    """A feature of a stock's last `days` rows, null until its history has `needs` (default: all).

    The rows have `price`, the adjusted close as carried, and the columns of `adjusted_bars`.
    The expression must give the same bits wherever the rows begin, which polars' running sums,
    means and deviations do not: use `window_sum`.
    """

    expression: pl.Expr
    days: int
    needs: int | None = None


def is_financial(sector: str | None) -> bool:
    """Whether a sector is of banks, insurers, brokers or lenders, whose stock in trade is money."""
    return bool(_FINANCE.search(sector or ""))


def with_is_financial(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `is_financial` of each row's `sector`."""
    sectors = [sector for sector in rows["sector"].unique() if is_financial(sector)]
    return rows.with_columns(is_financial=pl.col("sector").is_in(sectors).fill_null(False))


def window_sum(values: pl.Expr, days: int) -> pl.Expr:
    """The sum of the last `days` values, null being 0. It is added up exactly, in integers."""
    units = (values * _UNITS).cast(pl.Int128, strict=False).fill_null(0)
    return units.rolling_sum(days).cast(pl.Float64) / _UNITS


def exact_total(values: pl.Series, starts: pl.Series, stops: pl.Series) -> pl.Series:
    """The sum of `values[start:stop]` for each pair, added up as in `window_sum`."""
    units = (values * _UNITS).cast(pl.Int128, strict=False).fill_null(0)
    running = pl.Series([0], dtype=pl.Int128).append(units.cum_sum())
    return (running[stops] - running[starts]).cast(pl.Float64) / _UNITS


def ratio(numerator: pl.Expr | str, divisor: pl.Expr | str) -> pl.Expr:
    """A quotient that is null unless the divisor is positive."""
    return pl.when(_column(divisor) > 0).then(_column(numerator) / _column(divisor))


def growth(new: pl.Expr | str, old: pl.Expr | str) -> pl.Expr:
    """`(new - old) / abs(old)`, so that a smaller loss is growth. Null from a base of 0."""
    new, old = _column(new), _column(old)
    return pl.when(old != 0).then((new - old) / old.abs())


def twelve_months(flow: str, *items: str) -> pl.Expr:
    """A flow over the twelve months to the earliest `<item>_end` of `items`.

    Two flows can so be compared for the same months. The item `forecast_base` is the last full
    year, if the forecast of net income is for the year after it.
    """
    # `fundamentals` computes the figures that the metrics ask for by such names.
    return pl.col(UNTIL.join((flow, *items)))


def year_before(flow: str) -> pl.Expr:
    """A flow over the twelve months before those of `<flow>_ttm`."""
    return pl.col(f"{flow}_year_before")


def for_a_year(forecast: pl.Expr | str) -> pl.Expr:
    """A forecast, unless a change of fiscal year makes it one for fewer or more months."""
    return pl.when(~pl.col("is_odd_year")).then(_column(forecast))


def revision(forecast: str) -> pl.Expr:
    """A forecast's `growth` since `REVISION_DAYS` ago, or since it was first given if later."""
    return growth(forecast, f"{forecast}_before")


def price_return(start: int, end: int = 0) -> Window:
    """The return from `start` days before to `end` days before."""
    price = pl.col("price")
    return Window(price.shift(end) / price.shift(start) - 1, start + 1)


def drawdown(days: int) -> Window:
    """The price over its highest in the last `days` days, or in all there are, minus 1."""
    price = pl.col("price")
    return Window(price / price.rolling_max(days, min_samples=1).over("stretch") - 1, days, needs=1)


def volatility(days: int) -> Window:
    """The annualised sample deviation of `days` daily returns, two thirds of which must exist."""
    returns = price_return(1).expression
    count = returns.is_not_null().cast(pl.Int32).rolling_sum(days)
    total, squares = window_sum(returns, days), window_sum(returns * returns, days)
    variance = ((squares - total * total / count) / (count - 1)).clip(lower_bound=0)
    return Window(pl.when(3 * count >= 2 * days).then(variance.sqrt() * _ANNUALISED), days + 1)


def _column(given: pl.Expr | str) -> pl.Expr:
    return pl.col(given) if isinstance(given, str) else given
