"""The scorecard in one line, for the morning report."""

from dataclasses import dataclass

import polars as pl

from meigara.learning.periods import Estimate, Sampling, by_day

HEADLINE_DAYS = 500


@dataclass(frozen=True)
class Headline:
    """The 20-day IC of the fixed total over the latest matured days, and how far learning is."""

    ic: Estimate
    min_periods: int
    updates: int
    is_active: bool


def headline_of(updates: pl.DataFrame, sampling: Sampling) -> Headline:
    """The headline from the latest rows of `weights`, oldest first."""
    count, state = updates.select("updates", "state").row(-1) if updates.height else (0, "warmup")
    ic = sampling.estimate(by_day(updates, "ic_fixed"))
    return Headline(ic, sampling.min_periods, count, state == "active")
