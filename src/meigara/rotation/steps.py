"""The rotation's steps: events, the selection and tiers. They are handed the evaluations."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING

import polars as pl

from meigara.portfolio import watchlist
from meigara.rotation import selections
from meigara.rotation.events import find_events
from meigara.rotation.filed import gather_filing_events
from meigara.rotation.queue import Standing, line_up
from meigara.rotation.relations.links import graph_on
from meigara.rotation.relations.ripples import ripples
from meigara.rotation.results.news import LATE_DAYS, disclosure_days, find_news, told_on
from meigara.rotation.rows import Chosen, Evaluated
from meigara.rotation.selection import choose
from meigara.rotation.state import RotationState, pending_since
from meigara.rotation.tables import EVENTS, NEWS
from meigara.rotation.tiers import assign_tiers
from meigara.settings.markets import Weights
from meigara.storage import runs
from meigara.storage.access import MarketContext

if TYPE_CHECKING:
    from meigara.screening.steps import MarketData

_DISCLOSED = ("results", "revision")


def gather_events(context: MarketContext, data: MarketData, days: Sequence[date]) -> RotationState:
    """Stage the events of `days`. The state also has the earlier ones that may be pending.

    Those are found afresh rather than read back, so the first night has them too.
    """
    calendar = context.market.calendar
    window = calendar.days(pending_since(context, days[0]), days[-1])
    settings = context.settings.rotation.events
    # Results whose figures are unsound are news all the same.
    news = _gather_news(context, data.statements_as_given, days)
    events = find_events(news, data.history.statements, data.bars, window, calendar, settings)
    graph = graph_on(context, calendar.shift(days[0], -1))
    events = pl.concat([events, ripples(events, graph, context.settings.rotation.relations)])
    events = pl.concat([events, gather_filing_events(context, days, window[0])])
    context.store.daily.stage(EVENTS, context.market.id, days, events)
    return RotationState(context, days[0], events, disclosure_days(data.statements_as_given))


def plan_selection(
    context: MarketContext,
    day: date,
    state: RotationState,
    evaluations: Mapping[str, Evaluated],
    older: Collection[str],
) -> list[Chosen]:
    """Stage the day's queue, and return who would be chosen from it.

    `evaluations` leave out the day's own. A stock that a first pass has taken on for this very day
    is not chosen again.
    """
    store, market, track = context.store, context.market.id, context.track
    calendar, settings = context.market.calendar, context.settings.rotation
    taken, scores = selections.of_first_pass(store, market, track, day), state.scores(day)
    if done := {each.code for each in taken if each.status == "evaluated"}:
        left = {code: score for code, score in scores.quant_score.items() if code not in done}
        scores = scores._replace(quant_score=left)
    disclosed_on, reported_on = state.latest_disclosures(day)
    standing = Standing(
        day=day,
        scores=scores,
        evaluations=evaluations,
        older=older,
        tiers=state.tiers,
        waiting_since=state.waiting_since,
        events=state.pending_events(day),
        disclosed_on=disclosed_on,
        reported_on=reported_on,
        unsettled=selections.unsettled(store, market, track, before=day)
        + [each for each in taken if each.status in ("submitted", "failed")],
        watchlist=set(watchlist.with_holdings(store, market, day)),
        is_free=track == "rules",
    )
    queue = line_up(standing, calendar, settings)
    state.set_queue(day, queue)
    top = (each.code for each in state.tiers.values() if each.tier == 1)
    rivals = graph_on(context, calendar.shift(day, -1)).rivals_of_all(top)
    slots = context.market.settings.slots
    return choose(queue, standing.watchlist, rivals, slots, settings, is_free=standing.is_free)


def select(
    context: MarketContext,
    day: date,
    state: RotationState,
    evaluations: Mapping[str, Evaluated],
    older: Collection[str],
) -> None:
    """Choose who is evaluated tonight. A selection once stored stays, so a rerun buys no more."""
    place = context.store, context.market.id, context.track, day
    chosen = plan_selection(context, day, state, evaluations, older)
    if not selections.statuses(*place):
        percentiles = state.scores(day).percentile
        rows = (
            {**each._asdict(), "position": position, "percentile": percentiles[each.code]}
            for position, each in enumerate(chosen, 1)
        )
        selections.add(*place, rows)


def pass_over(context: MarketContext, day: date) -> None:
    """Close the selection that a crash left open on a day now being caught up.

    What it had not yet bought keeps its place in the queue.
    """
    store, market, track = context.store, context.market.id, context.track
    statuses = selections.statuses(store, market, track, day)
    pending = [code for code, status in statuses.items() if status == "pending"]
    why = "The run was interrupted, and the day had passed by the next one."
    for code in pending:
        selections.settle(store, market, track, day, code, "left_out", "interrupted", why)


def rank(
    context: MarketContext,
    day: date,
    state: RotationState,
    evaluations: Mapping[str, Evaluated],
    ranked_by: str,
    weights: Weights,
) -> None:
    """Stage the day's totals and tiers, and record the weights that made them."""
    calendar, settings = context.market.calendar, context.settings.rotation
    tiers = assign_tiers(evaluations, state.scores(day), state.tiers, weights, calendar, settings)
    state.set_tiers(day, tiers)
    runs.record_ranking(context.store, context.market.id, day, context.track, ranked_by, weights)


def _gather_news(
    context: MarketContext, statements: pl.DataFrame, days: Sequence[date]
) -> pl.DataFrame:
    """Stage the news that `days` tell, and return it with that of the days before them."""
    calendar, daily, market = context.market.calendar, context.store.daily, context.market.id
    eve, recent = calendar.shift(days[0], -1), calendar.shift(days[0], -LATE_DAYS)
    first = min(recent, pending_since(context, days[0]))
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
