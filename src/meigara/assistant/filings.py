"""The reading tools about what companies themselves have filed."""

from dataclasses import asdict

from pydantic import Field

from meigara import clock
from meigara.assistant.tools import (
    OUTSIDE,
    Day,
    InMarket,
    Json,
    OfStock,
    Paged,
    Scope,
    outside,
    tool,
)
from meigara.filings import page
from meigara.filings.as_of import FilingsAsOf
from meigara.filings.company import company_filings
from meigara.filings.documents import Filing, Passage, Section
from meigara.filings.search import search
from meigara.filings.terms import MAX_QUERY
from meigara.render.data import as_outline
from meigara.storage.access import MarketContext

_PASSAGES_A_FILING = 2


class _Filings(OfStock, Paged):
    date: Day | None = None
    section: Section | None = Field(default=None, description="Gives its passages whole.")
    limit: int = Field(default=10, ge=1, le=50)


class _Search(InMarket):
    words: str = Field(min_length=1, max_length=MAX_QUERY, description="All in one passage.")
    date: Day | None = None
    section: Section | None = None
    limit: int = Field(default=10, ge=1, le=25, description="Companies of each market.")


def filings(scope: Scope, asked: _Filings) -> Json:
    """What one company's filings say: its business, segments, stated risks and what changed."""
    context, found = scope.find(asked.market, asked.stock)
    reader, code = _reader(context, asked.date), found.company.code
    about = {"market": context.market.id, "code": code}
    if not asked.section:
        shown = page.company_page(company_filings(reader, code), code, context.words)
        return about | as_outline(shown, OUTSIDE)
    company = company_filings(reader, code, [asked.section], ())
    filed = {each.filing_id: each for each in company.filings}
    passages = asked.page("passages", company.passages, lambda x: _quoted(x, filed[x.filing_id]))
    return about | passages | _credit(company.filings, context)


def search_filings(scope: Scope, asked: _Search) -> Json:
    """The companies whose filings mention some Japanese or English words, with the passages."""
    result: Json = {"hits": [], "has_more": False}
    for market in [asked.market] if asked.market else scope.markets:
        context = scope.context(market)
        found = search(_reader(context, asked.date), asked.words, asked.section, asked.limit)
        newest = {hit.filing.code: hit for hit in reversed(found.hits)}
        result["hits"] += [
            {"market": market, "code": code, "matches": len(newest[code].passages)}
            | {
                "passages": [
                    _quoted(x, newest[code].filing)
                    for x in newest[code].passages[:_PASSAGES_A_FILING]
                ]
            }
            for code in dict.fromkeys(hit.filing.code for hit in found.hits)
        ]
        result["has_more"] |= found.has_more
        result |= _credit([hit.filing for hit in found.hits], context)
    return result


def _reader(context: MarketContext, day: Day | None) -> FilingsAsOf:
    day = day or context.market.calendar.local_date(clock.now())
    return FilingsAsOf(context.store, context.market.id, day)


def _quoted(passage: Passage, filing: Filing) -> Json:
    source = {"date": filing.date, "kind": filing.kind, "url": filing.url}
    return asdict(passage) | source | {"text": outside(passage.text)}


def _credit(shown: list[Filing], context: MarketContext) -> Json:
    credit = page.credit(shown, context.words)
    return {"credit": credit.text} if credit else {}


TOOLS = (tool("read", _Filings, filings), tool("read", _Search, search_filings))
