"""The books as each market's companies publish them."""

from datetime import date

import numpy as np
import polars as pl

from meigara.market.exchange import Market
from meigara.market.tables import FLOW_ITEMS, STATEMENTS
from meigara.sources.synthetic.accounts import Books, next_trading_day, shares_on, trailing_year
from meigara.sources.synthetic.companies import Companies, Flags, Floats
from meigara.sources.synthetic.conventions import CONVENTIONS
from meigara.sources.synthetic.details import detailed_lines, one_off_gains

_REVISION_ODDS = 0.15
_FISCAL_YEAR = ("code", "year_end")
_QUARTER = pl.col("fiscal_quarter")
_CASH_FLOWS = ("operating_cash_flow", "investing_cash_flow", "depreciation", "capex", "buybacks")
_DIVIDEND = "forecast_dividend_per_share"
_MONEY = {field.name for field in STATEMENTS.fields if field.unit == "money"}


def disclose(
    random: np.random.Generator, market: Market, companies: Companies, books: Books, last: date
) -> pl.DataFrame:
    """The statements disclosed up to `last` by companies listed at the time."""
    usual, (own_stream,) = CONVENTIONS[market.id], random.spawn(1)
    gain = one_off_gains(own_stream, books)
    lines = detailed_lines(own_stream, usual, books, gain)
    quarters = _quarters(companies, books, lines | {"gain": gain})
    if usual.gives_forecasts:
        rows = _tokyo(random, market, companies, books, quarters, lines["ordinary_profit"])
    else:
        rows = _us(quarters)
    day = pl.col("disclosed_on")
    listed = (day >= pl.col("listed_on").fill_null(date.min)) & (
        day < pl.col("delisted_on").fill_null(date.max)
    )
    money = pl.col(_MONEY.intersection(rows.columns))
    unit = usual.reporting_unit
    return (
        rows.lazy()
        .filter(listed, day <= last, pl.col("year_is_whole"))
        .with_columns(
            (money / unit).round() * unit,
            dividend_per_share=(pl.col("dividend_total") / pl.col("shares")).round(2),
        )
        .sort("code", "disclosed_on", "period_start")
        .collect()
    )


def _quarters(companies: Companies, books: Books, lines: dict[str, Floats]) -> pl.DataFrame:
    """A row for each quarter and company, in the order of the books' flattened matrices."""
    count, company = len(books.ends), np.arange(len(companies))
    shares = shares_on(companies, books, books.ends[:, None]).ravel()
    month = pl.col("period_end").dt.month_start()
    return (
        companies.listings.select("code", "listed_on", "delisted_on")[np.tile(company, count)]
        .with_columns(
            *(pl.Series(name, values.ravel()) for name, values in lines.items()),
            fiscal_quarter=books.fiscal_quarter.ravel(),
            disclosed_on=pl.Series(books.disclosed_on.ravel()),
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
    count, flows = quarters["code"].n_unique(), [*FLOW_ITEMS, "dividend_total", "gain"]
    sums = quarters.select(flows).to_numpy(order="c").reshape(-1, count, len(flows))
    goes_on = quarters["fiscal_quarter"].to_numpy().reshape(-1, count, 1) > 0
    for quarter in range(1, len(sums)):
        sums[quarter] += sums[quarter - 1] * goes_on[quarter]
    summed = pl.DataFrame(sums.reshape(-1, len(flows)), flows, orient="row")
    return quarters.with_columns(summed).with_columns(period_start="year_start")


def _us(quarters: pl.DataFrame) -> pl.DataFrame:
    """Three single quarters and then the whole year. Cash flow is always for the year to date."""
    to_date = _year_to_date(quarters)
    mid_year = _QUARTER.is_in([1, 2])
    cash_flow = to_date.filter(mid_year).select(
        "code", "^.*_on$", "^period_.*$", "year_is_whole", *_CASH_FLOWS
    )
    single = quarters.filter(mid_year).drop(_CASH_FLOWS)
    return pl.concat([to_date.filter(~mid_year), single, cash_flow], how="diagonal")


def _tokyo(
    random: np.random.Generator,
    market: Market,
    companies: Companies,
    books: Books,
    quarters: pl.DataFrame,
    ordinary_profit: Floats,
) -> pl.DataFrame:
    """The year to date with a forecast, cash flow twice a year, and revisions between results."""
    revised = random.random(books.sales.shape) < _REVISION_ODDS
    revised &= books.fiscal_quarter < 3
    stated, revisions = _forecasts(random, books, ordinary_profit, revised)
    year_end = pl.col("year_end")
    results = _year_to_date(quarters).with_columns(
        pl.when(_QUARTER % 2 == 1).then(pl.col(_CASH_FLOWS)),
        pl.when(_QUARTER == 3).then("dividend_total"),
        forecast_year_end=pl.when(_QUARTER == 3)
        .then(year_end.dt.offset_by("1y"))
        .otherwise(year_end),
        **stated,
    )
    results = results.with_columns(
        pl.col("forecast_net_income") + pl.col("gain") * (_QUARTER < 3),
        pl.col(_DIVIDEND).truediv(pl.col("shares")).round(2),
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
    ).with_columns(
        pl.col("forecast_net_income") + results["gain"],
        (pl.col(_DIVIDEND) / pl.Series(shares_on(companies, books, revised_on).ravel())).round(2),
    )
    return pl.concat([results, notices.filter(revised.ravel())], how="diagonal")


def _forecasts(
    random: np.random.Generator, books: Books, ordinary_profit: Floats, revised: Flags
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Each item's forecast as stated with a quarter's results, and as it stands after them.

    A forecast is the last twelve months and some hope, so it gives away nothing of the future.
    The dividend is a total as yet.
    """
    hope = random.normal(0.05, 0.1, books.sales.shape)
    stated, standing = {}, {}
    for item, (flows, swing) in {
        "forecast_sales": (books.sales, 0.4),
        "forecast_operating_profit": (books.operating_profit, 1),
        "forecast_ordinary_profit": (ordinary_profit, 1),
        "forecast_net_income": (books.net_income, 1),
        _DIVIDEND: (books.dividends, 0.4),
    }.items():
        actual = trailing_year(flows)
        after = actual + np.abs(actual) * hope * swing
        before = after.copy()
        for quarter in range(1, len(after)):
            carried = books.fiscal_quarter[quarter] < 3
            before[quarter, carried] = after[quarter - 1, carried]
            after[quarter] = np.where(revised[quarter], after[quarter], before[quarter])
        stated[item], standing[item] = before.ravel(), after.ravel()
    return stated, standing
