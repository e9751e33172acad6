"""The portfolio of one market or both, with what other features know of its stocks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date
from functools import partial
from typing import Any

import polars as pl

from meigara.filings.news import FilingNews
from meigara.filings.page import credit
from meigara.pages.attention.ranking import Concern, by_stock, ranked
from meigara.pages.attention.reading import read_followed
from meigara.pages.attention.wording import sentence
from meigara.portfolio import holdings
from meigara.portfolio.overview import Overview, read_overview, read_rate
from meigara.portfolio.page import (
    groups,
    market_blocks,
    position_data,
    together,
    weights_of,
)
from meigara.portfolio.positions import read_quotes, stakes
from meigara.portfolio.valuing import Position, Quotes
from meigara.portfolio.wording import words_of
from meigara.render.page import Block, Line, Link, Page, Section, Text
from meigara.rotation.relations import links
from meigara.settings.markets import MarketId
from meigara.settings.report import Language
from meigara.storage.access import MarketContext
from meigara.storage.as_of import AsOf


@dataclass(frozen=True)
class Portfolio:
    """The markets that have ever had holdings. `attention` is by market, the most money first."""

    markets: list[Overview]
    rate: tuple[date, float] | None
    attention: dict[MarketId, list[Concern]]

    @property
    def held(self) -> list[Overview]:
        return [each for each in self.markets if each.positions]


def read_portfolio(contexts: Sequence[MarketContext], day: date | None = None) -> Portfolio:
    """Each market as of its last day with prices, up to `day`."""
    found, rate, attention = [], None, dict[MarketId, list[Concern]]()
    for context in contexts:
        if snapshots := holdings.snapshots(context.store, context.market.id):
            priced = context.as_of(day or date.max).latest_priced_day()
            known = context.as_of(priced or day or snapshots[-1].date)
            themes = _themes(context, known.day)
            quotes = read_quotes(known, [each for each in snapshots if each.date <= known.day])
            found.append(read_overview(known, quotes, context.settings.report.language, themes))
            rate = max(filter(None, [rate, read_rate(known)]), default=None)
            attention[context.market.id] = _attention(context, known, quotes, found[-1].positions)
    return Portfolio(found, rate, attention)


def _attention(
    context: MarketContext, known: AsOf, quotes: Quotes, positions: list[Position]
) -> list[Concern]:
    """The day's news of the stocks held, and what still holds from earlier days."""
    settings, held = context.settings, stakes(positions)
    eve, track = known.market.calendar.shift(known.day, -1), settings.evaluator.track
    followed = read_followed(known, eve, held, positions, quotes, track, settings.report.language)
    return ranked(each for each in followed.values() if each.code in held)


def _themes(context: MarketContext, day: date) -> dict[str, set[str]]:
    graph, names, members = links.graph_on(context, day), dict[str | None, str](), defaultdict(set)
    for each in graph.relations:
        if each.kind == "theme" and graph.counts(each):
            members[names.setdefault(each.target, each.name)].add(each.code)
    return members


def portfolio_page(portfolio: Portfolio, language: Language, form: str = "json") -> Page:
    """For the owner's eyes only. As `csv` its data is the positions alone."""
    words, found = words_of("jp", language), portfolio.markets
    data = partial(_frame if form == "csv" else portfolio_data, portfolio, language)

    def title(each: Overview) -> str:
        return words("portfolio.of", market=words(f"market.{each.market}"), day=each.day)

    def blocks(each: Overview) -> list[Block]:
        own, concerns = words_of(each.market, language), portfolio.attention[each.market]
        lines: list[Line] = [
            (
                Text(f"{code} {told[0].stock.name}:", "strong", link=Link.stock(each.market, code)),
                *(sentence(concern, own) for concern in told),
            )
            for code, told in by_stock(concerns).items()
        ]
        filed = (x.source.filing for x in concerns if isinstance(x.source, FilingNews))
        return [*market_blocks(each, own, lines), credit(filed, own)]

    if not found:
        return Page(words("portfolio.title"), words, [words("portfolio.none")], data=data)
    if len(found) == 1:
        own = words_of(found[0].market, language)
        return Page(title(found[0]), own, blocks(found[0]), data=data)
    parts = [Section(each.market, title(each), blocks(each)) for each in found]
    return Page(words("portfolio.title"), words, [_sum(portfolio, language), *parts], data=data)


def _sum(portfolio: Portfolio, language: Language) -> str | None:
    words = words_of("jp", language)
    if len(portfolio.held) < 2:
        return None
    if not portfolio.rate:
        return words("portfolio.apart")
    (day, rate), total = portfolio.rate, together(portfolio.held, portfolio.rate)
    return words("portfolio.together", total=total, rate=rate, day=day)


def portfolio_data(portfolio: Portfolio, language: Language) -> dict[str, Any]:
    """`positions` and `attention` of all markets, and each market's other figures."""
    rate = portfolio.rate if len(portfolio.held) > 1 else None
    total = together(portfolio.held, rate)
    return {
        "positions": _positions(portfolio),
        "attention": _concerns(portfolio, language),
        "markets": [_market(each, language) for each in portfolio.markets],
        "total": rate and {"value": total, "currency": "JPY", "usdjpy": rate[1], "date": rate[0]},
    }


def _concerns(portfolio: Portfolio, language: Language) -> list[dict[str, object]]:
    """Two markets are ranked together in yen where there is a rate, and else stand apart."""
    found = [(market, each) for market, own in portfolio.attention.items() for each in own]
    if rate := portfolio.rate:
        found.sort(key=lambda pair: -pair[1].weight * (rate[1] if pair[0] == "us" else 1))
    return [
        {"code": each.stock.code, "reason": each.reason, "market": market}
        | {"at_stake": each.stock.stake, "gravity": each.gravity, "is_new": each.is_new}
        | {"text": sentence(each, words_of(market, language)).text}
        for market, each in found
    ]


def _positions(portfolio: Portfolio) -> list[dict[str, object]]:
    return [position_data(own) for each in portfolio.markets for own in each.positions]


def _frame(portfolio: Portfolio, _: Language) -> pl.DataFrame:
    rows = _positions(portfolio)
    names = ("code", "account", "quantity", "value", "weight", "day_change", "gain")
    return pl.DataFrame(rows, None if rows else names, infer_schema_length=None)


def _market(found: Overview, language: Language) -> dict[str, object]:
    words = words_of(found.market, language)
    grouped = groups(found, words)
    return {
        **{"market": found.market, "date": found.day, "currency": words.currency},
        **asdict(found.change),
        "returns": [asdict(each) for each in found.spans],
        **{
            f"{key}s": [
                {"name": name, "value": value, "weight": weight}
                for name, value, weight in weights_of(grouped[key])
            ]
            for key in ("sector", "theme")
        },
        "dividends": [each._asdict() for each in found.income],
        "valuation": [each._asdict() for each in found.comparisons],
        "week_ahead": [asdict(each) for each in found.coming],
    }
