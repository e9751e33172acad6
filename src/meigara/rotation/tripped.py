"""Fired tripwires as events."""

from datetime import date

import polars as pl

from meigara.portfolio.theses import tripwires
from meigara.rotation.tables import EVENT_COLUMNS, EVENTS
from meigara.storage.access import MarketContext


def with_tripwires(context: MarketContext, day: date, events: pl.DataFrame) -> pl.DataFrame:
    """The events, with those of tripwires that may still be pending. The day's own are staged."""
    store, market = context.store, context.market.id
    after = context.market.calendar.shift(day, -context.settings.rotation.events.pending_days)
    fired = tripwires.fired(store, market, context.track, after, day)
    rows = sorted({(each.fired_on, each.code, "tripwire", None, None) for each in fired})
    if not rows:
        return events
    others = events.filter(pl.col("kind") != "tripwire")
    events = pl.concat([others, pl.DataFrame(rows, EVENT_COLUMNS, orient="row")])
    if rows[-1][0] == day:
        store.daily.stage(EVENTS, market, [day], events.filter(date=day))
    return events
