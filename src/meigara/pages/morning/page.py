"""The morning read. To add a section, write a function like those listed here."""

from collections.abc import Sequence

from meigara.pages.morning import market_sections, overview, own_sections
from meigara.pages.morning.briefing import Briefing
from meigara.pages.morning.layout import Morning
from meigara.render.page import (
    Block,
    Page,
)
from meigara.render.wording import Wording


def morning_page(
    briefing: Briefing, words: Wording, *, is_brief: bool = False, alerts: Sequence[Block] = ()
) -> Page:
    """The day's report, with every listed stock to browse.

    One that `is_brief`, for Markdown or the dashboard, has the heads of the lists and only the
    night's own evaluations. `alerts` say what has gone wrong since, in place of "sound".
    """
    morning = Morning(briefing, words, is_brief, bool(alerts))
    sections = (
        own_sections.attention_section,
        own_sections.results_section,
        own_sections.week_ahead_section,
        own_sections.company_notes_section,
        own_sections.prices_and_news_section,
        market_sections.candidates_section,
        market_sections.screens_section,
        market_sections.results_section,
        market_sections.cards_section,
        market_sections.ranking_section,
        market_sections.tiers_section,
        market_sections.scorecard_section,
        market_sections.run_section,
        market_sections.limits_section,
    )
    blocks = [*own_sections.opening(morning, alerts), *(section(morning) for section in sections)]
    return Page(overview.title(briefing.ranking, words), words, blocks)
