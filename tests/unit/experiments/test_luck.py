from itertools import pairwise

import numpy as np
import pytest
from pytest import approx
from tests.support.backtests import best_of_many, contest_of, random_panel

from meigara.experiments.backtest import luck
from meigara.learning.simulation.curves import Lead
from meigara.learning.simulation.engine import Frictions, Prices, simulate, stock_returns


def test_with_no_signal_the_best_of_50_screens_is_seldom_called_good():
    leads = [best_of_many(seed, days=141) for seed in range(20)]
    assert sum(luck.verdict(each, 1, tried=50) == "good" for each in leads) <= 1
    assert sum(luck.verdict(each, 1, tried=1) == "good" for each in leads) >= 6


def test_a_planted_signal_is_called_good_after_50_tries():
    drift = np.where(np.arange(40) < 8, 0.003, 0)
    panel = random_panel(np.random.default_rng(0), 401, 40, drift)
    evidence = contest_of(panel, np.tile(drift, (20, 1)), 8, 0.001).evidence(6, 50, True)
    assert (evidence.verdict, evidence.random.beaten, len(evidence.starts)) == ("good", 1, 20)


def test_without_costs_the_stocks_explain_the_whole_lead():
    random = np.random.default_rng(1)
    panel = random_panel(random, 90, 20)
    panel.prices.dividends[::7] = 0.01
    evidence = contest_of(panel, random.random((5, 20)), 4).evidence(6, 1, True)
    assert evidence.from_sectors + evidence.from_within_sectors == approx(evidence.lead.total)


@pytest.mark.parametrize(("picked", "sectors"), [([0, 1], 0.1), ([0, 2], 0), ([0], 0.1)])
def test_a_bet_on_a_sector_is_told_from_a_choice_within_it(picked, sectors):
    # The first sector makes 20%, and the second nothing.
    prices = Prices(np.ones((2, 4)), np.array([[1] * 4, [1.3, 1.1, 1.05, 0.95]]), np.zeros((2, 4)))
    own, whole = (simulate(prices, {0: np.array(x)}, Frictions()) for x in (picked, [0, 1, 2, 3]))
    parts = luck.sources(own, whole, stock_returns(prices, [1], 0), np.array([[0, 0, 1, 1]]))
    assert parts.sectors == approx(sectors)


def test_random_portfolios_have_the_picks_size_and_turnover_and_only_passing_stocks():
    picks = [np.array(x, int) for x in ([0, 1, 2, 3], [0, 1, 2, 9], [4, 5], [], [1, 2, 3])]
    passing = [np.arange(12)] * 3 + [np.arange(0), np.arange(1, 4)]
    held = list(luck.random_holdings(picks, passing))
    for rows, picked, offered in zip(held, picks, passing, strict=True):
        assert {len(set(row)) for row in rows} == {len(picked)}
        assert set(rows.flat) <= set(offered)
    kept = [{len(set(a) & set(b)) for a, b in zip(*x, strict=True)} for x in pairwise(held[:3])]
    assert kept == [{3}, {0}]
    assert np.bincount(held[1].flat) / 1000 == approx([1 / 3] * 12, abs=0.06)


@pytest.mark.parametrize(
    ("total", "p_value", "beaten", "tried", "verdict"),
    [
        (1, None, 1, 1, "too_early"),
        (1, 0.01, 1, 2, "good"),
        (1, 0.01, 1, 3, "unproven"),
        (1, 0.01, 0.9, 1, "unproven"),
        (1, 0.2, 1, 1, "unclear"),
        (-1, 0.6, 0, 1, "lagged"),
        (-1, 0.99, 0, 1, "bad"),
    ],
)
def test_verdicts(total, p_value, beaten, tried, verdict):
    assert luck.verdict(Lead(total, 0, 9, p_value=p_value), beaten, tried) == verdict
