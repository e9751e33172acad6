"""The two long lists: every listed stock, and last evening's results. Watched stocks lead both."""

from collections.abc import Callable, Mapping
from functools import partial
from operator import attrgetter, ge, le
from typing import NamedTuple

import polars as pl
import streamlit as st

from meigara.market.names import normalise_name
from meigara.pages.disclosures import ITEMS, Disclosure
from meigara.pages.export import for_excel, ranking_rows, result_rows
from meigara.pages.morning.briefing import read_news
from meigara.pages.ranking import Ranking, Stock
from meigara.pages.stored_day import StoredDay
from meigara.pages.tables import Table, ranking_table, results_table
from meigara.render.wording import Wording
from meigara.storage.access import MarketContext
from meigara.web.cache import ranking_of, remembered
from meigara.web.screen import Page, Screen

_SINCE = (1, 5, 20)
_FIRST_SORTS = {"raised": "-revision", "cut": "revision"}
_SCORES = ("business", "value", "momentum", "quality", "growth", "stability", "quant")
_FIGURES: dict[str, Callable[[Stock], float | None]] = {
    **{name: attrgetter(name) for name in ("rank", "tier", "total", "per", "pbr", "close")},
    **{name: attrgetter(f"{name}_score") for name in _SCORES},
    "yield": attrgetter("dividend_yield"),
    "lot": attrgetter("lot_cost"),
}
_VIEWS: dict[str, Callable[[Stock], bool]] = {
    "watched": lambda stock: stock.is_watched,
    "rose": lambda stock: (stock.places_gained or 0) > 0,
    "fell": lambda stock: (stock.places_gained or 0) < 0,
    "waiting": lambda stock: stock.passes and not stock.rank,
    "filtered": lambda stock: not stock.passes,
}


class _Limit(NamedTuple):
    """A bound that the reader may set on a figure. A typed 1 stands for `unit`."""

    figure: str
    holds: Callable[[float, float], bool]
    unit: float = 1


_LIMITS = {
    "max_per": _Limit("per", le),
    "max_pbr": _Limit("pbr", le),
    "min_yield": _Limit("yield", ge, 0.01),
    "min_quality": _Limit("quality", ge),
    "min_growth": _Limit("growth", ge),
    "max_lot": _Limit("lot", le),
}


class Listing(NamedTuple):
    """The stocks that the reader asked for, with the other views (by size) and sorts on offer."""

    stocks: list[Stock]
    page: Page[Stock]
    views: dict[str, int]
    sortable: list[str]
    sort: str


def show_stocks(screen: Screen, context: MarketContext, day: StoredDay) -> None:
    """The screener."""
    ranking, words = ranking_of(context, day), screen.words
    tiers = {f"tier{tier}": partial(_is_in, tier) for tier in (1, 2, 3, 4)}
    figures = _FIGURES if ranking.ranked else _FIGURES | {"rank": attrgetter("quant_rank")}
    screen.html("heading", title=screen.say("page.screener"), ranking=ranking)
    listing = _listing(screen, _narrowed(screen, ranking), _VIEWS | tiers, figures)
    table = ranking_table(ranking, listing.page.items, words)
    screen.html("screener", ranking=ranking, listing=listing, table=table)
    _offer(screen, day, "stocks", listing, partial(ranking_rows, ranking, listing.stocks, words))


def show_results(screen: Screen, context: MarketContext, day: StoredDay) -> None:
    """What was disclosed since the trading day before, or in the last few."""
    ranking, words = ranking_of(context, day), screen.words
    after = day.market.calendar.shift(day.day, -screen.chosen("since", _SINCE))
    news = remembered(context, f"news {after} {day.day}", lambda: read_news(day, ranking, after))
    views: dict[str, Callable[[Stock], bool]] = {
        "watched": _VIEWS["watched"],
        "raised": lambda stock: news[stock.code].revision > 0,
        "cut": lambda stock: news[stock.code].revision < 0,
    }
    columns = (*ITEMS, "progress", "revision")
    figures = {column: partial(_reported, news, column) for column in columns}
    listing = _listing(
        screen, [each for each in ranking.stocks if each.code in news], views, figures
    )
    table = forecasts_first(ranking, [news[stock.code] for stock in listing.page.items], words)
    screen.html("results", ranking=ranking, news=news, listing=listing, table=table, spans=_SINCE)
    listed = [news[stock.code] for stock in listing.stocks]
    _offer(screen, day, "results", listing, partial(result_rows, ranking, listed, words))


def forecasts_first(ranking: Ranking, disclosures: list[Disclosure], words: Wording) -> Table:
    """The results table with its last column, the forecast, where a phone shows it at once."""
    columns, rows = results_table(ranking, disclosures, words)
    turned = [(stock, [cells[-1], *cells[:-1]]) for stock, cells in rows]
    return Table([columns[-1], *columns[:-1]], turned)


def _offer(
    screen: Screen, day: StoredDay, name: str, listing: Listing, rows: Callable[[], pl.DataFrame]
) -> None:
    """A button for all of the list's pages as CSV, which is made only when asked for."""
    if listing.stocks:
        st.download_button(
            screen.say("download", count=len(listing.stocks)),
            lambda: for_excel(rows(), screen.words),
            f"meigara-{name}-{day.market.id}-{day.day}.csv",
            "text/csv",
            on_click="ignore",
            icon=":material/download:",
        )


def _narrowed(screen: Screen, ranking: Ranking) -> list[Stock]:
    """Draw the filters, and apply them. A stock whose figure is unknown meets no limit on it."""
    words, stocks = screen.words, ranking.stocks
    sectors = {each.sector: words.label("sector", each.sector) for each in stocks if each.sector}
    sectors = {"": words("browse.all_sectors")} | dict(sorted(sectors.items(), key=lambda x: x[1]))
    sector, text = screen.chosen("sector", list(sectors)), screen.address.get("name", "")
    limits = {name: screen.number(name) for name in _LIMITS}
    is_narrowed = bool(sector or text) or any(limit is not None for limit in limits.values())
    with st.expander(screen.say("filter.title"), expanded=is_narrowed, icon=":material/tune:"):
        with st.container(horizontal=True):
            screen.widget(st.text_input, "name", text, label=screen.say("filter.name"))
            screen.widget(
                st.selectbox,
                "sector",
                sector,
                label=words("column.sector"),
                options=list(sectors),
                format_func=sectors.get,
            )
        with st.container(horizontal=True):
            for name, limit in limits.items():
                label = screen.say(f"filter.{name}", currency=words.currency)
                options = {"label": label, "min_value": 0.0, "step": 1.0, "format": "%g"}
                screen.widget(partial(st.number_input, value=None), name, limit, **options)

    if sector:
        stocks = [stock for stock in stocks if stock.sector == sector]
    if text:
        key = normalise_name(text) or text
        stocks = [stock for stock in stocks if _is_named(stock, key)]
    for name, limit in limits.items():
        if limit is not None:
            stocks = [stock for stock in stocks if _meets(stock, _LIMITS[name], limit)]
    return stocks


def _listing(
    screen: Screen,
    stocks: list[Stock],
    views: Mapping[str, Callable[[Stock], bool]],
    figures: Mapping[str, Callable[[Stock], float | None]],
) -> Listing:
    """Apply the address's `view` and `sort` (`-` for largest first). Unknown figures go last."""
    viewed = {"": stocks} | {name: list(filter(keeps, stocks)) for name, keeps in views.items()}
    view, sort = screen.chosen("view", list(viewed)), screen.address.get("sort", "")
    sort = sort or _FIRST_SORTS.get(view, "")
    figure, sign = figures.get(sort.removeprefix("-")), -1 if sort.startswith("-") else 1

    def order(stock: Stock) -> tuple[bool, bool, float]:
        value = figure(stock) if figure else None
        return not stock.is_watched, value is None, sign * (value or 0)

    ordered = sorted(viewed[view], key=order)
    sizes = {name: len(found) for name, found in viewed.items() if found or name in ("", view)}
    return Listing(ordered, screen.page_of(ordered), sizes, list(figures), sort)


def _is_in(tier: int, stock: Stock) -> bool:
    return stock.tier == tier


def _is_named(stock: Stock, key: str) -> bool:
    return any(key in normalise_name(x) for x in (stock.code, stock.name, stock.name_en) if x)


def _meets(stock: Stock, limit: _Limit, typed: float) -> bool:
    value = _FIGURES[limit.figure](stock)
    return value is not None and limit.holds(value, typed * limit.unit)


def _reported(news: Mapping[str, Disclosure], column: str, stock: Stock) -> float | None:
    disclosure = news[stock.code]
    if column == "progress":
        return disclosure.progress.done if disclosure.progress else None
    if column == "revision":
        return disclosure.revision or None
    return disclosure.growth[column].change if column in disclosure.growth else None
