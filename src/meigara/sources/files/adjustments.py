"""Undoing a site's adjustments, as far as its file's own columns tell them."""

import math
from datetime import date

import polars as pl

from meigara.sources.files.sheets import ROW
from meigara.sources.yahoo import convert as yahoo

# A smaller change of basis is a dividend's, or rounding.
LEAST_CHANGE = math.log(1.05)

_FRACTIONAL_SPLITS = (1.1, 1.2, 1.25, 4 / 3, 1.5, 2.5)
_ROUNDING = 0.002
_SINGLE_PRECISION = 2e-6
_LARGEST_DIVIDEND = 0.25
_TICKS_IN_ONE = 200
_TICK_TOLERANCE = 5e-7
_PRICES = pl.col("open", "high", "low", "close")


def split_or_factor(ratio: float) -> dict[str, float]:
    """The cells that record a change of basis: `split_ratio` if it is a usual one's size.

    A whole number may be out by a dividend or two. Anything else, such as a spin-off or years of
    dividends, is a `price_factor`.
    """
    size = max(ratio, 1 / ratio)
    sizes = [usual for usual in _FRACTIONAL_SPLITS if abs(size / usual - 1) < _ROUNDING]
    if round(size) > 1 and abs(math.log(size / round(size))) < LEAST_CHANGE:
        sizes.append(float(round(size)))
    if not sizes:
        return {"price_factor": round(ratio, 6)}
    return {"split_ratio": sizes[0] if ratio > 1 else 1 / sizes[0]}


def from_yahoo_japan(bars: pl.DataFrame) -> pl.DataFrame:
    """One stock's bars as traded, with a split wherever the adjusted close changes its basis."""
    adjusted, close = pl.col("split_adjusted_close"), pl.col("close")
    basis = pl.when(adjusted > 0, close > 0).then(close / adjusted)
    step = basis.forward_fill().shift() / basis
    # An adjusted close may be rounded to a whole yen.
    is_change = step.log().abs() > pl.max_horizontal(LEAST_CHANGE, 1 / adjusted)
    bars = bars.sort("date").with_columns(step=pl.when(is_change).then(step))
    cells = [split_or_factor(step) if step else {} for step in bars["step"]]
    changes = pl.DataFrame(cells, dict.fromkeys(("split_ratio", "price_factor"), pl.Float64))
    return bars.with_columns(changes).with_columns(pl.col("split_ratio").fill_null(1.0))


def from_yahoo(bars: pl.DataFrame, last_day: date, today: date) -> pl.DataFrame:
    """One stock's bars by the rules of a sync: as traded, or else with `adjusted_on`.

    With yfinance's `Dividends` and `Stock Splits` but no `Adj Close`, prices are adjusted for
    dividends too. If the last closes are then no prices at which a stock could trade, the file was
    adjusted for what came after its `last_day`, up to `today` at the latest.
    """
    bars = bars.sort("date", maintain_order=True)
    adjusted_on = None if "stock_splits" in bars else last_day
    if "dividend" not in bars:
        bars = bars.with_columns(dividend=_implied_dividends() if "adj_close" in bars else None)
    elif "adj_close" not in bars:
        if bars["dividend"].sum() and not _ends_on_ticks(bars):
            adjusted_on = today
        bars = bars.with_columns(_PRICES * _dividends_undone())
    chart = bars.with_columns(split=0 if adjusted_on else pl.col("stock_splits"))
    rows = yahoo.prices(chart.select(yahoo.CHART.names()).cast(yahoo.CHART), bars["code"][0])
    # What Yahoo does not tell comes from the file's other columns, or else stays as it is stored.
    untold = {"traded_value", *(("split_ratio", "price_factor") if adjusted_on else ())}
    own = bars.select("date", ROW, *untold.intersection(bars.columns)).unique("date", keep="last")
    rows = rows.drop(untold).join(own, "date", maintain_order="left")
    rows = rows if rows["dividend"].count() else rows.drop("dividend")
    return rows.with_columns(adjusted_on=pl.lit(adjusted_on, pl.Date))


def _dividends_undone() -> pl.Expr:
    """1 + the sum, over later ex-dates, of the dividend over the adjusted close of the day before.

    That is the inverse of Yahoo's factor, the product of `1 - dividend / close of the day before`.
    """
    close = pl.when(pl.col("close") > 0).then("close").forward_fill()
    return 1 + (pl.col("dividend").shift(-1) / close).fill_null(0).cum_sum(reverse=True)


def _implied_dividends() -> pl.Expr:
    """The dividends that make `adj_close / close` step up. Null if it never does.

    In truth it never steps down, so the largest such step measures the file's rounding.
    """
    close = pl.when(pl.col("close") > 0, pl.col("adj_close") > 0).then("close")
    factor = pl.col("adj_close") / close
    step = 1 - factor.forward_fill().shift() / factor
    is_paid = step > pl.max_horizontal(-3 * step.min(), 10 * _SINGLE_PRECISION)
    paid = (step * close.forward_fill().shift()).round_sig_figs(4)
    is_sound = is_paid.any() & (step.abs().max() < _LARGEST_DIVIDEND)
    return pl.when(is_sound & step.is_not_null()).then(pl.when(is_paid).then(paid).otherwise(0.0))


def _ends_on_ticks(bars: pl.DataFrame) -> bool:
    """Whether most closes from the last dividend or split on could be traded. Below 1, any can."""
    events = (pl.col("dividend").fill_null(0) + pl.col("stock_splits").fill_null(0)).cum_sum()
    closes = bars.filter(events == events.max())["close"].drop_nulls()
    ticks = closes * _TICKS_IN_ONE
    is_on_a_tick = (closes < 1) | ((ticks - ticks.round()).abs() <= ticks * _TICK_TOLERANCE)
    return 2 * is_on_a_tick.sum() >= len(closes)
