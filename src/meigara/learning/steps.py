"""The night's learning steps. They run inside the transaction that completes the day."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import TYPE_CHECKING, Literal, get_args

import polars as pl

from meigara.learning import records
from meigara.learning.fixed_share import Learner, lesson_of, update
from meigara.learning.ic import daily_ic
from meigara.learning.outcomes import against_peers, broken_at, mark_delisted, total_returns
from meigara.learning.shadow import shadow_columns
from meigara.learning.tables import (
    HORIZONS,
    LEARNING_HORIZON,
    OUTCOME_COLUMNS,
    OUTCOMES,
    SHADOW_SCORES,
)
from meigara.rotation.rows import Evaluated, Scores
from meigara.screening.tables import QUANT_SCORES
from meigara.settings.evaluator import Track
from meigara.settings.markets import MARKET_IDS, Weights
from meigara.storage import reused_codes, runs
from meigara.storage.access import MarketContext

if TYPE_CHECKING:
    from meigara.screening.steps import MarketData

TRACKS: tuple[Track, ...] = get_args(Track)
_MEASURED = ("date", "code", "sector", "hard_pass", "quant_score")


def record_outcomes(context: MarketContext, data: MarketData, days: Sequence[date]) -> None:
    """Stage the outcomes that have matured by the last of `days` and were never written.

    `days` are those that this transaction completes. Outcomes are recorded whether or not
    learning is enabled, since they are also what the quant scores are measured by.
    """
    owed = {horizon: _owed(context, horizon, days) for horizon in HORIZONS}
    wanted = sorted({day for ends in owed.values() for day in ends})
    if not wanted:
        return
    if wanted[0] < data.history.first:  # an old day, scored only now with --force
        from meigara.screening.steps import load_market

        data = load_market(context, context.market.calendar.days(wanted[0], days[-1]))
    for horizon, outcomes in outcomes_of(context, data, owed):
        written_on = {day: days[bisect_left(days, end)] for day, end in owed[horizon].items()}
        counts = stage_outcomes(context, outcomes, horizon, written_on)
        records.add_matured(context.store, context.market.id, horizon, counts)


def outcomes_of(
    context: MarketContext, data: MarketData, owed: Mapping[int, Mapping[date, date]]
) -> Iterator[tuple[int, pl.DataFrame]]:
    """Each horizon with its outcomes. `owed` has its scored days, and where their returns end."""
    wanted = sorted({day for ends in owed.values() for day in ends})
    scored = context.store.daily.read(
        QUANT_SCORES, context.market.id, wanted[0], wanted[-1], columns=_MEASURED
    ).filter(pl.col("date").is_in(wanted))
    if scored.is_empty():
        return
    scored = scored.cast({"sector": pl.Categorical})  # once, for the three horizons' groupings
    began = reused_codes.beginnings(context.store, context.market.id, data.history.last)
    bars = broken_at(data.bars, data.findings.filter(kind="unrecorded_split"), context.market)
    returns = total_returns(scored, bars, data.history, HORIZONS)
    for code, since in began.items():
        returns = _with_former_company(context, data, returns, code, since)
    for horizon, ends in owed.items():
        if ends:
            own = returns.filter(pl.col("date").is_in(list(ends))).select(
                *scored.columns,
                stock_return=f"return_{horizon}",
                has_dividends=f"has_dividends_{horizon}",
            )
            abroad = _returns_abroad(context, own, horizon, ends)
            outcomes = against_peers(own, abroad, context.settings.learning.min_peers)
            yield horizon, mark_delisted(outcomes, data.history.listings, ends, began)


def learn(context: MarketContext, day: date) -> None:
    """Update the weights once for each day that had matured by `day`, in date order.

    A track learns from its own shadow rows even when it is no longer the configured one.
    """
    settings, store, market = context.settings.learning, context.store, context.market.id
    if not settings.enabled:
        return
    with store.database.transaction():
        for scored_day in records.take_unlearned(store, market, day):
            for track in TRACKS:
                rows = store.daily.read(SHADOW_SCORES, market, scored_day, part=track)
                if rows.is_empty():
                    continue
                rows = with_outcomes(context, rows, LEARNING_HORIZON)
                if lesson := lesson_of(scored_day, rows, settings.min_stocks):
                    learner = update(learner_on(context, track, day), lesson.ics, settings)
                    records.add_update(store, market, track, day, lesson, learner)


def record_shadow(
    context: MarketContext, day: date, scores: Scores, evaluations: Mapping[str, Evaluated]
) -> None:
    """Stage the day's shadow rows, for the `evaluations` that were known by then.

    Once a later day is completed they are left as they are, and a day that has none gets none:
    rows made after their returns began would be no forecast.
    """
    store, market = context.store, context.market.id
    if not context.settings.learning.enabled or day < (runs.latest_completed(store, market) or day):
        return
    columns = shadow_columns(
        scores,
        evaluations,
        fixed=context.market.settings.weights,
        learned=learner_on(context, context.track, day).weights,
        ranked_by=ranking_weights(context, day)[0],
    )
    store.daily.stage_day(SHADOW_SCORES, market, day, columns, context.track)


def ranking_weights(
    context: MarketContext, day: date
) -> tuple[Literal["fixed", "learned"], Weights]:
    """The weights that rank `day`: the learned ones only if enabled, applied and active."""
    if context.settings.learning.enabled and context.settings.learning.apply:
        learner = learner_on(context, context.track, day)
        if learner.state == "active":
            return "learned", learner.weights
    return "fixed", context.market.settings.weights


def learner_on(context: MarketContext, track: Track, day: date) -> Learner:
    """A track's learned weights on `day`. They start equal to the fixed ones."""
    stored = records.learner_on(context.store, context.market.id, track, day)
    return stored or Learner(context.market.settings.weights)


def with_outcomes(context: MarketContext, rows: pl.DataFrame, horizon: int) -> pl.DataFrame:
    """Those of `rows` (which are by date) that have matured, each with its `excess_return`."""
    span = rows["date"].gather([0, -1]).to_list() if rows.height else [date.min]
    outcomes = context.store.daily.read(
        OUTCOMES, context.market.id, *span, part=horizon, columns=("date", "code", "excess_return")
    )
    return rows.join(outcomes, ["date", "code"], maintain_order="left")


def _with_former_company(
    context: MarketContext, data: MarketData, returns: pl.DataFrame, code: str, since: date
) -> pl.DataFrame:
    """The returns of a reused code's days before `since`, from its former company's own bars."""
    from meigara.screening.bars import adjusted_bars

    is_former = (pl.col("code") == code) & (pl.col("date") < since)
    if (former := returns.filter(is_former).select(_MEASURED)).is_empty():
        return returns
    known = context.as_of(since - timedelta(days=1))
    prices = known.prices(data.history.first, [code])
    history = replace(data.history, last=known.day, prices=prices, splits=known.splits())
    if prices.height:
        former = total_returns(former, adjusted_bars(history), history, HORIZONS)
    return pl.concat([returns.remove(is_former), former], how="diagonal").sort("date", "code")


def _owed(context: MarketContext, horizon: int, days: Sequence[date]) -> dict[date, date]:
    """Each scored day that is owed its outcomes, with the day on which its returns end."""
    lacking = records.days_without_outcomes(context.store, context.market.id, horizon, days)
    ends = {day: context.market.calendar.shift(day, horizon) for day in lacking}
    return {day: end for day, end in ends.items() if end <= days[-1]}


def _returns_abroad(
    context: MarketContext, own: pl.DataFrame, horizon: int, ends: Mapping[date, date]
) -> pl.DataFrame:
    """For days with too few returns here, other markets' that were final by this one's close."""
    counts = own.group_by("date").agg(pl.col("stock_return").count())
    thin = counts.filter(pl.col("stock_return") < context.settings.learning.min_peers)["date"]
    found = [own.select("date", "stock_return").clear()]
    for other in set(MARKET_IDS) - {context.market.id}:
        there = context.workspace.market(other).calendar
        for day in thin:
            final_at = there.closes_at(there.shift(day, horizon))
            if final_at <= context.market.calendar.closes_at(ends[day]):
                rows = context.store.daily.read(OUTCOMES, other, day, part=horizon)
                found.append(rows.select("date", "stock_return"))
    return pl.concat(found)


def stage_outcomes(
    context: MarketContext, outcomes: pl.DataFrame, horizon: int, written_on: Mapping[date, date]
) -> pl.DataFrame:
    """Stage whole days of outcomes, and return their rows of `matured_days`."""
    passing = outcomes.select("date", "excess_return", "quant_score", "hard_pass").filter(
        hard_pass=1
    )
    ics = daily_ic(passing, ["quant_score"], context.settings.learning.min_stocks)
    counts = (
        outcomes.group_by("date", maintain_order=True)
        .agg(
            stocks=pl.len(),
            missing=pl.col("stock_return").null_count(),
            delisted=pl.col("is_delisted").sum(),
        )
        .with_columns(written_on=pl.col("date").replace_strict(written_on))
        .join(ics.select("date", ic_quant="ic"), "date", "left")
    )
    rows = outcomes.select(name for name in OUTCOME_COLUMNS if name != "horizon")
    context.store.daily.stage(OUTCOMES, context.market.id, counts["date"], rows, part=horizon)
    return counts
