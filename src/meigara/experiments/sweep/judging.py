"""Judging trials of settings: chosen on an earlier period, tested on a later one.

The best of many trials looks good even when none has skill. So the earlier period only picks one
trial, and the held-out period alone says whether it beats the present settings.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from meigara.learning.periods import Daily, Estimate, Sampling, gap


@dataclass(frozen=True)
class TrialRecord:
    """By scored day: the ranking's IC, and its top stocks' excess return over all that it ranks."""

    ic: Daily
    edge: Daily


@dataclass(frozen=True)
class TrialResult:
    """One trial's figures. `number` 0 is the present settings."""

    number: int
    tuning_ic: Estimate
    held_out_ic: Estimate
    held_out_edge: Estimate


@dataclass(frozen=True)
class SweepResult:
    """The trials by tuning IC, best first, and the first one's held-out IC less that of trial 0."""

    results: list[TrialResult]
    gain: Estimate


def last_tuning_day(held_out_from: date, sampling: Sampling) -> date:
    """The last day whose returns end before the held-out period, so that the two share none."""
    return sampling.calendar.shift(held_out_from, -1 - sampling.horizon)


def compare(records: Sequence[TrialRecord], held_out_from: date, sampling: Sampling) -> SweepResult:
    """Order the trials. Ties go to the lower number, and a trial with no tuning IC comes last."""
    tuned_until = last_tuning_day(held_out_from, sampling)

    def held_out(daily: Daily) -> Daily:
        return {day: value for day, value in daily.items() if day >= held_out_from}

    results = [
        TrialResult(
            number,
            sampling.estimate({day: ic for day, ic in record.ic.items() if day <= tuned_until}),
            sampling.estimate(held_out(record.ic)),
            sampling.estimate(held_out(record.edge)),
        )
        for number, record in enumerate(records)
    ]
    results.sort(key=lambda result: (result.tuning_ic.mean is None, -(result.tuning_ic.mean or 0)))
    gain = gap(held_out(records[results[0].number].ic), records[0].ic)
    return SweepResult(results, sampling.estimate(gain))
