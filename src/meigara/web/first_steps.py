"""What to do next, shown in place of a page that has nothing to show yet."""

from collections.abc import Sequence
from pathlib import Path

from meigara.render.page import Block, Bullets, Link, Notice, Page, Text
from meigara.render.wording import Wording
from meigara.storage import runs
from meigara.web.view import View
from meigara.web.visit import Visit


def with_no_store(home: Path, words: Wording) -> View:
    """For a folder that is no workspace yet."""
    return _steps(home, "jp", ("init", "data", "run", "demo"), words)


def if_needed(visit: Visit) -> View | None:
    """The steps to what the page needs, after the cause of any failure of the first night."""
    needs, is_priced = visit.address.route.needs, visit.market in visit.markets
    if visit.days or needs == "store" or (needs == "prices" and is_priced):
        return None
    steps = ("run", "replay") if is_priced else ("data", "run", "demo")
    return _steps(visit.workspace.home, visit.market, steps, visit.words, _failure(visit))


def _failure(visit: Visit) -> Block:
    from meigara.pages.morning.overview import note_text

    last, words = next(iter(visit.runs), None), visit.words
    if not (last and last.cause):
        return None
    notes = runs.notes(visit.store, last.market, last.date)
    cause = next((note_text(x, words) for x in notes if x.message == last.cause), last.cause)
    status = words(f"runs.status.{last.status}")
    said = words("dashboard.start.last_run", day=last.date, status=status)
    return Notice((Text(said, "strong", link=Link("runs", {})), Text(cause, is_outside=True)))


def _steps(
    home: Path, market: str, steps: Sequence[str], words: Wording, failure: Block = None
) -> View:
    said = words("dashboard.start.home", home=home)
    blocks = [
        Text(said, "muted"),
        failure,
        Bullets([words(f"dashboard.start.{step}", market=market) for step in steps]),
        Text(words("dashboard.start.reload"), "muted"),
    ]
    return View(Page(words("dashboard.start.title"), words, blocks), error=said)
