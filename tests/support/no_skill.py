"""Histories in which no score has any skill, put through the real learner and the gate's test."""

from datetime import date
from pathlib import Path

import numpy as np

from meigara.learning.fixed_share import Learner, update
from meigara.learning.gate.checklist import significance
from meigara.learning.periods import Sampling
from meigara.learning.tables import PARTS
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
    scores, returns = scores[:-HORIZON], _unit_ranks(prices[HORIZON:] - prices[:-HORIZON])
    fixed = WORKSPACE.market("jp").settings.weights

    # A day's returns teach the weights of the day on which they mature.
    learners = [Learner(fixed)] * HORIZON
    for ics in np.einsum("dps,ds->dp", _unit_ranks(scores), returns)[:-HORIZON].tolist():
        learners.append(update(learners[-1], dict(zip(PARTS, ics, strict=True)), settings))

    def ics_of(path):
        weights = [[getattr(weights, part) for part in PARTS] for weights in path]
        return (_unit_ranks(np.einsum("dp,dps->ds", weights, scores)) * returns).sum(axis=1)

    gaps = ics_of(learner.weights for learner in learners) - ics_of([fixed] * len(learners))
    each_day = zip(CALENDAR_DAYS, learners, gaps.tolist(), strict=False)
    return {day: gap for day, learner, gap in each_day if learner.state == "active"}


def ever_passes(gaps, days_apart=HORIZON):
    """Whether the gate's test passes on any night. It can only change when a period matures."""
    settings, days = WORKSPACE.settings.learning, list(gaps)
    sampling = Sampling(WORKSPACE.market("jp").calendar, days_apart, settings.min_periods)
    return any(
        significance({day: gaps[day] for day in days[:known]}, sampling, settings).verdict == "pass"
        for known in range(1, len(days) + 1, days_apart)
    )


def _unit_ranks(values):
    """Ranks along the last axis, scaled so that a dot product of two is Spearman's correlation."""
    centred = np.arange(values.shape[-1]) - (values.shape[-1] - 1) / 2
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, values.argsort(), centred / np.linalg.norm(centred), axis=-1)
    return ranks
