"""The books as each market's companies publish them."""

from datetime import date

import numpy as np
import polars as pl

from meigara.market.exchange import Market
from meigara.market.tables import FLOW_ITEMS, FORECAST_ITEMS
from meigara.sources.synthetic.accounts import Books, next_trading_day, trailing_year
from meigara.sources.synthetic.companies import Companies, Flags, Floats
from meigara.sources.synthetic.conventions import CONVENTIONS

_REVISION_ODDS = 0.15
_FISCAL_YEAR = ("code", "year_end")
_QUARTER = pl.col("fiscal_quarter")


def disclose(
    random: np.random.Generator, market: Market, companies: Companies, books: Books, last: date
) -> pl.DataFrame:
    """The statements disclosed up to `last` by companies listed at the time."""
    usual, quarters = CONVENTIONS[market.id], _quarters(companies, books)
    rows = _tokyo(random, market, quarters, books) if usual.gives_forecasts else _us(quarters)
    day = pl.col("disclosed_on")
    listed = (day >= pl.col("listed_on").fill_null(date.min)) & (
        day < pl.col("delisted_on").fill_null(date.max)
    )
    money = pl.col(*FLOW_ITEMS, "equity", "total_assets", "dividend_total", "^forecast_[son].*$")
    unit = usual.reporting_unit
    return (
        rows.filter(listed, day <= last, pl.col("year_is_whole"))
        .with_columns(
            (money / unit).round() * unit,
            dividend_per_share=(pl.col("dividend_total") / pl.col("shares")).round(2),
        )
        .sort("code", "disclosed_on", "period_start")
    )


def _quarters(companies: Companies, books: Books) -> pl.DataFrame:
    """A row for each quarter and company, in the order of the books' flattened matrices."""
    count, company = len(books.ends), np.arange(len(companies))
    split = books.ends[:, None] >= books.split_on
    shares = (books.shares * np.where(split, companies.split_ratio, 1)).ravel()
    items = (*FLOW_ITEMS, "equity", "total_assets", "fiscal_quarter", "disclosed_on")
    month = pl.col("period_end").dt.month_start()
    return (
        companies.listings[np.tile(company, count)]
        .with_columns(
            **{item: pl.Series(getattr(books, item).ravel()) for item in items},
            dividend_total=books.dividends.ravel(),
            shares=shares,
            shares_outstanding=shares,
            period_end=pl.Series(books.ends.repeat(len(companies))),
        )
        .with_columns(
            period_start=month.dt.offset_by("-2mo"),
            year_start=month.dt.offset_by(pl.format("-{}mo", 3 * _QUARTER + 2)),
            year_end=month.dt.offset_by(pl.format("{}mo", 9 - 3 * _QUARTER)).dt.month_end(),
        )
        .with_columns(year_is_whole=_QUARTER.min().over(_FISCAL_YEAR) == 0)
    )


def _year_to_date(quarters: pl.DataFrame) -> pl.DataFrame:
    flows = pl.col(*FLOW_ITEMS, "dividend_total")
    return quarters.with_columns(flows.cum_sum().over(_FISCAL_YEAR), period_start="year_start")


def _us(quarters: pl.DataFrame) -> pl.DataFrame:
    """Three single quarters and then the whole year. Cash flow is always for the year to date."""
    to_date = _year_to_date(quarters)
    mid_year = _QUARTER.is_in([1, 2])
    cash_flow = to_date.filter(mid_year).select(
        "code", "^.*_on$", "^period_.*$", "year_is_whole", "operating_cash_flow"
    )
    single = quarters.filter(mid_year).drop("operating_cash_flow")
    return pl.concat([to_date.filter(~mid_year), single, cash_flow], how="diagonal")


def _tokyo(
    random: np.random.Generator, market: Market, quarters: pl.DataFrame, books: Books
) -> pl.DataFrame:
    """The year to date with a forecast, cash flow twice a year, and revisions between results."""
    revised = random.random(books.sales.shape) < _REVISION_ODDS
    revised &= books.fiscal_quarter < 3
    stated, revisions = _forecasts(random, books, revised)
    year_end = pl.col("year_end")
    results = _year_to_date(quarters).with_columns(
        pl.when(_QUARTER % 2 == 1).then("operating_cash_flow"),
        pl.when(_QUARTER == 3).then("dividend_total"),
        forecast_year_end=pl.when(_QUARTER == 3)
        .then(year_end.dt.offset_by("1y"))
        .otherwise(year_end),
        **stated,
    )
    revised_on = next_trading_day(
        market, books.ends[:, None] + random.integers(55, 90, revised.shape)
    )
    notices = quarters.select(
        "code",
        "listed_on",
        "delisted_on",
        "year_is_whole",
        disclosed_on=pl.Series(revised_on.ravel()),
        forecast_year_end=year_end,
        **revisions,
    )
    return pl.concat([results, notices.filter(revised.ravel())], how="diagonal")


def _forecasts(
    random: np.random.Generator, books: Books, revised: Flags
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Each item's forecast as stated with a quarter's results, and as it stands after them.

    A forecast is the last twelve months and some hope, so it gives away nothing of the future.
    """
    hope = random.normal(0.05, 0.1, books.sales.shape)
    stated, standing = {}, {}
    for item in FORECAST_ITEMS:
        actual = trailing_year(getattr(books, item.removeprefix("forecast_")))
        after = actual + np.abs(actual) * hope * (0.4 if item == "forecast_sales" else 1)
        before = after.copy()
        for quarter in range(1, len(after)):
            carried = books.fiscal_quarter[quarter] < 3
            before[quarter, carried] = after[quarter - 1, carried]
            after[quarter] = np.where(revised[quarter], after[quarter], before[quarter])
        stated[item], standing[item] = before.ravel(), after.ravel()
    return stated, standing
