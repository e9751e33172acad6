"""Tiers by rank of total, damped so that a stock on a border does not flicker."""

import zlib
from datetime import date

import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.rotation.tables import TIER_COLUMNS
from meigara.rotation.totals import total
from meigara.settings.markets import Weights
from meigara.settings.rotation import RotationSettings


def tier_by_rank(rank: pl.Expr, count: pl.Expr, ends: tuple[float, ...]) -> pl.Expr:
    """Tier 1 up to rank `ceil(ends[0] × count)`, Tier 2 up to the next end, and so on."""
    # Rounded first, since 0.2 × 15 is a hair over 3 in floating point.
    past_ends = (rank > (count * end).round(9).ceil() for end in ends)
    return 1 + pl.sum_horizontal(past_ends, ignore_nulls=False)


def assign_tiers(
    evaluations: pl.DataFrame,
    scores: pl.DataFrame,
    previous: pl.DataFrame,
    weights: Weights,
    calendar: TradingCalendar,
    settings: RotationSettings,
) -> pl.DataFrame:
    """One day's `TIER_COLUMNS`, best total first.

    A stock's candidate tier follows from its rank among those that pass the filters, ties going to
    the lower code. It takes that tier at once after a new evaluation or when it had none, and
    otherwise on the `damping_days`-th day running with the same candidate.

    Parameters
    ----------
    evaluations
        `code, last_evaluated_on, business_score, is_first_pass` of each stock's valid evaluation.
    scores
        The day's `code, value_score, momentum_score, hard_pass`.
    previous
        This function's result for the day before.
    """
    passes = pl.col("hard_pass") == 1
    candidate, held = pl.col("candidate_tier"), pl.col("tier_before")
    is_placed_anew = held.is_null() | pl.col("last_evaluated_on").ne_missing(
        pl.col("last_evaluated_on_before")
    )
    days_running = (
        pl.when(candidate == pl.col("candidate_tier_before"))
        .then(pl.col("candidate_days_before") + 1)
        .otherwise(1)
    )
    moves = is_placed_anew | ~passes | (days_running >= settings.damping_days)
    before = previous.lazy().select(
        "code",
        pl.col("tier", "candidate_tier", "candidate_days", "last_evaluated_on").name.suffix(
            "_before"
        ),
    )
    tiers = (
        evaluations.lazy()
        .join(scores.lazy(), "code")
        .join(before, "code", how="left")
        .with_columns(total=total(weights))
        .sort(passes, "total", "code", descending=[True, True, False])
        .with_columns(rank=pl.when(passes).then(passes.cum_sum()))
        .with_columns(candidate_tier=tier_by_rank(pl.col("rank"), passes.sum(), settings.tier_ends))
        .with_columns(tier=pl.when(moves).then(candidate).otherwise(held))
        .with_columns(
            candidate_days=pl.when(pl.col("tier") != candidate).then(days_running).otherwise(0)
        )
        .collect(engine="in-memory")
    )
    due = _next_due(tiers, calendar, settings.due_after_days)
    return tiers.with_columns(next_due_on=due).select(*TIER_COLUMNS).cast(TIER_COLUMNS)


def _next_due(tiers: pl.DataFrame, calendar: TradingCalendar, waits: tuple[int, ...]) -> pl.Series:
    """The tier's wait after the last evaluation. A stock with no tier waits the longest.

    A first pass's evaluations would all fall due on four days, so each waits from a half to the
    whole of that, by a checksum of its code.
    """
    evaluated = tiers["last_evaluated_on"]
    if evaluated.is_empty():
        return evaluated
    first: date = evaluated.sort()[0]
    last: date = evaluated.sort()[-1]
    days = pl.Series(calendar.days(first, calendar.shift(last, max(waits))))
    wait = pl.Series(waits).gather(tiers["tier"].fill_null(len(waits)) - 1)
    if (is_first_pass := tiers["is_first_pass"]).any():
        shares = pl.Series([zlib.crc32(code.encode()) / 2**33 for code in tiers["code"]])
        wait -= (wait * shares * is_first_pass).cast(pl.Int64)
    return days.gather(days.search_sorted(evaluated, side="right").cast(pl.Int64) - 1 + wait)
