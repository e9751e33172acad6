"""A month's model spending, as `meigara costs` gives it."""

from datetime import date

from meigara import clock
from meigara.evaluation.costs.page import costs_page
from meigara.evaluation.costs.spending import read_spending
from meigara.settings.markets import MARKET_IDS
from meigara.storage import runs
from meigara.web.view import Choice, View
from meigara.web.visit import Visit

_MONTHS = 12


def show(visit: Visit) -> View:
    """The markets share one cap, so both count."""
    starts = [run.started_at for each in MARKET_IDS for run in runs.between(visit.store, each)]
    months = sorted({f"{start:%Y-%m}" for start in (clock.now(), *starts)}, reverse=True)
    month = visit.address.chosen("month", [f"{clock.now():%Y-%m}", *months])
    spending = read_spending(
        visit.store, visit.workspace.settings, date.fromisoformat(f"{month}-01")
    )
    choice = Choice("month", {each: each for each in months[:_MONTHS]}, month)
    return View(costs_page(spending, visit.words), choices=[choice])
