"""The rotation's steps: events, the selection and tiers.

They are handed the `evaluations` that count, as `code, last_evaluated_on, business_score,
percentile_then`. Those for a selection leave out its own day's, and have an `origin`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

import polars as pl

from meigara.market.tables import DailyTable
from meigara.portfolio import watchlist
from meigara.rotation import selections
from meigara.rotation.events import find_events
from meigara.rotation.filed import gather_filing_events
from meigara.rotation.queue import Standing, line_up
from meigara.rotation.relations.links import graph_on
from meigara.rotation.relations.ripples import ripples
from meigara.rotation.results.news import LATE_DAYS, disclosure_days, find_news, told_on
from meigara.rotation.selection import choose
from meigara.rotation.tables import EVENTS, NEWS, QUEUE, TIERS
from meigara.rotation.tiers import assign_tiers
from meigara.screening.tables import QUANT_SCORES
from meigara.settings.markets import Weights
from meigara.storage import runs
from meigara.storage.access import MarketContext

if TYPE_CHECKING:
    from meigara.screening.steps import MarketData

_DISCLOSED = ("results", "revision")


@dataclass(frozen=True)
class Happenings:
    """What a selection knows of the news: its events, and the days of all disclosures."""

    events: pl.DataFrame
    disclosures: pl.DataFrame


def gather_events(context: MarketContext, data: MarketData, days: Sequence[date]) -> Happenings:
    """Stage the events of `days`, and return them with the earlier ones that may be pending.

    Those are found afresh rather than read back, so the first night has them too.
    """
    calendar = context.market.calendar
    window = calendar.days(_pending_since(context, days[0]), days[-1])
    settings = context.settings.rotation.events
    # Results whose figures are unsound are news all the same.
    news = _gather_news(context, data.statements_as_given, days)
    events = find_events(news, data.history.statements, data.bars, window, calendar, settings)
    graph = graph_on(context, calendar.shift(days[0], -1))
    events = pl.concat([events, ripples(events, graph, context.settings.rotation.relations)])
    events = pl.concat([events, gather_filing_events(context, days, window[0])])
    context.store.daily.stage(EVENTS, context.market.id, days, events)
    return Happenings(events, disclosure_days(data.statements_as_given))


def plan_selection(
    context: MarketContext, day: date, news: Happenings, evaluations: pl.DataFrame
) -> pl.DataFrame:
    """Stage the day's queue, and return the stored selection or else the one it would make.

    A stock that a first pass has taken on for this very day is not chosen again.
    """
    store, market, track = context.store, context.market.id, context.track
    first_pass, status = selections.FIRST_PASS, pl.col("status")
    today = selections.of_day(store, market, track, day, with_first_pass=True)
    stored, taken = today.remove(reason=first_pass), today.filter(reason=first_pass)
    unsettled = selections.unsettled(store, market, track, before=day)
    still_open = taken.filter(status.is_in(["submitted", "failed"])).select(unsettled.columns)
    is_done = pl.col("code").is_in(taken.filter(status="evaluated")["code"].implode())
    standing = Standing(
        day=day,
        scores=_scores(context, day, "quant_score", "percentile").remove(is_done),
        evaluations=evaluations,
        tiers=_latest_before(context, TIERS, day),
        queue=_latest_before(context, QUEUE, day),
        events=news.events.filter(pl.col("date").is_between(_pending_since(context, day), day)),
        disclosures=news.disclosures,
        unsettled=pl.concat([unsettled, still_open]),
        watchlist=set(watchlist.with_holdings(store, market, day)),
        is_free=track == "rules",
    )
    queue = line_up(standing, context.market.calendar, context.settings.rotation)
    store.daily.stage(QUEUE, market, [day], queue.with_columns(date=day), track)

    if stored.height:
        return stored
    slots, settings = context.market.settings.slots, context.settings.rotation
    top = standing.tiers.filter(tier=1).sort("rank")["code"]
    rivals = graph_on(context, context.market.calendar.shift(day, -1)).rivals_of_all(top)
    chosen = choose(queue, standing.watchlist, rivals, slots, settings, is_free=standing.is_free)
    percentiles = standing.scores.select("code", "percentile")
    return chosen.join(percentiles, "code", maintain_order="left")


def select(context: MarketContext, day: date, news: Happenings, evaluations: pl.DataFrame) -> None:
    """Choose who is evaluated tonight. A selection once stored stays, so a rerun buys no more."""
    chosen = plan_selection(context, day, news, evaluations)
    if "status" not in chosen.columns:
        selections.add(context.store, context.market.id, context.track, day, chosen)


def pass_over(context: MarketContext, day: date) -> None:
    """Close the selection that a crash left open on a day now being caught up.

    What it had not yet bought keeps its place in the queue.
    """
    store, market, track = context.store, context.market.id, context.track
    for code in selections.of_day(store, market, track, day).filter(status="pending")["code"]:
        why = "The run was interrupted, and the day had passed by the next one."
        selections.settle(store, market, track, day, code, "left_out", "interrupted", why)


def rank(
    context: MarketContext, day: date, evaluations: pl.DataFrame, ranked_by: str, weights: Weights
) -> None:
    """Stage the day's totals and tiers, and record the weights that made them."""
    store, market, track = context.store, context.market.id, context.track
    tiers = assign_tiers(
        evaluations,
        _scores(context, day, "value_score", "momentum_score"),
        _latest_before(context, TIERS, day),
        weights,
        context.market.calendar,
        context.settings.rotation,
    )
    store.daily.stage(TIERS, market, [day], tiers.with_columns(date=day), track)
    runs.record_ranking(store, market, day, track, ranked_by, weights)


def _gather_news(
    context: MarketContext, statements: pl.DataFrame, days: Sequence[date]
) -> pl.DataFrame:
    """Stage the news that `days` tell, and return it with that of the days before them."""
    calendar, daily, market = context.market.calendar, context.store.daily, context.market.id
    eve, recent = calendar.shift(days[0], -1), calendar.shift(days[0], -LATE_DAYS)
    first = min(recent, _pending_since(context, days[0]))
    found = find_news(statements, calendar.days(first, days[-1]), calendar.shift(first, -1))
    told = daily.read(NEWS, market, first, eve)
    # Nights from before news was recorded have told theirs too, as their events show.
    events = daily.read(EVENTS, market, first, eve).filter(pl.col("kind").is_in(_DISCLOSED))
    unrecorded = max(set(events["date"]) - set(told["date"]), default=date.min)
    nights = (run.date for run in runs.between(context.store, market, recent, eve) if run.ranked_by)
    since = min((night for night in nights if night > unrecorded), default=days[0])
    news = told_on(found, days, told, since)
    daily.stage(NEWS, market, days, news)
    return news


def _pending_since(context: MarketContext, day: date) -> date:
    return context.market.calendar.shift(day, 1 - context.settings.rotation.events.pending_days)


def _scores(context: MarketContext, day: date, *columns: str) -> pl.DataFrame:
    columns = ("code", "hard_pass", *columns)
    return context.store.daily.read(QUANT_SCORES, context.market.id, day, columns=columns)


def _latest_before(context: MarketContext, table: DailyTable, day: date) -> pl.DataFrame:
    daily, market, eve = (
        context.store.daily,
        context.market.id,
        context.market.calendar.shift(day, -1),
    )
    latest = daily.latest_day(table, market, eve, context.track)
    return daily.read(table, market, latest or eve, part=context.track)
