"""Means of daily figures, with an uncertainty taken from periods that do not overlap.

The 20-day returns of adjacent days share 19 days, so a test on daily values finds skill in noise
about two times in three. Only days a whole horizon apart count as separate evidence here.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import polars as pl

from meigara.market.calendar import TradingCalendar

Daily = Mapping[date, float]
Verdict = Literal["too_early", "unclear", "positive", "negative"]
TAIL_OF_95 = 0.025


@dataclass(frozen=True)
class Estimate:
    """A mean over `days`, and its 95% interval from `periods` of them.

    While the periods are too few there is no interval, and `days_to_go` says about how many more
    days must mature. The verdict compares the interval with 0.
    """

    mean: float | None
    low: float | None
    high: float | None
    days: int
    periods: int
    verdict: Verdict
    days_to_go: int = 0


@dataclass(frozen=True)
class Sampling:
    """How far apart two days must be to count separately, and how many are needed."""

    calendar: TradingCalendar
    horizon: int
    min_periods: int

    def periods(self, days: Sequence[date]) -> list[date]:
        """Every `horizon`-th trading day from the first of `days`, which are in order.

        Where that day is absent the next one stands in, and the count goes on from there. Later
        days never change the choice among earlier ones.
        """
        chosen, index = [], 0
        while index < len(days):
            chosen.append(days[index])
            index = bisect_left(days, self.calendar.shift(days[index], self.horizon))
        return chosen

    def estimate(self, daily: Daily) -> Estimate:
        """The mean of every day ± t × s / √n, where s and n are those of the periods alone.

        All days together are no noisier than the periods among them, so this errs on the wide side.
        """
        sample = self._sample(daily)
        centre = mean(list(daily.values()))
        if centre is None or len(sample) < self.min_periods:
            to_go = max(1, (self.min_periods - 1) * self.horizon + 1 - len(daily))
            return Estimate(centre, None, None, len(daily), len(sample), "too_early", to_go)
        from scipy.special import stdtrit  # `scipy.stats` would take several times as long to load

        margin = float(stdtrit(len(sample) - 1, 1 - TAIL_OF_95)) * _standard_error(sample)
        low, high = centre - margin, centre + margin
        verdict: Verdict = "positive" if low > 0 else "negative" if high < 0 else "unclear"
        return Estimate(centre, low, high, len(daily), len(sample), verdict)

    def p_value(self, daily: Daily) -> float | None:
        """The one-sided t-test that the periods' mean is above 0.

        None while the periods are too few, and 1 if they do not vary.
        """
        sample = self._sample(daily)
        if len(sample) < self.min_periods:
            return None
        if not (error := _standard_error(sample)):
            return 1
        from scipy.special import stdtr

        return float(stdtr(len(sample) - 1, -math.fsum(sample) / len(sample) / error))

    def _sample(self, daily: Daily) -> list[float]:
        return [daily[day] for day in self.periods(sorted(daily))]


def by_day(rows: pl.DataFrame, figure: str | pl.Expr) -> dict[date, float]:
    """One figure of rows that have a `date` each, less the days on which it is null."""
    return dict(rows.select("date", figure=figure).drop_nulls().iter_rows())


def gap(ahead: Daily, behind: Daily) -> dict[date, float]:
    """The first figure less the second, on the days that have both."""
    return {day: value - behind[day] for day, value in ahead.items() if day in behind}


def mean(values: Sequence[float]) -> float | None:
    """The mean, the same in any order. None of nothing."""
    return math.fsum(values) / len(values) if values else None


def _standard_error(sample: Sequence[float]) -> float:
    count = len(sample)
    centre = math.fsum(sample) / count
    return math.sqrt(math.fsum((value - centre) ** 2 for value in sample) / (count - 1) / count)
