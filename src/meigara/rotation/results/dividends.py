"""Whether a dividend rose or fell, once splits are allowed for."""

import math
from collections.abc import Mapping
from datetime import date
from itertools import accumulate
from operator import mul
from typing import NamedTuple

# A company rounds when it restates a dividend for a split: 100 over three becomes 33 or 34.
_ROUNDING = 0.025
# Sites that adjust dividends for splits leave noise in the last digit.
_SAME = 0.002
_USUAL_SPLITS = (2, 3, 4, 5, 10)
# It often raises the dividend a little with the same announcement.
_RISE_WITH_SPLIT = 1.25


class Dividend(NamedTuple):
    """An amount per share, and the first day on which a split may have changed its basis."""

    amount: float
    since: date


def restated(old: Dividend, new: float, day: date, splits: Mapping[date, float]) -> float:
    """The old dividend on the basis of a new one that was given on `day`.

    Issuers differ in when they move to a split's basis, so of the readings that the splits in
    between allow, the one nearest to the new figure is taken.
    """
    ratios = [splits[on] for on in sorted(splits, reverse=True) if old.since < on <= day]
    if not old.amount:
        return 0.0
    readings = [old.amount / ratio for ratio in accumulate(ratios, mul, initial=1.0)]
    if not new:
        return readings[-1]
    nearest = min(readings, key=lambda reading: abs(math.log(reading / new)))
    slack = _SAME if nearest == old.amount else _ROUNDING
    return new if math.isclose(nearest, new, rel_tol=slack) else nearest


def is_like_a_split(old: float, new: float) -> bool:
    """Whether the new dividend is what a usual split would make of the old."""
    return any(
        (1 - _ROUNDING) * old <= new * ratio <= _RISE_WITH_SPLIT * old for ratio in _USUAL_SPLITS
    )
