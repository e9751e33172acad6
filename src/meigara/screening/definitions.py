"""Every feature, as an expression. A new metric is one entry here and one line of config."""

import math
from dataclasses import dataclass

import polars as pl

YEAR_DAYS = 250
# Figures nearer than this share of their size are equal on paper, and differ by rounding alone.
NOISE = 1e-12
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


def window_sum(values: pl.Expr, days: int) -> pl.Expr:
    """The sum of the last `days` values, null being 0. It is added up exactly, in integers."""
    units = (values * _UNITS).cast(pl.Int128, strict=False).fill_null(0)
    return units.rolling_sum(days).cast(pl.Float64) / _UNITS


def ratio(numerator: pl.Expr | str, divisor: str) -> pl.Expr:
    """A quotient that is null unless the divisor is positive."""
    numerator = pl.col(numerator) if isinstance(numerator, str) else numerator
    return pl.when(pl.col(divisor) > 0).then(numerator / pl.col(divisor))


def growth(new: str, old: str) -> pl.Expr:
    """`(new - old) / abs(old)`, so that a smaller loss is growth. Null from a base of 0."""
    return pl.when(pl.col(old) != 0).then((pl.col(new) - pl.col(old)) / pl.col(old).abs())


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


PRICE_FIGURES = {"traded_value_20": Window(pl.col("traded_value").rolling_median(20), 20)}

PRICE_METRICS = {
    "return_60": price_return(60),
    "return_120": price_return(120),
    "momentum_12_1": price_return(YEAR_DAYS, 20),
    "drawdown": drawdown(YEAR_DAYS),
    "volatility_60": volatility(60),
}

# These read the columns of `fundamentals`, and the day's `close`, `market_cap` and `dividend`.
STATEMENT_METRICS = {
    "earnings_yield": ratio("net_income_ttm", "market_cap"),
    "book_to_price": ratio("equity", "market_cap"),
    "cash_flow_yield": ratio("operating_cash_flow_ttm", "market_cap"),
    "dividend_yield": ratio("dividend", "close"),
    "roe": ratio("net_income_ttm", "equity"),
    "operating_margin": ratio("margin_profit", "margin_sales"),
    "equity_ratio": ratio("equity", "total_assets"),
    "accruals": ratio(
        pl.col("cash_flow_net_income") - pl.col("operating_cash_flow_ttm"), "total_assets"
    ),
    "sales_growth": growth("sales_ttm", "sales_year_before"),
    "profit_growth": growth("net_income_ttm", "net_income_year_before"),
    "forecast_growth": growth("forecast_net_income", "last_year_net_income"),
}

WINDOWS = PRICE_FIGURES | PRICE_METRICS
METRICS = (*STATEMENT_METRICS, *PRICE_METRICS)
