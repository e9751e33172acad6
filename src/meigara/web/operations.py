"""What the nights cost, and how they went."""

from datetime import date

from meigara import clock
from meigara.evaluation.costs.page import spending_sentences, spending_sheets
from meigara.evaluation.costs.spending import read_spending
from meigara.night.health.status import read_status
from meigara.settings.markets import MARKET_IDS
from meigara.storage import runs
from meigara.storage.access import MarketContext
from meigara.web.screen import Screen

_MONTHS = 12


def show_costs(screen: Screen, context: MarketContext) -> None:
    """A month's spending, as `meigara costs` gives it. The markets share one cap, so both count."""
    starts = [
        run.started_at for market in MARKET_IDS for run in runs.between(context.store, market)
    ]
    months = sorted({f"{start:%Y-%m}" for start in (clock.now(), *starts)}, reverse=True)
    month = screen.chosen("month", months)
    spending = read_spending(context.store, context.settings, date.fromisoformat(f"{month}-01"))
    screen.html(
        "costs",
        months=months[:_MONTHS],
        month=month,
        spending=spending,
        said=spending_sentences(spending, screen.words),
        sheets=spending_sheets(spending, screen.words),
        track=context.track,
    )


def show_runs(screen: Screen, context: MarketContext) -> None:
    """What `meigara status` says of the market, then every run, the newest first."""
    store, market = context.store, context.market.id
    status = read_status(context.workspace, store)
    page = screen.page_of(runs.between(store, market)[::-1])
    screen.html(
        "runs",
        status=status,
        own=next((each for each in status.markets if each.market == market), None),
        problems=[each for each in status.problems if each.market in (None, market)],
        page=page,
        notes={run.date: runs.notes(store, market, run.date) for run in page.items},
        zone=context.market.calendar.closes_at(page.items[0].date).tzinfo,
    )
