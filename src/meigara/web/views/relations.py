"""A company's competitors and themes, a theme's companies, or else all that have any."""

from meigara.pages.ranking import Stock
from meigara.pages.ranking_page import stock_name
from meigara.render.page import Cell, Column, Link, Page, Table, Text
from meigara.rotation.relations.page import Network, relations_page, theme_page
from meigara.storage import lookup
from meigara.web.finding import listed_code
from meigara.web.view import Button, Field, Form, Paging, View, with_blocks
from meigara.web.visit import Visit


def show(visit: Visit) -> View:
    """`code` may also be a theme's name, as in `meigara relations show`."""
    address, words, day = visit.address, visit.words, visit.day
    network = Network(visit.market, day.graph, day.names, day.totals)
    text, paging = address.get("code", ""), None
    theme = text if text and not lookup.matches(visit.directories, text) else ""
    if (theme := theme if text else address.get("theme", "")) and network.themes(theme):
        page = theme_page(network, theme, words)
    elif not text:
        page, paging = _overview(visit, network)
    elif isinstance(code := listed_code(visit), View):
        return code
    else:
        own = Text(words("dashboard.own_page"), link=Link.stock(visit.market, code))
        page = with_blocks(relations_page(network, code, words), after=[own])
    box = Field("code", words("dashboard.relations.find"))
    return View(
        page,
        heading=words("dashboard.page.relations"),
        form=Form([box], [Button(words("dashboard.show"), "relations")]),
        paging=paging,
    )


def _overview(visit: Visit, network: Network) -> tuple[Page, Paging]:
    words, ranking, relations = visit.words, visit.ranking(), network.graph.relations
    codes = {each.code for each in relations}
    codes |= {each.target or "" for each in relations if each.kind == "competitor"}
    stocks = [stock for stock in ranking.stocks if stock.code in codes]
    stocks.sort(key=lambda stock: not stock.is_watched)
    paging = Paging.of(visit.address, len(stocks))

    def row(stock: Stock) -> list[Cell]:
        known = network.of(stock.code)
        name = stock_name(ranking, stock, words).text
        return [
            Text(name, link=Link("relations", {"code": stock.code})),
            *(
                Text(words.listed(*(each.name for each in known.in_use(kind))), is_outside=True)
                for kind in ("competitor", "theme")
            ),
        ]

    columns = [
        Column("stock", words("column.stock")),
        *(Column(key, words.label("relations.kind", key)) for key in ("competitor", "theme")),
    ]
    table = Table(columns, list(map(row, stocks[paging.part])), is_list=True)
    title = words("report.title", market=words.label("market", visit.market), day=ranking.day)
    return Page(title, words, [table if stocks else words("dashboard.relations.none")]), paging
