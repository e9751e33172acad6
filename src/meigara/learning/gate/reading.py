"""Gathering the gate's checklist from the store. It only reads."""

import math
from collections.abc import Callable
from datetime import date

import polars as pl

from meigara.learning import records
from meigara.learning.gate import checklist
from meigara.learning.gate.checklist import Check
from meigara.learning.history import (
    breaks_in_outcomes,
    breaks_in_scoring,
    breaks_in_universe,
    breaks_in_versions,
    completed_days,
    passing_stocks,
    sampling_of,
    shadow_history,
    tracks_with_rows,
)
from meigara.learning.ic import daily_ic
from meigara.learning.periods import by_day
from meigara.learning.shadow import RANKED_TOTAL
from meigara.learning.steps import learner_on, with_outcomes
from meigara.learning.tables import LEARNING_HORIZON
from meigara.rotation.tables import TIERS
from meigara.settings.evaluator import Track
from meigara.storage.access import MarketContext


def read_gate(
    context: MarketContext,
    verify_day: Callable[[MarketContext, date], list[Check]],
    track: Track | None = None,
) -> checklist.Gate:
    """The checklist as of the latest completed day.

    Unless a track is named it is the configured one's, or the other's while only that has a
    record. Breaks count from the track's first shadow rows, since the weights learned from all.
    """
    days, settings = completed_days(context), context.settings.learning
    track = track or [*tracks_with_rows(context), context.track][0]
    shadow = shadow_history(context, track, days[-1])
    matured = with_outcomes(context, shadow, LEARNING_HORIZON)
    updates = records.updates(context.store, context.market.id, track)
    learner = learner_on(context, track, days[-1])
    first = shadow["date"][0] if shadow.height else days[-1]
    breaks = breaks_in_universe(context, passing_stocks(context, [first, days[-1]]))
    breaks += breaks_in_versions(context, shadow) + breaks_in_outcomes(context)
    breaks += breaks_in_scoring(context, first)
    checks = [
        *verify_day(context, days[-1]),
        _shadow_equals_tiers(context, track, shadow, days[-1]),
        _weights_equal_scorecard(updates, matured),
    ]
    faults = [f"{check.name}: {check.detail}" for check in checks if not check.passed]
    sampling = sampling_of(context, LEARNING_HORIZON)
    lines = (
        checklist.warmup(learner, settings),
        *checklist.comparisons(matured, updates, sampling, settings),
        checklist.balance(updates, settings),
        checklist.continuity(breaks, context.market.id),
        *checklist.steadiness(matured, settings),
        checklist.agreement(len(checks), faults),
    )
    return checklist.Gate(
        market=context.market.id,
        track=track,
        day=days[-1],
        lines=lines,
        is_open=all(line.verdict == "pass" for line in lines),
        is_configured=track == context.track,
        is_enabled=settings.enabled,
        is_applied=settings.apply,
        fixed=context.market.settings.weights,
        learned=learner.weights,
    )


def _shadow_equals_tiers(
    context: MarketContext, track: Track, shadow: pl.DataFrame, day: date
) -> Check:
    """What is measured is what the report and the dashboard show, given the same evaluation."""
    tiers = context.store.daily.read(TIERS, context.market.id, day, part=track)
    both = shadow.filter(date=day).join(tiers, ["code", "business_score"])
    wrong = both.filter((RANKED_TOTAL - pl.col("total")).abs() > 1e-6).height
    return Check("Shadow totals equal the ranking's", not wrong, f"{wrong} differ on {day}")


def _weights_equal_scorecard(updates: pl.DataFrame, matured: pl.DataFrame) -> Check:
    """The ICs that were learned from, and that the report quotes, are those of the stored rows."""
    wrong: set[date] = set()
    for name in ("fixed", "learned"):
        afresh = by_day(daily_ic(matured, [f"total_{name}"], min_stocks=2), "ic")
        stored = by_day(updates, f"ic_{name}")
        wrong |= {day for day, ic in stored.items() if not math.isclose(ic, afresh.get(day, 2))}
    return Check("Stored ICs equal the scorecard's", not wrong, f"{len(wrong)} days differ")
