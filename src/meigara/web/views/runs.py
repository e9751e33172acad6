"""What `meigara status` says of every market, then each run of this one."""

from meigara import clock
from meigara.night.health.page import runs_section, status_page
from meigara.night.health.status import read_status
from meigara.storage import runs
from meigara.web.view import Paging, View
from meigara.web.visit import Visit


def show(visit: Visit) -> View:
    """The newest run first. It depends on the clock and the backups, so nothing is remembered."""
    paging, notes = (
        Paging.of(visit.address, len(visit.runs)),
        runs.notes_by_day(visit.store, visit.market),
    )
    calendar = visit.context.market.calendar
    zone = calendar.closes_at(calendar.latest_closed(clock.now())).tzinfo
    history = runs_section(visit.runs[paging.part], notes, zone, visit.words)
    status = read_status(visit.workspace, visit.store)
    return View(status_page(status, visit.words, history), paging=paging)
