"""Student's t distribution for whole degrees of freedom, in closed form.

The nightly report quotes an interval, and should not load a statistics library for one number.
"""

import math
from functools import cache


def upper_tail(t: float, freedom: int) -> float:
    """P(T > t), by the finite series in the angle θ = atan(t / √freedom)."""
    angle = math.atan(t / math.sqrt(freedom))
    cosine, is_odd = math.cos(angle), freedom % 2
    term, series = cosine if is_odd else 1.0, 0.0
    for power in range(is_odd, freedom - 1, 2):
        series += term
        term *= cosine**2 * (power + 1) / (power + 2)
    within = math.sin(angle) * series
    return (1 - ((angle + within) * 2 / math.pi if is_odd else within)) / 2


@cache
def critical_value(tail: float, freedom: int) -> float:
    """The t with P(T > t) = `tail`, for a tail under a half. Found by bisection."""
    low, high = 0.0, 1 / tail
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if upper_tail(middle, freedom) > tail else (low, middle)
    return high
