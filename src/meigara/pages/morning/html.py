"""The report as one HTML file that needs nothing else. Its script only sorts and filters."""

from collections.abc import Callable
from typing import NamedTuple

from markupsafe import Markup, escape

from meigara.learning.scorecard.text import headline_text
from meigara.pages import sentences
from meigara.pages.morning import overview
from meigara.pages.morning.briefing import Briefing
from meigara.pages.ranking import Stock
from meigara.pages.tables import Cell, Table, ranking_table, results_table, selection_table
from meigara.render.escaping import plain
from meigara.render.numbers import MINUS
from meigara.render.templated import render_page
from meigara.render.wording import Wording

_WATCHED_SHOWN = 18
_TONES = {"+": " class=up", "↑": " class=up", MINUS: " class=down", "↓": " class=down"}


class Listing(NamedTuple):
    """A table that the reader can search, sort and filter. `views` names the filters, by tag."""

    columns: list[str]
    rows: Markup
    views: dict[str, str]


def render_html(briefing: Briefing, words: Wording) -> str:
    """The day's report, with a row for every listed stock."""
    return render_page(
        __package__,
        "report.html.j2",
        words,
        script="report.js",
        briefing=briefing,
        overview=overview,
        sentences=sentences,
        sectors=sorted({_sector(each, words) for each in briefing.ranking.stocks}),
        ranking=_ranking(briefing, words),
        results=_results(briefing, words),
        selection=selection_table(briefing, words),
        headline=headline_text(briefing.headline, words),
        watched=_watched(briefing, words),
        sparkline=_sparkline,
    )


def _watched(briefing: Briefing, words: Wording) -> list[Stock]:
    """Every watched stock that has news, then quiet ones while there is room."""
    loud = {each.code: each for each in briefing.watched if sentences.news(each, briefing, words)}
    quiet = [each for each in briefing.watched if each.code not in loud]
    return [*loud.values(), *quiet][: max(len(loud), _WATCHED_SHOWN)]


def _sparkline(closes: list[float]) -> str:
    """SVG points across a box of 100 by 20, from the lowest close to the highest."""
    low, high, step = min(closes), max(closes), 100 / (len(closes) - 1)
    depths = (20 * (high - close) / (high - low) if high > low else 10 for close in closes)
    return " ".join(f"{at * step:.1f},{depth:.1f}" for at, depth in enumerate(depths))


def _ranking(briefing: Briefing, words: Wording) -> Listing:
    ranking = briefing.ranking

    def tags(stock: Stock) -> list[str]:
        if not stock.rank:
            return ["waiting" if stock.passes else "filtered"]
        gained = stock.places_gained
        return [f"tier{stock.tier}", *(["rose" if gained > 0 else "fell"] if gained else [])]

    def remark(stock: Stock) -> str:
        if not stock.rank:
            return sentences.absence(stock, words) if ranking.ranked or not stock.passes else ""
        has_fallen = (stock.places_gained or 0) < 0 < stock.newcomers_above
        return words("stock.newcomers", count=stock.newcomers_above) if has_fallen else ""

    views = {f"tier{tier}": words("ranking.tier", tier=tier) for tier in (1, 2, 3, 4)}
    views |= {tag: words(f"browse.{tag}") for tag in ("rose", "fell", "waiting", "filtered")}
    table = ranking_table(ranking, ranking.stocks, words)
    return _listing(table, views, tags, remark, briefing, words)


def _results(briefing: Briefing, words: Wording) -> Listing:
    def tags(stock: Stock) -> list[str]:
        size = briefing.disclosures[stock.code].revision
        return ["raised" if size > 0 else "cut"] if size else []

    def remark(stock: Stock) -> str:
        return words("ranking.tier", tier=stock.tier) if stock.tier else ""

    table = results_table(briefing.ranking, briefing.disclosures.values(), words)
    views = {tag: words(f"browse.{tag}") for tag in ("raised", "cut")}
    return _listing(table, views, tags, remark, briefing, words)


def _listing(
    table: Table,
    views: dict[str, str],
    tags_of: Callable[[Stock], list[str]],
    remark_on: Callable[[Stock], str],
    briefing: Briefing,
    words: Wording,
) -> Listing:
    """Rows are written here and tersely, since there are thousands. Every text is escaped."""
    at = int(table.columns[0] == "rank")
    rows, used = [], set()
    for stock, cells in table.rows:
        tags = tags_of(stock) + ["watched"] * stock.is_watched
        used.update(tags)
        texts = list(map(_cell, cells))
        texts.insert(at, _stock(stock, remark_on(stock), stock.code in briefing.cards, words))
        rows.append(f'<tr class="{" ".join(tags)}">{"".join(texts)}')
    views = {"watched": words("browse.watched")} | views
    columns = [*table.columns[:at], "stock", *table.columns[at:]]
    return Listing(
        columns, Markup("\n".join(rows)), {tag: views[tag] for tag in views if tag in used}
    )


def _stock(stock: Stock, remark: str, has_card: bool, words: Wording) -> str:
    name = escape(sentences.label(stock, words))
    link = f'<a href="#card-{escape(stock.code)}">{name}</a>' if has_card else name
    sector = escape(_sector(stock, words))
    return f"<th>{link}<small><i>{sector}</i> {escape(remark)}</small>"


def _sector(stock: Stock, words: Wording) -> str:
    return plain(words.label("sector", stock.sector))


def _cell(cell: Cell) -> str:
    text, aside, order = cell
    if not aside and order is None:
        return f"<td>{escape(text)}"
    attributes = _TONES.get(text[0], "") + ("" if order is None else f" data-order={order}")
    small = f"<small{_TONES.get(aside[0], '')}>{escape(aside)}</small>" if aside else ""
    return f"<td{attributes}>{escape(text)}{small}"
