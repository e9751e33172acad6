"""Results and changes of forecast, of the day or of the last few."""

from meigara.pages.filtering import RESULT_FIGURES, Query, find_results, result_tags
from meigara.pages.morning.briefing import read_news
from meigara.pages.results_page import result_filters, results_page
from meigara.web.view import Choice, Paging, View, sortable
from meigara.web.views.screener import tag_choice
from meigara.web.visit import Visit


def show(visit: Visit) -> View:
    """Watched stocks lead."""
    address, words, day, ranking = visit.address, visit.words, visit.day, visit.ranking()
    spans = {days: words("dashboard.days", count=days) for days in (1, 5, 20)}
    since, calendar = address.chosen("since", spans), day.market.calendar
    after = calendar.shift(day.day, -since)
    news = visit.remembered(("news", after, day.day), lambda: read_news(day, ranking, after))
    rows = (result_tags(ranking.by_code[code], each) for code, each in news.items())
    tags, sort = tag_choice(visit, result_filters(words), rows), address.get("sort", "")
    query = Query([str(tags.chosen)] if tags.chosen else [], sort=sort, watched_first=True)
    found = find_results(ranking, news, query)
    paging, first = Paging.of(address, len(found)), calendar.shift(after, 1) if since > 1 else None
    page = results_page(ranking, news, found, words, paging.part, first=first)
    return View(
        sortable(page, address, RESULT_FIGURES, sort),
        heading=words("dashboard.page.results"),
        choices=[Choice("since", spans, since, words("dashboard.disclosed_within")), tags],
        paging=paging,
        download=words("dashboard.download", count=len(found)) if found else "",
    )
