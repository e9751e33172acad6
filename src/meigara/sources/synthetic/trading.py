"""Daily bars. Matrices have a row per trading day and a column per company."""

from datetime import date

import numpy as np
import polars as pl

from meigara.market.exchange import Market
from meigara.sources.synthetic.accounts import Books, shares_on, trailing_year
from meigara.sources.synthetic.companies import Companies, Dates, Flags, Floats, Ints
from meigara.sources.synthetic.conventions import CONVENTIONS, Conventions
from meigara.sources.synthetic.indexes import stock_index

_DAYS_A_YEAR = 250
_NEWS_ODDS = 0.002
# In logs. It keeps every honest move clear of the limits for a suspect close.
_LARGEST_MOVE = 0.25


def trade(
    random: np.random.Generator,
    market: Market,
    companies: Companies,
    books: Books,
    days: list[date],
    value_signal: float,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Bars as traded, by code and date, and their index. A day without a trade has no prices."""
    dates = np.array(days, "datetime64[D]")
    shape, day = (len(days), len(companies)), np.arange(len(days))[:, None]
    latest = np.stack([np.searchsorted(own, dates, "right") - 1 for own in books.disclosed_on.T], 1)
    news = _news(random, books, latest)
    moves = np.clip(_noise(random, companies, shape) + news, -_LARGEST_MOVE, _LARGEST_MOVE)
    if value_signal:
        moves = _reward_cheapness(moves, books, latest, value_signal)
    split = np.where(day >= companies.split_day, companies.split_ratio, 1.0)
    close = books.opening_price * np.exp(np.cumsum(moves, axis=0)) / split
    usual = CONVENTIONS[market.id]
    prices = _bars(random, close, moves, usual.price_decimals)
    traded = _has_trade(random, companies, shape)
    volume = traded * _volume(random, usual.turnover * books.shares * split, companies, news)
    columns = {name: np.where(traded, price, np.nan) for name, price in prices.items()} | {
        "volume": volume,
        "traded_value": np.round(volume * (prices["open"] + prices["close"]) / 2),
        "split_ratio": np.where(day == companies.split_day, companies.split_ratio, 1.0),
        "dividend": _dividends(usual, companies, books, dates),
    }
    by_code = companies.listings["code"].arg_sort().to_numpy()
    listed = (day >= companies.first_day) & (day < companies.end_day)
    place, row = np.nonzero(listed.T[by_code])
    company = by_code[place]
    cells = row * len(companies) + company
    bars = pl.DataFrame(
        {"code": companies.listings["code"].gather(company), "date": dates[row]}
        | {name: values.take(cells) for name, values in columns.items()},
        nan_to_null=True,
    )
    shares = books.shares * split
    return bars, stock_index(market.index, days, prices["open"], prices["close"], shares, listed)


def _dividends(usual: Conventions, companies: Companies, books: Books, dates: Dates) -> Floats:
    """Cash per share on each ex-date, for the quarters since the last one, and 0 on other days."""
    every, ex_dates = usual.quarters_per_dividend, books.ends + usual.ex_date_lag
    owed = sum(np.roll(books.dividends, back, axis=0) for back in range(every))
    is_due = (books.fiscal_quarter + 1) % every == 0
    per_share = owed * is_due / shares_on(companies, books, ex_dates[:, None])
    inside = (ex_dates >= dates[0]) & (ex_dates <= dates[-1])
    paid = np.zeros((len(dates), len(companies)))
    paid[np.searchsorted(dates, ex_dates[inside])] = per_share[inside].round(2)
    return paid


def _noise(random: np.random.Generator, companies: Companies, shape: tuple[int, int]) -> Floats:
    """Log returns from the market, the sector and the company itself."""
    days, count = shape
    whole_market = random.normal(0, 0.008, (days, 1))
    sector = random.normal(0, 0.005, (days, companies.sector.max() + 1))[:, companies.sector]
    own = 0.012 * random.lognormal(0, 0.3, count) * np.where(companies.loss_maker, 1.5, 1)
    noise: Floats = whole_market + sector + own * random.standard_normal(shape)
    return noise


def _news(random: np.random.Generator, books: Books, latest: Ints) -> Floats:
    """Jumps: on a day of results, by their surprise, and now and then out of the blue."""
    results = np.diff(latest, axis=0, prepend=latest[:1]) > 0
    jumps = 0.03 * results * np.take_along_axis(books.surprise, latest, axis=0)
    sudden = random.random(latest.shape) < _NEWS_ODDS
    jumps[sudden] = random.choice([-1, 1], sudden.sum()) * random.uniform(0.09, 0.18, sudden.sum())
    return jumps


def _reward_cheapness(moves: Floats, books: Books, latest: Ints, value_signal: float) -> Floats:
    """Add a drift by each stock's rank in earnings yield and book to price the day before."""
    moves, company = moves.copy(), np.arange(moves.shape[1])
    profit, market_cap = trailing_year(books.net_income), books.opening_price * books.shares
    for day in range(1, len(moves)):
        market_cap = market_cap * np.exp(moves[day - 1])
        known = latest[day - 1], company
        ranks = _standing(profit[known] / market_cap) + _standing(books.equity[known] / market_cap)
        moves[day] += value_signal / _DAYS_A_YEAR * _standing(ranks)
    return moves


def _standing(values: Floats) -> Floats:
    """Ranks, scaled to a mean of 0 and a standard deviation near 1."""
    scaled: Floats = ((values.argsort().argsort() + 0.5) / len(values) - 0.5) * 12**0.5
    return scaled


def _bars(
    random: np.random.Generator, close: Floats, moves: Floats, decimals: int
) -> dict[str, Floats]:
    # The open owes nothing to the rest of the day: it is the last close and a gap of its own.
    opening = close * np.exp(random.normal(0, 0.003, close.shape) - moves)
    high = np.maximum(opening, close) * (1 + random.exponential(0.005, close.shape))
    low = np.minimum(opening, close) / (1 + random.exponential(0.005, close.shape))
    prices = {"open": opening, "high": high, "low": low, "close": close}
    tick = 10.0**-decimals
    return {name: np.maximum(price.round(decimals), tick) for name, price in prices.items()}


def _has_trade(random: np.random.Generator, companies: Companies, shape: tuple[int, int]) -> Flags:
    days, count = shape
    since_halt = np.arange(days)[:, None] - random.integers(0, days, count)
    halted = companies.halted & (since_halt >= 0) & (since_halt < random.integers(2, 9, count))
    traded: Flags = ~halted & ~(companies.illiquid & (random.random(shape) < 0.08))
    return traded


def _volume(
    random: np.random.Generator, usual: Floats, companies: Companies, news: Floats
) -> Floats:
    interest = random.lognormal(0, 0.45, len(companies)) * np.where(companies.illiquid, 0.15, 1)
    shares = usual * interest * random.lognormal(0, 0.3, news.shape) * (1 + 45 * np.abs(news))
    volume: Floats = np.ceil(shares / 100) * 100
    return volume
