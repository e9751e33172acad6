"""Gathering the input packages of the stocks to be evaluated."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

import polars as pl

from meigara.evaluation import evaluations, occasion, peers
from meigara.evaluation.dossier import Dossier, compile_dossier, known
from meigara.filings.as_of import FilingsAsOf
from meigara.filings.news import filing_news
from meigara.market.history import MarketHistory, listed_on
from meigara.render.wording import Wording
from meigara.rotation import selections
from meigara.rotation.relations.links import graph_on
from meigara.rotation.results.digest import latest_disclosures
from meigara.rotation.results.news import forecast_changes
from meigara.rotation.results.one_offs import core_profits
from meigara.rotation.results.wording import worded
from meigara.screening.checks import doubts
from meigara.screening.rebounds import RATES, rebound
from meigara.screening.statements import corrected
from meigara.screening.tables import QUANT_SCORES
from meigara.storage.access import MarketContext

# Five years are shown, and the oldest needs the year before it for its growth.
_STATEMENT_REACH = timedelta(days=7 * 366)
_RECENT = timedelta(days=183)


def gather(
    context: MarketContext, day: date, history: MarketHistory, codes: Sequence[str]
) -> list[Dossier]:
    """Each stock's identity and figures as known on `day`, in the order of `codes`."""
    scored = context.store.daily.read(QUANT_SCORES, context.market.id, day, codes=codes)
    stocks = {row["code"]: row for row in scored.to_dicts()}
    statements, market = _statements(history, day, codes), context.market
    tables = (statements, forecast_changes(statements), core_profits(corrected(statements)))
    by_code = [table.rows_by_key("code", named=True) for table in tables]
    return [
        compile_dossier(
            market.id,
            market.currency,
            day,
            stocks.get(code, {"code": code}),
            *(rows.get(code, []) for rows in by_code),
        )
        for code in codes
    ]


def gather_for_model(
    context: MarketContext,
    day: date,
    history: MarketHistory,
    codes: Sequence[str],
    *,
    with_last_view: bool = True,
) -> list[Dossier]:
    """The same, with what only a model can use: news, peers, segments and its last view.

    The notes on its filings are added by its review, which may first have to read them.
    """
    english = dict(listed_on(history.listings, [day]).select("code", "name_en").iter_rows())
    splits = history.splits.filter(
        pl.col("date").is_between(day - _STATEMENT_REACH, day), pl.col("split_ratio") != 1
    )
    words = Wording("en", context.market.currency)
    statements = _statements(history, day, codes)
    latest = latest_disclosures(statements, splits)
    news = {each.code: [worded(found, words) for found in each.findings] for each in latest}
    scored = context.store.daily.read(QUANT_SCORES, context.market.id, day)
    doubted = dict(scored.select("code", "doubts").iter_rows())
    found = [
        replace(
            dossier,
            name_en=english.get(dossier.code),
            splits={
                str(split["date"]): split["split_ratio"]
                for split in splits.filter(code=dossier.code).to_dicts()
            },
            previous_evaluation=_previous(context, day, dossier.code) if with_last_view else None,
            latest_news=news.get(dossier.code, []),
            data_doubts=doubts.of_statements(doubted.get(dossier.code), words)
            + _rebounds(dossier, words),
        )
        for dossier in gather(context, day, history, codes)
    ]
    market, filings = (
        scored.select(peers.COLUMNS),
        FilingsAsOf(context.store, context.market.id, day),
    )
    graph = graph_on(context, day - timedelta(1))
    return [
        peers.with_peers(_with_segments(each, filings), market, list(graph.rivals(each.code)))
        for each in _with_occasions(context, filings, statements, found)
    ]


def _rebounds(dossier: Dossier, words: Wording) -> list[str]:
    trailing = dossier.figures.get("trailing", {})
    return [
        words(f"figure.not_growth.{why}", name=f"trailing.{name}")
        for name in RATES
        if (why := rebound(name, trailing))
    ]


def _with_occasions(
    context: MarketContext, filings: FilingsAsOf, statements: pl.DataFrame, found: list[Dossier]
) -> Iterator[Dossier]:
    chosen = selections.of_day(context.store, context.market.id, "model", filings.day)
    reasons = {row["code"]: (row["reason"], row["detail"]) for row in chosen.to_dicts()}
    tables = (statements, forecast_changes(statements))
    disclosed, changes = (table.rows_by_key("code", named=True) for table in tables)
    words = Wording("en", context.market.currency)
    for dossier in found:
        code, last = dossier.code, dossier.previous_evaluation
        since = date.fromisoformat(last["date"]) if last else filings.day - _RECENT
        filed = filing_news(filings, [code], since)
        why = occasion.why_chosen(*reasons.get(code, (None, None)), is_first=not last)
        events = occasion.news_since(
            since, disclosed.get(code, []), changes.get(code, []), filed, words
        )
        yield replace(dossier, why_chosen=why, recent_events=events)


def _with_segments(dossier: Dossier, filings: FilingsAsOf) -> Dossier:
    if not (filing := filings.segments(dossier.code)):
        return dossier
    segments = {
        each.name: known(
            {"sales": each.sales, "sales_share": each.share}
            | {"sales_growth": each.growth, "segment_profit": each.profit}
        )
        for each in filing.segments
    }
    return replace(dossier, segments=segments, segments_year_end=filing.period_end)


def _statements(history: MarketHistory, day: date, codes: Sequence[str]) -> pl.DataFrame:
    disclosed = pl.col("disclosed_on").is_between(day - _STATEMENT_REACH, day)
    return history.statements.filter(pl.col("code").is_in(list(codes)), disclosed)


def _previous(context: MarketContext, day: date, code: str) -> dict[str, Any] | None:
    earlier = evaluations.of_stock(
        context.store, context.market.id, "model", code, day - timedelta(1)
    )
    if not earlier:
        return None
    last = earlier[0]
    scores = {**last.scores, "business_score": last.business_score}
    return {"date": str(last.date), **scores, "summary": last.summary, "risks": last.risks}
