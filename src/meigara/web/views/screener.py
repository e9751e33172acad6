"""Every listed stock, narrowed and sorted. Watched stocks lead."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain

from meigara.pages.filtering import FIGURES, Query, find_stocks, tags_of
from meigara.pages.ranking_page import ranking_filters, ranking_page
from meigara.render.page import Notice
from meigara.web.view import Button, Choice, Field, Form, Paging, View, sortable, with_blocks
from meigara.web.visit import Visit

# What a typed 1 stands for.
_LIMITS = {
    "max_per": 1,
    "max_pbr": 1,
    "min_yield": 0.01,
    "min_quality": 1,
    "min_growth": 1,
    "max_lot": 1,
}


def show(visit: Visit) -> View:
    """The CSV has every page of the list, in its order."""
    address, words, ranking = visit.address, visit.words, visit.ranking()
    labels = {x: words.label("sector", x) for x in {s.sector for s in ranking.stocks} if x}
    sectors = {"": words("browse.all_sectors")} | dict(sorted(labels.items(), key=lambda x: x[1]))
    sector, typed = address.chosen("sector", sectors), {x: address.number(x) for x in _LIMITS}
    query = Query(
        sectors=[sector] if sector else None,
        name=address.get("name", ""),
        limits={name: x * _LIMITS[name] for name, x in typed.items() if x is not None},
        sort=address.get("sort", ""),
        watched_first=True,
    )
    narrowed = find_stocks(ranking, query)
    tags = tag_choice(visit, ranking_filters(words), map(tags_of, narrowed))
    stocks = [each for each in narrowed if not tags.chosen or tags.chosen in tags_of(each)]
    paging = Paging.of(address, len(stocks))
    page = ranking_page(ranking, stocks, words, paging.part, is_detailed=True, today=visit.day)
    limits = [
        Field(name, words(f"dashboard.filter.{name}", currency=words.currency), "number")
        for name in _LIMITS
    ]
    ignored = [
        Notice(words("dashboard.filter.ignored", label=each.label, text=address[each.name]))
        for each in limits
        if each.name in address and typed[each.name] is None
    ]
    fields = [
        Field("name", words("dashboard.filter.name")),
        Field("sector", words("column.sector"), options=sectors),
        *limits,
    ]
    return View(
        with_blocks(sortable(page, address, FIGURES, query.sort), ignored),
        heading=words("dashboard.page.screener"),
        form=Form(
            fields,
            [Button(words("dashboard.show"), "screener")],
            summary=words("dashboard.filter.title"),
            is_live=True,
        ),
        choices=[tags],
        paging=paging,
        download=words("dashboard.download", count=len(stocks)) if stocks else "",
    )


def tag_choice(visit: Visit, labels: Mapping[str, str], rows: Iterable[list[str]]) -> Choice:
    """The tags that some of the rows have, each with how many do."""
    counts = Counter(chain.from_iterable(["", *tags] for tags in rows))
    labels = {"": visit.words("page.all"), **labels}
    chosen = visit.address.chosen("view", labels)
    offered = [tag for tag in labels if counts[tag] or tag in ("", chosen)]
    return Choice("view", {tag: labels[tag] for tag in offered}, chosen, counts=counts)
