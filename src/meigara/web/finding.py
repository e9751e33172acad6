"""The company that the address's `code` means, or else a page that says whom it may mean."""

from meigara.market.names import Company
from meigara.render.page import Block, Column, Link, Notice, Page, Table, Text
from meigara.storage import lookup
from meigara.storage.lookup import FoundStock
from meigara.web.view import Paging, View
from meigara.web.visit import Visit

_LONGEST_SEARCH = 200


def listed_code(visit: Visit) -> str | View:
    """The code of a stock that is listed on the day, or else what to show instead."""
    text, listed = visit.address.get("code", "")[:_LONGEST_SEARCH], visit.ranking().by_code
    if text in listed:
        return text
    found = lookup.matches(visit.directories, text)
    if own := next((each.company for each in found if each.market == visit.market), None):
        return own.code if own.code in listed else _not_listed(visit, own)
    return _offers(
        visit, text, found or visit.remembered(("like", text), lambda: _like(visit, text))
    )


def _like(visit: Visit, text: str) -> list[FoundStock]:
    """Every company whose name holds the text or is like it, this market's first."""
    return [
        FoundStock(each.market, company)
        for each in sorted(visit.directories, key=lambda each: each.market != visit.market)
        for company in each.nearest(text, len(each.companies) or 1)
    ]


def _not_listed(visit: Visit, company: Company) -> View:
    words, day = visit.words, visit.day
    delisted_on = day.listings.filter(code=company.code)["delisted_on"].last()
    said = words(
        f"dashboard.find.{'delisted' if delisted_on else 'unlisted'}", day=delisted_on or day.day
    )
    return View(Page(str(company), words, [Notice(said, is_warning=False)]), error=said)


def _offers(visit: Visit, text: str, found: list[FoundStock]) -> View:
    words, paging = visit.words, Paging.of(visit.address, len(found))

    def row(each: FoundStock) -> list[Text | str]:
        code, name = each.company.code, each.company.name
        stock = visit.ranking().by_code.get(code) if each.market == visit.market else None
        link = Link(visit.address.route.name, {"market": each.market, "code": code})
        return [
            Text(f"{code} {stock.name_in(words.language) if stock else name}", link=link),
            words.label("sector", stock.sector if stock else None),
            words.label("market", each.market),
        ]

    columns = [
        Column("stock", words("column.stock")),
        Column("sector", words("column.sector")),
        Column("market", words("dashboard.market")),
    ]
    kind = "which" if found else "none" if text else "empty"
    said = words(f"dashboard.find.{kind}", text=text, count=len(found))
    blocks: list[Block] = [
        Text(said, is_outside=True),
        Table(columns, list(map(row, found[paging.part]))),
    ]
    return View(Page(words("dashboard.find.title"), words, blocks), paging=paging)
