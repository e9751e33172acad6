"""What an equity curve shows, alone and beside another."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from meigara.learning.periods import TAIL_OF_95
from meigara.learning.simulation.engine import Floats

PERIOD_DAYS = 20
_DAYS_OF_A_YEAR = 365.25
# A portfolio that lost everything has no logarithm, and equal curves differ in their last bits.
_ALMOST_NOTHING = 1e-9


@dataclass(frozen=True)
class Performance:
    """A curve's returns and risks.

    `yearly_return` is compounded, and None for under a year. `volatility` is the standard deviation
    of daily returns × √(days in a year). `max_drawdown` is the worst fall from a peak, below 0.
    `years` has each calendar year's return, the first and last of them in part.
    """

    total_return: float
    yearly_return: float | None
    volatility: float
    max_drawdown: float
    years: dict[int, float]


@dataclass(frozen=True)
class Lead:
    """How far one curve ended ahead of another.

    `total` is the difference of their returns. `yearly` is how much faster it grew in a year, with
    its 95% interval from `periods` that do not overlap. `p_value` is the chance of such a lead
    without skill. The last three are None while the periods are too few.
    """

    total: float
    yearly: float
    periods: int
    low: float | None = None
    high: float | None = None
    p_value: float | None = None


def years_in(days: Sequence[date]) -> float:
    """The length of a span, in years."""
    return (days[-1] - days[0]).days / _DAYS_OF_A_YEAR


def drawdowns(equity: Floats) -> Floats:
    """How far each day is below the peak before it."""
    return np.asarray(equity / np.maximum.accumulate(equity) - 1)


def performance(days: Sequence[date], equity: Floats) -> Performance:
    """The figures of a curve that starts from 1, with a value for each of two or more `days`."""
    years, positive = years_in(days), np.maximum(equity, _ALMOST_NOTHING)
    daily = positive[1:] / positive[:-1] - 1
    ends = {day.year: float(value) for day, value in zip(days[1:], positive[1:], strict=True)}
    return Performance(
        total_return=float(equity[-1] - 1),
        yearly_return=float(equity[-1] ** (1 / years) - 1) if years >= 1 else None,
        volatility=float(daily.std() * np.sqrt(len(daily) / years)),
        max_drawdown=float(drawdowns(equity).min()),
        years={year: value / ends.get(year - 1, 1) - 1 for year, value in ends.items()},
    )


def lead(days: Sequence[date], ahead: Floats, behind: Floats, min_periods: int) -> Lead:
    """With d the lead in log return of each of n whole 20-day periods: lead ± t × s(d) × √n.

    The days after the last whole period count in the lead, and widen the interval in proportion.
    """
    gap = np.log(np.maximum(ahead, _ALMOST_NOTHING) / np.maximum(behind, _ALMOST_NOTHING))
    periods, years = np.diff(gap[::PERIOD_DAYS]), years_in(days)
    total, yearly = float(ahead[-1] - behind[-1]), float(np.expm1(gap[-1] / years))
    if (count := len(periods)) < min_periods:
        return Lead(total, yearly, count)
    from scipy.special import stdtr, stdtrit

    error = max(periods.std(ddof=1) * np.sqrt((len(gap) - 1) / PERIOD_DAYS), _ALMOST_NOTHING)
    margin = stdtrit(count - 1, 1 - TAIL_OF_95) * error
    low, high = np.expm1((gap[-1] + np.array([-margin, margin])) / years).tolist()
    return Lead(total, yearly, count, low, high, float(stdtr(count - 1, -gap[-1] / error)))
