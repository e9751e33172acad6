"""The relation graph: one company between its competitors and its themes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from meigara.pages.ranking import Ranking, Stock, read_ranking
from meigara.pages.stored_day import StoredDay
from meigara.rotation.relations.graph import Graph, theme_key
from meigara.rotation.relations.page import relations_of
from meigara.storage.access import MarketContext
from meigara.web import stock
from meigara.web.screen import Screen


def show(screen: Screen, context: MarketContext, day: StoredDay) -> None:
    """The graph around the chosen stock: by default the first watched one, or the best ranked."""
    ranking, graph = read_ranking(day), day.graph
    touched = {each.code for each in graph.relations}
    touched |= {each.target or "" for each in graph.relations if each.kind == "competitor"}
    linked = _in_order(ranking, touched)
    if "code" in screen.address:
        code = stock.find(screen, context, day)
    elif linked:
        code = linked[0].code
    else:
        return screen.html("relations_none", track=day.run.track)
    if code:
        known = relations_of(graph, code, day.names, day.totals)
        screen.html(
            "relations",
            ranking=ranking,
            stock=ranking.by_code[code],
            known=known,
            related=sorted(known.related, key=lambda each: each.code not in day.watched),
            linked=linked,
            members=_members(graph, ranking),
            theme_key=theme_key,
        )


def _members(graph: Graph, ranking: Ranking) -> Mapping[str, list[Stock]]:
    """The listed companies whose tie to a theme counts, by the theme's key."""
    themes: dict[str, list[str]] = defaultdict(list)
    for each in graph.relations:
        if each.kind == "theme" and each.target and graph.counts(each):
            themes[each.code].append(each.target)
    members: dict[str, list[Stock]] = defaultdict(list)
    for company in _in_order(ranking, themes):
        for key in themes[company.code]:
            members[key].append(company)
    return members


def _in_order(ranking: Ranking, codes: Iterable[str]) -> list[Stock]:
    """Watched stocks, then the others as ranked."""
    wanted = set(codes)
    found = (each for each in ranking.stocks if each.code in wanted)
    return sorted(found, key=lambda each: not each.is_watched)
