"""The step that writes a day's report and its digest."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from meigara.pages.morning.briefing import read_briefing
from meigara.pages.morning.digest import render_digest, render_shared_digest
from meigara.pages.morning.page import morning_page
from meigara.pages.stored_day import StoredDay
from meigara.portfolio.privacy import has_private_data
from meigara.render.html import as_html
from meigara.render.markdown import as_markdown
from meigara.render.page import Page
from meigara.storage import reports
from meigara.storage.access import MarketContext


@dataclass(frozen=True)
class WrittenReport:
    """A new revision of a day's report. The digests are plain text, safe for any chat service.

    `shared_digest` is for targets that are not the user's own. `artifact` is the Markdown for
    Prefect, whose server others may read: the report quotes theses, and even its order tells of
    holdings.
    """

    markdown: str
    html_path: Path
    digest: str
    shared_digest: str
    revision: int
    artifact: str


def write_report(context: MarketContext, day: date) -> WrittenReport:
    """Write the next revision, from rows that are stored or still staged."""
    briefing = read_briefing(StoredDay.of(context.store, context.market, context.settings, day))
    words = context.words
    draft = reports.Draft(
        language=words.language,
        markdown=as_markdown(morning_page(briefing, words, is_brief=True)),
        html=as_html(morning_page(briefing, words)),
        digest=render_digest(briefing, words),
        figures=briefing.figures(),
    )
    stored = reports.add(context.store, context.market.id, day, draft)
    html_path = context.store.root / stored.html_path
    shared = render_shared_digest(briefing, words)
    public = as_markdown(Page(f"{context.market.id} {day}", words, shared.splitlines()))
    artifact = public if has_private_data(context.store) else draft.markdown
    return WrittenReport(draft.markdown, html_path, draft.digest, shared, stored.revision, artifact)
