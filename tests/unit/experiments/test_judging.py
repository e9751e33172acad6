from datetime import date

import pytest
from tests.support.rotation import CALENDAR

from meigara.experiments.sweep.judging import TrialRecord, compare
from meigara.learning.periods import Sampling

DAYS = CALENDAR.days(date(2025, 1, 6), date(2026, 6, 30))[:240]
SAMPLING = Sampling(CALENDAR, horizon=20, min_periods=6)


def record(tuning, between, held_out):
    """80 tuning days, 20 whose returns reach into the held-out period, and 140 held out."""
    ics = [tuning] * 80 + [between] * 20 + [held_out] * 140
    return TrialRecord(dict(zip(DAYS, ics, strict=True)), dict.fromkeys(DAYS, 0.01))


def test_the_earlier_period_alone_picks_and_the_later_alone_judges():
    present, lucky, late = record(0.02, 0, 0.03), record(0.10, 0, -0.01), record(0.05, 0.9, 0.5)
    comparison = compare([present, lucky, late], DAYS[100], SAMPLING)
    assert [result.number for result in comparison.results] == [1, 2, 0]
    assert comparison.results[1].tuning_ic.mean == pytest.approx(0.05)
    gain = comparison.gain
    assert (gain.mean, gain.periods, gain.verdict) == (pytest.approx(-0.04), 7, "negative")


def test_the_present_settings_win_a_tie_and_a_trial_that_ranked_nothing_comes_last():
    records = [record(-0.1, 0, 0), TrialRecord({}, {}), record(-0.1, 0, 0.2)]
    assert [result.number for result in compare(records, DAYS[100], SAMPLING).results] == [0, 2, 1]
