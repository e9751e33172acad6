"""Gathering the input packages of the stocks to be evaluated."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

import polars as pl

from meigara.evaluation import evaluations
from meigara.evaluation.dossier import Dossier, compile_dossier
from meigara.market.history import MarketHistory, listed_on
from meigara.render.wording import Wording
from meigara.rotation.results.digest import latest_disclosures
from meigara.rotation.results.news import forecast_changes
from meigara.rotation.results.one_offs import core_profits
from meigara.rotation.results.wording import worded
from meigara.screening.checks import doubts
from meigara.screening.statements import corrected
from meigara.screening.tables import QUANT_SCORES
from meigara.storage.access import MarketContext

# Five years are shown, and the oldest needs the year before it for its growth.
_STATEMENT_REACH = timedelta(days=7 * 366)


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
    context: MarketContext, day: date, history: MarketHistory, codes: Sequence[str]
) -> list[Dossier]:
    """The same, with what only a model can use: English names, splits, news, its last view."""
    english = dict(listed_on(history.listings, [day]).select("code", "name_en").iter_rows())
    splits = history.splits.filter(
        pl.col("date").is_between(day - _STATEMENT_REACH, day), pl.col("split_ratio") != 1
    )
    words = Wording("en", context.market.currency)
    latest = latest_disclosures(_statements(history, day, codes), splits)
    news = {each.code: [worded(found, words) for found in each.findings] for each in latest}
    scored = context.store.daily.read(QUANT_SCORES, context.market.id, day, codes=codes)
    doubted = dict(scored.select("code", "doubts").iter_rows())
    return [
        replace(
            dossier,
            name_en=english.get(dossier.code),
            splits={
                str(split["date"]): split["split_ratio"]
                for split in splits.filter(code=dossier.code).to_dicts()
            },
            previous_evaluation=_previous(context, day, dossier.code),
            latest_news=news.get(dossier.code, []),
            data_doubts=doubts.of_statements(doubted.get(dossier.code), words),
        )
        for dossier in gather(context, day, history, codes)
    ]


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
    return {"date": str(last.date), **last.scores, "summary": last.summary, "risks": last.risks}
