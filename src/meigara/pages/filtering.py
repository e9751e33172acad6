"""Narrowing and sorting a ranking, or the results, for commands, the dashboard and agents alike."""

import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TypeVar, get_args

from meigara.errors import InputError
from meigara.market.names import normalise_name
from meigara.pages.ranking import Ranking, Stock
from meigara.render.escaping import plain
from meigara.render.wording import Wording, catalogue
from meigara.rotation.results.findings import Disclosure
from meigara.settings.report import Language

_Item = TypeVar("_Item")
_SCORES = ("business", "value", "momentum", "quality", "growth", "stability", "quant")
_MULTIPLES = ("per", "forecast_per", "pbr")
# What stocks can be sorted and limited by, under the keys of the ranking's columns.
FIGURES: dict[str, Callable[[Stock], float | None]] = {
    **{name: attrgetter(name) for name in ("rank", "tier", "total", "close", *_MULTIPLES)},
    **{name: attrgetter(f"{name}_score") for name in _SCORES},
    "yield": attrgetter("dividend_yield"),
    "forecast_yield": attrgetter("forecast_dividend_yield"),
    "lot": attrgetter("lot_cost"),
}
# The figures of a quarter that tables show.
ITEMS = ("sales", "operating_profit", "net_income")
RESULT_FIGURES = ("date", *ITEMS, "progress", "revision")


@dataclass(frozen=True)
class Query:
    """What a reader asked for. Every condition must hold.

    Attributes
    ----------
    tags
        Of `tags_of` or `result_tags`, such as `watched`, `tier1` or `raised`.
    name
        Part of a code or of a name in either language, spelled as `explain` would accept it.
    limits
        `min_` or `max_` and one of `FIGURES`. A figure that is unknown meets no limit.
    sort
        A column's key, after `-` for the largest first. Unknown figures go last either way.
    """

    tags: Collection[str] = ()
    sectors: Collection[str] | None = None
    name: str = ""
    limits: Mapping[str, float] = field(default_factory=dict)
    sort: str = ""
    watched_first: bool = False


def tags_of(stock: Stock) -> list[str]:
    """`watched`; then `tier1` to `tier4` with `rose` or `fell`, or `waiting`, or `filtered`."""
    tags = ["watched"] * stock.is_watched
    if not stock.rank:
        return [*tags, "waiting" if stock.passes else "filtered"]
    gained = stock.places_gained or 0
    return [*tags, f"tier{stock.tier}", *["rose"] * (gained > 0), *["fell"] * (gained < 0)]


def result_tags(stock: Stock, disclosure: Disclosure) -> list[str]:
    """`watched`, and `raised` or `cut`, either of which is also `revised`."""
    size = disclosure.revision
    revised = ["revised", "raised" if size > 0 else "cut"] if size else []
    return ["watched"] * stock.is_watched + revised


def find_stocks(
    ranking: Ranking, query: Query, among: Iterable[Stock] | None = None
) -> list[Stock]:
    """The matching stocks, by default of all that are listed and in the ranking's order."""
    tags = set(query.tags)
    found = [
        stock
        for stock in _narrowed(ranking.stocks if among is None else among, query)
        if not tags or tags.issubset(tags_of(stock))
    ]
    by = query.sort.removeprefix("-")
    figure = attrgetter("quant_rank") if by == "rank" and not ranking.ranked else FIGURES.get(by)
    found = _sorted(found, figure, query.sort)
    return sorted(found, key=lambda stock: not (query.watched_first and stock.is_watched))


def find_results(
    ranking: Ranking, disclosures: Mapping[str, Disclosure], query: Query
) -> list[Disclosure]:
    """The matching disclosures. Unless sorted otherwise, revisions come the largest first."""
    stocks = _narrowed((ranking.by_code[code] for code in disclosures), query)
    found = [
        disclosures[stock.code]
        for stock in stocks
        if set(query.tags).issubset(result_tags(stock, disclosures[stock.code]))
    ]
    if {"revised", "raised", "cut"} & set(query.tags):
        found.sort(key=lambda each: -abs(each.revision))
    if (by := query.sort.removeprefix("-")) in RESULT_FIGURES:
        found = _sorted(found, lambda each: result_figure(each, by), query.sort)
    return sorted(
        found, key=lambda each: not (query.watched_first and ranking.by_code[each.code].is_watched)
    )


def result_figure(disclosure: Disclosure, column: str) -> float | None:
    """What one of `RESULT_FIGURES` sorts by."""
    if column == "date":
        return disclosure.disclosed_on.toordinal()
    if column == "progress":
        return disclosure.progress.done if disclosure.progress else None
    if column == "revision":
        return disclosure.revision or None
    return disclosure.growth[column].change if column in disclosure.growth else None


def find_sectors(rankings: Sequence[Ranking], text: str, words: Wording) -> set[str]:
    """The sectors that `text` names in either language: whole, or else in part (銀行, bank)."""
    sectors = {stock.sector for each in rankings for stock in each.stocks if stock.sector}
    spellings = {sector: _spellings(sector) for sector in sectors}
    wanted = _folded(text)
    whole = {sector for sector in sectors if wanted in spellings[sector]}
    partly = {sector for sector in sectors if any(wanted in name for name in spellings[sector])}
    if not (wanted and partly):
        known = ", ".join(sorted({words.label("sector", sector) for sector in sectors}))
        raise InputError(f"No sector is called {text!r}. There are: {plain(known)}.")
    return whole or partly


def _narrowed(stocks: Iterable[Stock], query: Query) -> list[Stock]:
    key = normalise_name(query.name) or query.name
    return [
        stock
        for stock in stocks
        if (query.sectors is None or stock.sector in query.sectors)
        and all(_meets(stock, name, limit) for name, limit in query.limits.items())
        and (not key or any(key in normalise_name(x or "") for x in _names(stock)))
    ]


def _names(stock: Stock) -> tuple[str | None, ...]:
    return stock.code, stock.name, stock.name_en


def _meets(stock: Stock, name: str, limit: float) -> bool:
    end, _, figure = name.partition("_")
    value = FIGURES[figure](stock)
    return value is not None and (value >= limit if end == "min" else value <= limit)


def _sorted(
    items: list[_Item], figure: Callable[[_Item], float | None] | None, sort: str
) -> list[_Item]:
    def order(item: _Item) -> tuple[bool, float]:
        value = figure(item) if figure else None
        return value is None, (value or 0) * (-1 if sort.startswith("-") else 1)

    return sorted(items, key=order)


def _spellings(sector: str) -> set[str]:
    known = (catalogue(language, "sector") for language in get_args(Language))
    labels = (each.get(f"sector.{sector}", sector) for each in known)
    return set(map(_folded, (sector, *labels)))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()
