"""Whether a lead was luck: random portfolios, where the lead came from, and the verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from meigara.learning.simulation.curves import Lead
from meigara.learning.simulation.engine import Floats, Record, Stocks

RANDOM_PORTFOLIOS = 1000
BEST_STOCKS = 3
# One side of a 95% interval. It is shared out among the backtests tried.
_CHANCE = 0.025
_MUST_BEAT = 0.95
_SEED = 0
_ROUNDING = 1e-9

Verdict = Literal["too_early", "good", "unproven", "unclear", "lagged", "bad"]


@dataclass(frozen=True)
class AmongRandom:
    """The share of random portfolios that were `beaten`, and their 5th, 50th and 95th returns."""

    portfolios: int
    beaten: float
    low: float
    median: float
    high: float


@dataclass(frozen=True)
class Sources:
    """The lead in total return, in parts: `sectors` + `within_sectors` + `costs_and_cash`.

    `stocks` shares out the first two among the companies.
    """

    sectors: float
    within_sectors: float
    costs_and_cash: float
    stocks: Floats


def verdict(lead: Lead, beaten: float, tried: int) -> Verdict:
    """`good` needs p ≤ 0.025 / `tried` (Bonferroni), and to have beaten 95% of random portfolios.

    `unproven` is a lead whose own interval is above 0, but which fails one of those.
    """
    if lead.p_value is None:
        return "too_early"
    if lead.p_value <= _CHANCE:
        return "good" if lead.p_value * tried <= _CHANCE and beaten >= _MUST_BEAT else "unproven"
    if lead.p_value >= 1 - _CHANCE:
        return "bad"
    return "lagged" if lead.total < -_ROUNDING else "unclear"


def among_random(
    picks: Sequence[Stocks], passing: Sequence[Stocks], returns: Floats, total_return: float
) -> AmongRandom:
    """Where the picks fall among `random_holdings`. A tie counts as half beaten.

    `returns` has each period's return of a sum set aside for a stock. Trading as much, every
    portfolio is taken to lose the same share to costs as the picks did.
    """
    own, grown = 1.0, np.ones(RANDOM_PORTFOLIOS)
    for picked, held, gains in zip(picks, random_holdings(picks, passing), returns, strict=True):
        if len(picked):
            own *= 1 + gains[picked].mean()
            grown *= 1 + gains[held].mean(1)
    beaten = np.where(np.abs(grown - own) <= _ROUNDING, 0.5, grown < own).mean()
    after_costs = grown * ((1 + total_return) / own if own else 1) - 1
    low, median, high = np.quantile(after_costs, [0.05, 0.5, 0.95]).tolist()
    return AmongRandom(RANDOM_PORTFOLIOS, float(beaten), low, median, high)


def random_holdings(picks: Sequence[Stocks], passing: Sequence[Stocks]) -> Iterator[Stocks]:
    """For each period, a row of passing stocks for each portfolio, drawn from a fixed seed.

    A row is as long as the picks, and keeps as many of its last stocks as they did. It keeps fewer
    if its own no longer pass, and more if there is nothing else to buy.
    """
    random, rows = np.random.default_rng(_SEED), np.arange(RANDOM_PORTFOLIOS)[:, None]
    stocks = 1 + max(each.max(initial=0) for each in passing)
    held, was_held = np.empty((len(rows), 0), np.intp), np.zeros((len(rows), stocks), bool)
    last = np.empty(0, np.intp)
    keep, buy, keep_if_short, never = np.arange(4, dtype=np.int8)
    for picked, offered in zip(picks, passing, strict=True):
        # A run of one shuffled list is a sample without repeats, and far cheaper than a shuffle.
        run = np.arange(min(len(offered), len(picked) + len(last)))
        run = run + random.integers(max(len(offered), 1), size=rows.shape)
        fresh = random.permutation(offered).take(run, mode="wrap")
        held = random.permuted(held, axis=1)
        passes = np.isin(held, offered)
        is_kept = passes.cumsum(1) <= np.isin(last, picked).sum()
        was_held[rows, held] = True
        wishes = [
            np.where(passes, np.where(is_kept, keep, keep_if_short), never),
            np.where(was_held[rows, fresh], never, buy),
        ]
        was_held[rows, held] = False
        order = np.hstack(wishes).argsort(axis=1, kind="stable")[:, : len(picked)]
        held, last = np.hstack([held, fresh])[rows, order], picked
        yield held


def sources(own: Record, whole: Record, returns: Floats, sectors: Stocks) -> Sources:
    """Brinson and Fachler's split of each period's lead, linked so that the parts add up.

    With w a weight and r a return, a stock brings (w − w_whole) × (r − r_whole). The bet on
    sectors is that sum with its sector's return in `whole` for each r. A period's parts grow with
    `own` before it and with `whole` after it. `sectors` numbers each period's, for each stock.
    """
    growth = 1 + whole.period_returns
    after = np.append(np.cumprod(growth[::-1])[::-1][1:], 1)
    by_stock, by_sector = np.zeros(returns.shape[1]), 0.0
    periods = zip(own.rebalancings, whole.rebalancings, returns, sectors, after, strict=True)
    for mine, all_, gains, sector, later in periods:
        if not (mine.value and all_.after.any()):
            continue
        weights = all_.after / all_.value
        excess = gains - np.average(gains, weights=weights)
        bets = (mine.after - mine.value * weights) * later
        size = np.bincount(sector, weights)
        of_sector = np.bincount(sector, weights * excess) / np.where(size > 0, size, 1)
        by_stock += bets * excess
        by_sector += float((bets * of_sector[sector]).sum())
    picking, total = float(by_stock.sum()), own.total_return - whole.total_return
    return Sources(by_sector, picking - by_sector, total - picking, by_stock)
