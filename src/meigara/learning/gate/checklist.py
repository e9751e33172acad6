"""The gate: whether the learned weights have earned the right to rank. It changes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import polars as pl

from meigara.learning.breaks import Break
from meigara.learning.fixed_share import Learner
from meigara.learning.periods import Daily, Sampling, gap, mean
from meigara.learning.rankings import measurable, record_of
from meigara.learning.tables import PARTS
from meigara.settings.evaluator import Track
from meigara.settings.learning import LearningSettings
from meigara.settings.markets import MarketId, Weights


@dataclass(frozen=True)
class Check:
    """One claim about a day, and whether the store bears it out."""

    name: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class Line:
    """A line of the checklist. `wait` means that it is too early to tell."""

    name: str
    verdict: Literal["pass", "fail", "wait"]
    figures: dict[str, Any]


@dataclass(frozen=True)
class Gate:
    """The checklist of one market and track. It is open when every line passes.

    Only the configured track ranks, so another's gate says nothing about `learning.apply`.
    """

    market: MarketId
    track: Track
    day: date
    lines: tuple[Line, ...]
    is_open: bool
    is_configured: bool
    is_enabled: bool
    is_applied: bool
    fixed: Weights
    learned: Weights


def warmup(learner: Learner, settings: LearningSettings) -> Line:
    """Warm-up is over."""
    figures = {"updates": learner.updates, "warmup": settings.warmup_updates}
    return Line("warmup", "pass" if learner.state == "active" else "wait", figures)


def comparisons(
    shadow: pl.DataFrame, updates: pl.DataFrame, sampling: Sampling, settings: LearningSettings
) -> list[Line]:
    """Learned against fixed, on the matured days from the first whose weights were active."""
    since = updates.filter(state="active")["applied_on"].min() or date.max
    rows = measurable(shadow.filter(pl.col("date") >= since), settings.min_stocks)
    learned, fixed = (record_of(rows, f"total_{name}", settings) for name in ("learned", "fixed"))
    periods = len(sampling.periods(list(learned.ic)))
    is_ripe = periods >= sampling.min_periods

    def compared(name: str, ours: Daily, theirs: Daily, *, tie_passes: bool) -> Line:
        lead = mean(list(gap(ours, theirs).values())) or 0
        means = {"learned": mean(list(ours.values())), "fixed": mean(list(theirs.values()))}
        figures = means | {"days": len(ours), "top_n": settings.top_n}
        return _line(name, (lead >= 0 if tie_passes else lead > 0) if is_ripe else None, figures)

    return [
        _line("periods", is_ripe or None, {"periods": periods, "needed": sampling.min_periods}),
        compared("ic_ahead", learned.ic, fixed.ic, tie_passes=False),
        significance(gap(learned.ic, fixed.ic), sampling, settings),
        compared("top_return", learned.top_return, fixed.top_return, tie_passes=True),
        compared("hit_rate", learned.hit_rate, fixed.hit_rate, tie_passes=True),
    ]


def significance(ic_gaps: Daily, sampling: Sampling, settings: LearningSettings) -> Line:
    """Learned IC less fixed IC is above 0, by a one-sided t-test on non-overlapping periods.

    The limit is strict because the gate is looked at every night, and each look is another chance
    for noise to pass.
    """
    p_value, limit = sampling.p_value(ic_gaps), settings.gate.max_p_value
    passed = None if p_value is None else p_value < limit
    return _line("significance", passed, {"p_value": p_value, "limit": limit})


def balance(updates: pl.DataFrame, settings: LearningSettings) -> Line:
    """No weight is dominant now, and none has sat on the floor through all the recent updates."""
    limits = settings.gate
    recent = updates.select(PARTS).tail(limits.recent_days)
    latest = recent.row(-1) if recent.height else ()
    at_floor = max((recent[part] <= settings.floor).sum() for part in PARTS)
    figures = {
        "largest": max(latest, default=None),
        "limit": limits.max_weight,
        "at_floor": at_floor,
        "days": limits.recent_days,
    }
    passed = max(latest) <= limits.max_weight and at_floor < limits.recent_days if latest else None
    return _line("balance", passed, figures)


def continuity(breaks: Sequence[Break], market: MarketId) -> Line:
    """Every break has been reviewed. `days` is the list that would say so."""
    unreviewed = sorted({found.day for found in breaks if not found.is_reviewed})
    days = sorted({found.day for found in breaks})
    figures = {"breaks": len(breaks), "unreviewed": unreviewed, "market": market, "days": days}
    return _line("breaks", not unreviewed, figures)


def steadiness(shadow: pl.DataFrame, settings: LearningSettings) -> list[Line]:
    """On the recent matured days few outcomes are missing, and the number of stocks holds."""
    limits = settings.gate
    daily = shadow.group_by("date").agg(pl.len(), pl.col("excess_return").null_count())
    recent = daily.sort("date").tail(limits.recent_days)
    counts, missing = recent["len"].to_list(), sum(recent["excess_return"])
    rate = missing / sum(counts) if counts else None
    fewest, most = min(counts, default=None), max(counts, default=None)
    is_ripe = len(counts) == limits.recent_days
    return [
        _line(
            "missing",
            rate <= limits.max_missing_rate if rate is not None and is_ripe else None,
            {"rate": rate, "limit": limits.max_missing_rate, "days": len(counts)},
        ),
        _line(
            "counts",
            min(counts) / max(counts) >= limits.min_count_ratio if is_ripe else None,
            {"fewest": fewest, "most": most, "limit": limits.min_count_ratio, "days": len(counts)},
        ),
    ]


def agreement(checks: int, faults: Sequence[str]) -> Line:
    """The report, the dashboard's data and the stored rows agree."""
    figures = {"checks": checks, "passed": checks - len(faults), "faults": list(faults)}
    return _line("agreement", not faults, figures)


def _line(name: str, passed: bool | None, figures: dict[str, Any]) -> Line:
    return Line(name, "wait" if passed is None else "pass" if passed else "fail", figures)
