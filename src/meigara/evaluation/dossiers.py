"""Gathering the input packages of the stocks to be evaluated."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

import polars as pl

from meigara.evaluation import evaluations
from meigara.evaluation.dossier import Dossier, Row, compile_dossier
from meigara.market.history import MarketHistory, listed_on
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
    disclosed = pl.col("disclosed_on").is_between(day - _STATEMENT_REACH, day)
    statements: dict[str, list[Row]] = defaultdict(list)
    for row in history.statements.filter(pl.col("code").is_in(list(codes)), disclosed).to_dicts():
        statements[row["code"]].append(row)
    market = context.market
    return [
        compile_dossier(
            market.id, market.currency, day, stocks.get(code, {"code": code}), statements[code]
        )
        for code in codes
    ]


def gather_for_model(
    context: MarketContext, day: date, history: MarketHistory, codes: Sequence[str]
) -> list[Dossier]:
    """The same, with what only a model can use: English names, splits, the last evaluation."""
    english = dict(listed_on(history.listings, [day]).select("code", "name_en").iter_rows())
    splits = history.splits.filter(
        pl.col("date").is_between(day - _STATEMENT_REACH, day), pl.col("split_ratio") != 1
    )
    return [
        replace(
            dossier,
            name_en=english.get(dossier.code),
            splits={
                str(split["date"]): split["split_ratio"]
                for split in splits.filter(code=dossier.code).to_dicts()
            },
            previous_evaluation=_previous(context, day, dossier.code),
        )
        for dossier in gather(context, day, history, codes)
    ]


def _previous(context: MarketContext, day: date, code: str) -> dict[str, Any] | None:
    earlier = evaluations.of_stock(
        context.store, context.market.id, "model", code, day - timedelta(1)
    )
    if not earlier:
        return None
    last = earlier[0]
    return {"date": str(last.date), **last.scores, "summary": last.summary, "risks": last.risks}
