"""The model's calls, from the store."""

from datetime import date

import polars as pl

from meigara.learning.profit_calls.results import settled
from meigara.learning.profit_calls.skill import Skill, skill
from meigara.screening.checks.reading import sound_statements
from meigara.storage import reused_codes
from meigara.storage.access import MarketContext

_SCHEMA = {"code": pl.String, "date": pl.Date, "received_on": pl.Date, "probability": pl.Float64}


def read_skill(context: MarketContext, day: date) -> Skill | None:
    """The record of a market's calls, by the results known on a day. None if there is no call."""
    store, market = context.store, context.market
    rows = store.database.rows(
        """SELECT code, date, received_at, profit_up_probability
           FROM evaluations JOIN evaluation_details USING (market, track, date, code)
           WHERE market = :market AND track = 'model' AND date <= :day
             AND profit_up_probability IS NOT NULL""",
        market=market.id,
        day=day,
    )
    if not rows:
        return None
    local = [(code, on, market.calendar.local_date(at), given) for code, on, at, given in rows]
    calls = pl.DataFrame(local, _SCHEMA, orient="row")
    calls = reused_codes.without_former(calls, store, market.id, day, "date")
    statements = sound_statements(context.as_of(day), calls["code"].unique().to_list())
    return skill(settled(calls, statements), len(rows))
