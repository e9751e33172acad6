"""Whose business scores a screen rests on."""

from meigara.evaluation import standing
from meigara.evaluation.unexpired import valid_evaluations
from meigara.pages.sentences import ORIGIN_MARKS
from meigara.screening.screens.page import Origins
from meigara.screening.screens.result import Result
from meigara.storage import runs
from meigara.storage.access import MarketContext


def origins_of(context: MarketContext, result: Result) -> Origins:
    """The stocks whose score is older or imported, if the screen reads a stored night."""
    store, market = context.store, context.market.id
    run = runs.find(store, market, result.day) if result.screen.needs_night else None
    if run is None:
        return {}
    home, evaluator = context.workspace.home, context.settings.evaluator
    origin = standing.origin(standing.current_version(home, evaluator, market, run.track))
    valid = valid_evaluations(store, market, run.track, result.day)
    return {
        code: (name, ORIGIN_MARKS[name])
        for code, name in valid.select("code", origin).iter_rows()
        if name in ORIGIN_MARKS
    }
