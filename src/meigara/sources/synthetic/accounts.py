"""The invented companies' true books, quarter by quarter."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from meigara.market.exchange import Market
from meigara.sources.synthetic.companies import Companies, Dates, Floats, Ints
from meigara.sources.synthetic.conventions import CONVENTIONS

# Growth needs two years of results, and the oldest fiscal year may be incomplete.
_QUARTERS_BEFORE = 14
_AFTER_TAX = 0.69


@dataclass(frozen=True)
class Books:
    """Matrices with a row per calendar quarter and a column per company.

    Attributes
    ----------
    ends
        The last day of each quarter.
    fiscal_quarter
        0 to 3, the last being the one that ends the fiscal year.
    surprise
        What nobody could know of the quarter's margin before it was disclosed, in standard
        deviations.
    shares, opening_price, split_on
        One per company. The first two are as on the first trading day.
    """

    ends: Dates
    fiscal_quarter: Ints
    disclosed_on: Dates
    surprise: Floats
    sales: Floats
    operating_profit: Floats
    net_income: Floats
    operating_cash_flow: Floats
    dividends: Floats
    equity: Floats
    total_assets: Floats
    shares: Floats
    opening_price: Floats
    split_on: Dates


def shares_on(companies: Companies, books: Books, days: Dates) -> Floats:
    """Each company's shares on `days`, a matrix with a column per company or one for all."""
    return books.shares * np.where(days >= books.split_on, companies.split_ratio, 1)


def draw_books(
    random: np.random.Generator, market: Market, companies: Companies, days: list[date]
) -> Books:
    """Draw every quarter from some years before `days` up to the one in which they end."""
    count = len(companies)
    first, last = (np.datetime64(day, "M").astype(int) // 3 for day in (days[0], days[-1]))
    quarters = np.arange(first - _QUARTERS_BEFORE, last + 1)
    ends = (3 * quarters + 3).astype("datetime64[M]").astype("datetime64[D]") - 1
    surprise = random.standard_normal((len(quarters), count))
    sales = _sales(random, companies, quarters)
    operating_profit = sales * _margins(random, market.id, companies, surprise)
    net_income = np.where(operating_profit > 0, _AFTER_TAX, 1.1) * operating_profit
    payout = random.uniform(0.15, 0.55, count) * (random.random(count) < 0.85)
    dividends = payout * np.maximum(trailing_year(net_income), 0) / 4
    equity, total_assets = _balance_sheets(random, companies, sales, net_income - dividends)
    opening = _QUARTERS_BEFORE - 2
    worth = _worth(random, market.id, trailing_year(net_income)[opening], equity[opening])
    price = (
        CONVENTIONS[market.id].share_price
        * random.lognormal(0, 0.55, count)
        * companies.split_ratio
    )
    lag = random.integers(24, 42, count) + random.integers(0, 3, sales.shape)
    return Books(
        ends=ends,
        fiscal_quarter=(quarters[:, None] - companies.year_end - 1) % 4,
        disclosed_on=next_trading_day(market, ends[:, None] + lag),
        surprise=surprise,
        sales=sales,
        operating_profit=operating_profit,
        net_income=net_income,
        operating_cash_flow=net_income + sales * random.normal(0.035, 0.03, sales.shape),
        dividends=dividends,
        equity=equity,
        total_assets=total_assets,
        shares=np.ceil(worth / price / 1000) * 1000,
        opening_price=price,
        split_on=np.array(days, "datetime64[D]")[companies.split_day],
    )


def trailing_year(flows: Floats) -> Floats:
    """The sum of each quarter and the three before it. The oldest stands in for earlier ones."""
    padded = np.concatenate([flows[:1]] * 3 + [flows])
    return padded[3:] + padded[2:-1] + padded[1:-2] + padded[:-3]


def next_trading_day(market: Market, days: Dates) -> Dates:
    """Each day, or the first after it on which the market is open."""
    calendar = market.calendar
    span = calendar.days(days.min().item(), calendar.shift(days.max().item(), 1))
    open_days = np.array(span, "datetime64[D]")
    return open_days[np.searchsorted(open_days, days)]


def _sales(random: np.random.Generator, companies: Companies, quarters: Ints) -> Floats:
    shape = (len(quarters), len(companies))
    trend = random.normal(0.04, 0.05, len(companies)) / 4
    level = np.cumsum(trend + random.normal(0, 0.025, shape), axis=0)
    season = random.normal(0, 0.05, (4, len(companies)))[quarters % 4]
    sales: Floats = companies.sales / 4 * np.exp(level - level[_QUARTERS_BEFORE] + season)
    return sales


def _margins(
    random: np.random.Generator, market: str, companies: Companies, surprise: Floats
) -> Floats:
    of_sector = random.lognormal(0, 0.25, companies.sector.max() + 1)[companies.sector]
    usual = np.minimum(
        CONVENTIONS[market].operating_margin
        * of_sector
        * random.lognormal(0, 0.45, len(companies)),
        0.4,
    )
    usual = np.where(companies.loss_maker, -random.uniform(0.02, 0.06, len(companies)), usual)
    swing = surprise.copy()
    for quarter in range(1, len(swing)):
        swing[quarter] += 0.7 * swing[quarter - 1]
    return usual + swing * (0.008 + 0.08 * np.abs(usual))


def _balance_sheets(
    random: np.random.Generator, companies: Companies, sales: Floats, retained: Floats
) -> tuple[Floats, Floats]:
    """Equity and total assets. Half of what is retained goes on buybacks and write-downs."""
    yearly_sales = trailing_year(sales)
    opening = yearly_sales[0] * 0.5 * random.lognormal(0, 0.35, len(companies))
    equity = opening + np.cumsum(retained, axis=0) / 2
    debts = yearly_sales * 0.5 * random.lognormal(0, 0.6, len(companies))
    return equity, np.maximum(equity, 0) + debts


def _worth(random: np.random.Generator, market: str, profit: Floats, equity: Floats) -> Floats:
    per, pbr = CONVENTIONS[market].per, CONVENTIONS[market].pbr
    fair = (per * np.maximum(profit, 0) + pbr * np.maximum(equity, np.abs(profit))) / 2
    worth: Floats = fair * random.lognormal(0, 0.35, len(fair))
    return worth
