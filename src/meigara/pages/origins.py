"""Whose business scores a screen rests on."""

from meigara.screening.screens.page import Origins
from meigara.screening.screens.result import Result
from meigara.storage import runs
from meigara.storage.access import MarketContext


def origins_of(context: MarketContext, result: Result) -> Origins:
    """The stocks whose score is older or imported, if the screen reads a stored night."""
    store, market = context.store, context.market
    if not (run := result.screen.needs_night and runs.find(store, market.id, result.day)):
        return {}
    from meigara.pages.sentences import ORIGIN_MARKS
    from meigara.pages.stored_day import StoredDay

    origins = StoredDay(store, market, context.settings, run).origins.iter_rows()
    return {code: (name, ORIGIN_MARKS[name]) for code, name in origins if name in ORIGIN_MARKS}
