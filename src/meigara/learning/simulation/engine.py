"""A portfolio that trades to equal parts of its picks, in fractional shares.

It starts as 1 in cash at the close of the first screened day. On each later day:

1. Dividends that go ex are paid on last night's shares, and stay cash (`simulate`).
2. A delisted holding is sold at its last accepted close, less the loss and the cost (`simulate`).
3. If the day before was screened, the open trades to equal parts of its picks. A stock with no
   open is not traded: a pick's part stays cash, and a holding stays (`_rebalanced`).
4. The cost of every purchase and sale comes out of the sum being shared (`_targets`).
5. The portfolio is worth its cash, and its shares at their last accepted closes (`simulate`).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Stocks = NDArray[np.intp]
# The stocks picked at the close of each screened day. Days and stocks are places in `Prices`.
Picks = Mapping[int, Stocks]

MAX_COST = 0.1
# Each round of `_targets` multiplies the error by the cost.
_MOST_ROUNDS = 20


@dataclass(frozen=True)
class Prices:
    """A row for each trading day and a column for each stock, all on one share basis.

    Attributes
    ----------
    opens
        NaN where the stock cannot be traded.
    closes
        The last accepted close, and 0 before the first.
    dividends
        Cash per share on its ex-date, else 0.
    delistings
        The stocks that are no longer listed from a day on.
    """

    opens: Floats
    closes: Floats
    dividends: Floats
    delistings: Mapping[int, Stocks] = field(default_factory=dict)

    def at_open(self, day: int) -> Floats:
        """What a share is worth at a day's open: its last close, if it has no open."""
        opens = self.opens[day]
        return np.asarray(np.where(np.isnan(opens), self.closes[day - 1], opens))


@dataclass(frozen=True)
class Frictions:
    """The shares of a trade's value, and of a delisted holding's, that are lost."""

    cost: float = 0.0
    delisting_loss: float = 0.0


class Rebalancing(NamedTuple):
    """One open's trading: the portfolio's value before it, and each holding's before and after."""

    day: int
    value: float
    before: Floats
    after: Floats

    @property
    def traded(self) -> float:
        return float(np.abs(self.after - self.before).sum())


class Delisting(NamedTuple):
    """A holding that left the market, and what it was sold for before the cost."""

    day: int
    stock: int
    value: float


@dataclass(frozen=True)
class Record:
    """What a portfolio did. `equity` begins on day `start`, and amounts are shares of its first 1.

    `shares` are those held at the end.
    """

    start: int
    equity: Floats
    rebalancings: Sequence[Rebalancing]
    delistings: Sequence[Delisting]
    shares: Floats
    costs: float
    dividends: float

    @property
    def total_return(self) -> float:
        return float(self.equity[-1] - 1)

    @property
    def period_returns(self) -> Floats:
        """From each rebalancing's open to the next one's, and from the last to the last close."""
        values = np.array([*(each.value for each in self.rebalancings), self.equity[-1]])
        grown = np.divide(values[1:], values[:-1], np.ones(len(values) - 1), where=values[:-1] > 0)
        return np.asarray(grown - 1)


def simulate(prices: Prices, picks: Picks, frictions: Frictions) -> Record:
    """Follow the picks from their first day to the last day of `prices`."""
    (days, stocks), start = prices.closes.shape, min(picks)
    equity, shares, cash, dividends = np.ones(days), np.zeros(stocks), 1.0, 0.0
    rebalancings: list[Rebalancing] = []
    delistings: list[Delisting] = []
    events = {*(day + 1 for day in picks), *prices.delistings, days}
    # Shares stay as they are between events, so those days are valued all at once.
    for day, until in pairwise(sorted(day for day in events if start < day <= days)):
        received = float(_worth(prices.dividends[day], shares))
        cash += received
        for stock in prices.delistings.get(day, ()):
            if shares[stock]:
                value = shares[stock] * prices.closes[day - 1, stock]
                delistings.append(Delisting(day, stock, value * (1 - frictions.delisting_loss)))
                cash += delistings[-1].value * (1 - frictions.cost)
                shares[stock] = 0
        if day - 1 in picks:
            done, shares = _rebalanced(prices, day, shares, cash, picks[day - 1], frictions.cost)
            cash = max(0.0, done.value - done.after.sum() - frictions.cost * done.traded)
            rebalancings.append(done)
        since = np.append(0, _worth(prices.dividends[day + 1 : until], shares).cumsum())
        equity[day:until] = _worth(prices.closes[day:until], shares) + cash + since
        cash += since[-1]
        dividends += received + since[-1]
    traded = sum(each.traded for each in rebalancings) + sum(each.value for each in delistings)
    costs = float(frictions.cost * traded)
    return Record(start, equity[start:], rebalancings, delistings, shares, costs, float(dividends))


def stock_returns(prices: Prices, trade_days: Sequence[int], delisting_loss: float) -> Floats:
    """Each stock's return with dividends over the periods of `Record.period_returns`."""
    days, stocks = prices.closes.shape
    returns = np.zeros((len(trade_days), stocks))
    for period, (day, until) in enumerate(pairwise([*trade_days, days])):
        end = prices.at_open(until) if until < days else prices.closes[-1]
        end = end + prices.dividends[day + 1 : until + 1].sum(0)
        for gone in range(until, day, -1):
            if (sold := prices.delistings.get(gone)) is not None:
                paid = prices.dividends[day + 1 : gone + 1, sold].sum(0)
                end[sold] = prices.closes[gone - 1, sold] * (1 - delisting_loss) + paid
        begin = prices.at_open(day)
        np.divide(end - begin, begin, returns[period], where=begin > 0)
    return returns


def _rebalanced(
    prices: Prices, day: int, shares: Floats, cash: float, picked: Stocks, cost: float
) -> tuple[Rebalancing, Floats]:
    opens = prices.opens[day]
    is_traded, before = ~np.isnan(opens), shares * prices.at_open(day)
    weights = np.zeros(len(shares))
    weights[picked] = 1 / max(len(picked), 1)
    after = before.copy()
    after[is_traded] = _targets(weights[is_traded], before[is_traded], cash, cost)
    done = Rebalancing(day, float(cash + before.sum()), before, after)
    return done, np.where(is_traded, after / opens, shares)


def _targets(weights: Floats, held: Floats, cash: float, cost: float) -> Floats:
    """`weights` × x, where x = cash + Σ held − cost × Σ |weights × x − held|."""
    whole = shared = cash + held.sum()
    for _ in range(_MOST_ROUNDS):
        last, shared = shared, whole - cost * np.abs(weights * shared - held).sum()
        if shared == last:
            break
    return np.asarray(weights * shared)


def _worth(per_share: Floats, shares: Floats) -> Floats:
    return np.asarray(np.einsum("...s,s->...", per_share, shares))  # `@` would start threads
