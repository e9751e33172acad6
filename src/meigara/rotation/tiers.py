"""Tiers by rank of total, damped so that a stock on a border does not flicker."""

import math
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from datetime import date

import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.rotation.rows import Evaluated, Placed, Scores
from meigara.rotation.totals import totals
from meigara.settings.markets import Weights
from meigara.settings.rotation import RotationSettings

# A tier's end is rounded first, since 0.2 × 15 is a hair over 3 in floating point.
_END_DECIMALS = 9


def tier_by_rank(rank: pl.Expr, count: pl.Expr, ends: tuple[float, ...]) -> pl.Expr:
    """Tier 1 up to rank `ceil(ends[0] × count)`, Tier 2 up to the next end, and so on."""
    past_ends = (rank > (count * end).round(_END_DECIMALS).ceil() for end in ends)
    return 1 + pl.sum_horizontal(past_ends, ignore_nulls=False)


def assign_tiers(
    evaluations: Mapping[str, Evaluated],
    scores: Scores,
    previous: Mapping[str, Placed],
    weights: Weights,
    calendar: TradingCalendar,
    settings: RotationSettings,
) -> list[Placed]:
    """One day's tiers, best total first, given those of the day before.

    A stock's candidate tier follows from its rank among those that pass the filters, as in
    `tier_by_rank`, ties going to the lower code. It takes that tier at once after a new evaluation
    or when it had none, and otherwise on the `damping_days`-th day running with the same candidate.
    """
    codes = sorted(evaluations.keys() & scores.quant_score.keys())
    if not codes:
        return []
    business = [evaluations[code].business_score for code in codes]
    value = [scores.value_score[code] for code in codes]
    momentum = [scores.momentum_score[code] for code in codes]
    stocks = zip(codes, totals(weights, business, value, momentum), value, momentum, strict=True)
    best_first = sorted(stocks, key=lambda stock: -stock[1])
    passing = [stock for stock in best_first if stock[0] in scores.passing]
    failing = [stock for stock in best_first if stock[0] not in scores.passing]
    ends = [math.ceil(round(len(passing) * end, _END_DECIMALS)) for end in settings.tier_ends]
    evaluated = {evaluations[code].last_evaluated_on for code in codes}
    waits, damping_days = settings.due_after_days, settings.damping_days
    days = calendar.days(min(evaluated), calendar.shift(max(evaluated), max(waits)))

    placed = []
    for place, (code, total, value_score, momentum_score) in enumerate(passing + failing, 1):
        evaluation, before = evaluations[code], previous.get(code)
        evaluated_on = evaluation.last_evaluated_on
        rank = place if place <= len(passing) else None
        tier = candidate = rank and 1 + bisect_left(ends, rank)
        days_running = 0
        if candidate and before and before.tier not in (None, candidate):
            days_running = before.candidate_days + 1 if candidate == before.candidate_tier else 1
            if days_running < damping_days and evaluated_on == before.last_evaluated_on:
                tier = before.tier
            else:
                days_running = 0
        # A stock with no tier waits the longest.
        due_on = _due_on(evaluation, waits[tier - 1 if tier else -1], days)
        placed.append(
            Placed(
                *(code, total, rank, tier, candidate, days_running, evaluated_on, due_on),
                *(evaluation.business_score, value_score, momentum_score),
            )
        )
    return placed


def _due_on(evaluation: Evaluated, wait: int, trading_days: list[date]) -> date:
    """The tier's wait after the evaluation.

    A first pass's evaluations would all fall due on four days, so each waits from a half to the
    whole of that, by a checksum of its code.
    """
    if evaluation.is_first_pass:
        wait -= int(wait * (zlib.crc32(evaluation.code.encode()) / 2**33))
    return trading_days[bisect_right(trading_days, evaluation.last_evaluated_on) - 1 + wait]
