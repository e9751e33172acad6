import math
from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from tests.support.no_skill import WORKSPACE, ever_passes, ic_gaps

from meigara.learning.fixed_share import Learner, update
from meigara.learning.ic import daily_ic, spearman
from meigara.learning.periods import Sampling
from meigara.learning.tables import PARTS
from meigara.settings.markets import Weights

SETTINGS = WORKSPACE.settings.learning
CALENDAR = WORKSPACE.market("jp").calendar
DAYS = CALENDAR.days(date(2024, 1, 1), date(2024, 12, 31))
SAMPLING = Sampling(CALENDAR, 20, 6)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(-9, 9)), min_size=2, max_size=60))
def test_ic_is_spearmans_with_ties_and_zero_where_undefined(pairs):
    x, y = np.array(pairs, dtype=float).T
    is_defined = len(set(x)) > 1 and len(set(y)) > 1
    assert spearman(x, y) == pytest.approx(stats.spearmanr(x, y).statistic if is_defined else 0)
    assert spearman(x, y) == spearman(x[::-1], y[::-1])


def test_a_series_is_ranked_among_the_stocks_that_have_it():
    rows = pl.DataFrame(
        {
            "date": DAYS[0],
            "excess_return": [0.1, 0.2, 0.3, 0.4, None],
            "gappy": [1, None, 3, 2, 9],
            "sparse": [1, None, None, 2, 3],
        }
    )
    assert daily_ic(rows, ["gappy", "sparse"], 3).rows() == [(DAYS[0], "gappy", 0.5, 3)]


def test_periods_never_overlap_even_where_a_day_is_absent():
    assert SAMPLING.periods(DAYS[:61]) == DAYS[:61:20]
    assert SAMPLING.periods(DAYS[:20] + DAYS[22:62]) == [DAYS[0], DAYS[22], DAYS[42]]


def test_interval_and_p_value_come_from_every_twentieth_day():
    values = np.random.default_rng(1).normal(0.05, 0.1, len(DAYS))
    daily, sample = dict(zip(DAYS, values, strict=True)), values[::20]
    estimate = SAMPLING.estimate(daily)
    expected = stats.t.interval(0.95, len(sample) - 1, values.mean(), stats.sem(sample))
    assert (estimate.low, estimate.high) == pytest.approx(expected)
    assert (estimate.days, estimate.periods) == (len(DAYS), len(sample))
    test = stats.ttest_1samp(sample, 0, alternative="greater")
    assert SAMPLING.p_value(daily) == pytest.approx(test.pvalue)


@pytest.mark.parametrize(
    ("days", "level", "verdict"),
    [(100, 0.9, "too_early"), (101, 0.9, "positive"), (101, -0.9, "negative"), (101, 0, "unclear")],
)
def test_nothing_is_claimed_before_six_periods(days, level, verdict):
    daily = {day: level + math.sin(n) / 100 for n, day in enumerate(DAYS[:days])}
    assert SAMPLING.estimate(daily).verdict == verdict


def test_equal_rankings_prove_nothing():
    assert SAMPLING.p_value(dict.fromkeys(DAYS, 0.0)) == 1


def test_the_floor_is_applied_again_when_scaling_sinks_another_weight():
    start = Learner(Weights(business=0.949, value=0.051, momentum=0))
    weights = update(start, dict.fromkeys(PARTS, 0), SETTINGS).weights
    assert [weight for _, weight in weights] == pytest.approx([0.9, 0.05, 0.05])


@given(st.lists(st.tuples(*[st.floats(-1, 1)] * 3), max_size=30))
def test_weights_sum_to_one_and_stay_off_zero(days):
    learner, hasty = Learner(WORKSPACE.market("jp").settings.weights), {"rate": 3}
    for ics in days:
        ics = dict(zip(PARTS, ics, strict=True))
        learner = update(learner, ics, SETTINGS.model_copy(update=hasty))
    weights = [weight for _, weight in learner.weights]
    assert sum(weights) == pytest.approx(1)
    assert min(weights) >= 0.05


def test_warmup_lasts_sixty_updates():
    learner, states = Learner(WORKSPACE.market("jp").settings.weights), []
    for _ in range(62):
        learner = update(learner, dict.fromkeys(PARTS, 0), SETTINGS)
        states.append(learner.state)
    assert states == ["warmup"] * 60 + ["active"] * 2


def test_noise_seldom_passes_the_gates_test_though_it_fools_a_daily_one():
    histories = [ic_gaps(seed, stocks=40, days=400) for seed in range(30)]
    assert sum(map(ever_passes, histories)) <= 3
    assert sum(ever_passes(gaps, days_apart=1) for gaps in histories[:10]) >= 5
