"""Histories in which no score has any skill, put through the real learner and the gate's test."""

from datetime import date
from pathlib import Path

import numpy as np

from meigara.learning.columns import PARTS
from meigara.learning.fixed_share import Learner, update
from meigara.learning.gate import significance
from meigara.learning.ic import spearman
from meigara.learning.periods import Sampling
from meigara.workspace import Workspace

WORKSPACE = Workspace.load(Path(__file__).parent)
HORIZON = 20
CALENDAR_DAYS = WORKSPACE.market("jp").calendar.days(date(2020, 1, 1), date(2025, 12, 31))


def ic_gaps(seed, stocks=200, days=750):
    """Learned IC less fixed IC for each matured day from the first active one.

    Each part is a slow score (daily autocorrelation 0.99) that has nothing to do with returns.
    Daily returns are independent, so the 20-day returns of adjacent days overlap as real ones do.
    """
    random, settings = np.random.default_rng(seed), WORKSPACE.settings.learning
    scores = random.standard_normal((days, len(PARTS), stocks))
    for day in range(1, days):
        scores[day] = 0.99 * scores[day - 1] + (1 - 0.99**2) ** 0.5 * scores[day]
    prices = random.standard_normal((days, stocks)).cumsum(axis=0)
    returns = prices[HORIZON:] - prices[:-HORIZON]
    fixed = WORKSPACE.market("jp").settings.weights
    learner, gaps = Learner(fixed), {}

    def ic_of(weights, day):
        return spearman(np.array([weight for _, weight in weights]) @ scores[day], returns[day])

    for day in range(days - HORIZON):
        if (matured := day - HORIZON) >= 0:
            ics = [spearman(part, returns[matured]) for part in scores[matured]]
            learner = update(learner, dict(zip(PARTS, ics, strict=True)), settings)
        if learner.state == "active":
            gaps[CALENDAR_DAYS[day]] = ic_of(learner.weights, day) - ic_of(fixed, day)
    return gaps


def ever_passes(gaps, days_apart=HORIZON):
    """Whether the gate's test passes on any night, as the days mature one by one."""
    settings = WORKSPACE.settings.learning
    sampling = Sampling(WORKSPACE.market("jp").calendar, days_apart, settings.min_periods)
    known = {}
    for day, gap in gaps.items():
        known[day] = gap
        if significance(known, sampling, settings).verdict == "pass":
            return True
    return False
