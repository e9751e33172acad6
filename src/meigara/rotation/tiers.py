"""Tiers by rank of total, damped so that a stock on a border does not flicker."""

import math
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from operator import itemgetter
from typing import Any

import numpy as np
import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.rotation.rows import Evaluated, Placed, Scores
from meigara.screening.definitions import SCORE_DECIMALS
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
    made = [evaluations[code] for code in sorted(scores.quant_score) if code in evaluations]
    if not made:
        return []
    business = [each.business_score for each in made]
    value = [scores.value_score[each.code] for each in made]
    momentum = [scores.momentum_score[each.code] for each in made]
    stocks = zip(totals(weights, business, value, momentum), made, value, momentum, strict=True)
    best_first = sorted(stocks, key=itemgetter(0), reverse=True)
    passing = [stock for stock in best_first if stock[1].code in scores.passing]
    failing = [stock for stock in best_first if stock[1].code not in scores.passing]
    ranks = chain(range(1, len(passing) + 1), repeat(None))
    ends = [math.ceil(round(len(passing) * end, _END_DECIMALS)) for end in settings.tier_ends]
    evaluated, waits = {each.last_evaluated_on for each in made}, settings.due_after_days
    days = calendar.days(min(evaluated), calendar.shift(max(evaluated), max(waits)))
    place_of = {day: bisect_right(days, day) - 1 for day in evaluated}

    placed = []
    for rank, (total, evaluation, *parts) in zip(ranks, passing + failing, strict=False):
        code, evaluated_on = evaluation.code, evaluation.last_evaluated_on
        tier = candidate = rank and 1 + bisect_left(ends, rank)
        days_running, before = 0, previous.get(code)
        if candidate and before and before.tier not in (None, candidate):
            days_running = before.candidate_days + 1 if candidate == before.candidate_tier else 1
            if days_running < settings.damping_days and evaluated_on == before.last_evaluated_on:
                tier = before.tier
            else:
                days_running = 0
        wait = waits[tier - 1 if tier else -1]  # a stock with no tier waits the longest
        if evaluation.is_first_pass:
            wait = _spread(wait, code)
        due = days[place_of[evaluated_on] + wait]
        standing = code, total, rank, tier, candidate, days_running, evaluated_on, due
        placed.append(Placed._make((*standing, evaluation.business_score, *parts)))
    return placed


def totals(weights: Weights, *scores: Sequence[float | None]) -> list[Any]:
    """The `total` of plain business, value and momentum scores. `verify` compares the two."""
    business, value, momentum = np.array(scores, float)
    total = weights.business * business + weights.value * value + weights.momentum * momentum
    return pl.Series(total.round(SCORE_DECIMALS), nan_to_null=True).to_list()


def _spread(wait: int, code: str) -> int:
    """From a half to the whole of a wait, or a first pass's would all fall due on four days."""
    return wait - int(wait * (zlib.crc32(code.encode()) / 2**33))
