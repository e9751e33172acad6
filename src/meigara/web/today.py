"""The first page: the morning's briefing, with every stock a click from its own page."""

from meigara.learning.scorecard.text import headline_text
from meigara.pages.morning.briefing import read_briefing
from meigara.pages.stored_day import StoredDay
from meigara.pages.tables import ranking_table, selection_table
from meigara.storage.access import MarketContext
from meigara.web.screen import Screen
from meigara.web.screener import forecasts_first

_ROWS = 10


def show(screen: Screen, context: MarketContext, day: StoredDay) -> None:
    """Whether the day is sound, the watchlist, the leaders, tier changes, results and choices."""
    briefing, words = read_briefing(day), screen.words
    ranking = briefing.ranking
    watched = [code for code in briefing.disclosures if ranking.by_code[code].is_watched]
    notable = list(dict.fromkeys([*watched, *briefing.notable_results[:_ROWS]]))
    screen.html(
        "today",
        briefing=briefing,
        leaders=ranking_table(ranking, ranking.leaders[:_ROWS], words),
        results=forecasts_first(ranking, [briefing.disclosures[code] for code in notable], words),
        selection=selection_table(briefing, words),
        headline=headline_text(briefing.headline, words),
    )
