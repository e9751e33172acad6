"""Statements as the data check leaves them, for whoever does not compute features."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, timedelta

import polars as pl

from meigara.market.history import MarketHistory
from meigara.screening.checks import figures
from meigara.storage.as_of import AsOf


def findings_in(known: AsOf, history: MarketHistory) -> pl.DataFrame:
    """The findings on the statements of a history that `known` handed out."""
    first_price_day = known.first_price_day() or date.min
    return figures.judge(
        history.statements,
        history.splits,
        history.confirmed,
        history.unknown_basis,
        first_price_day,
    )


def sound_history(known: AsOf, first: date) -> MarketHistory:
    """`AsOf.history`, with null for each unsound figure."""
    history = known.history(first)
    statements = figures.blanked(history.statements, findings_in(known, history))
    return replace(history, statements=statements)


def sound_statements(
    known: AsOf, codes: Collection[str] | None = None, first: date = date.min
) -> pl.DataFrame:
    """`AsOf.statements`, with null for each unsound figure."""
    statements = known.statements(codes)
    a_year_ago = known.day - timedelta(days=400)
    unknown_basis = known.unknown_basis(known.prices(a_year_ago, codes))
    first_price_day = known.first_price_day() or date.min
    found = figures.judge(
        statements, known.splits(), known.confirmed(), unknown_basis, first_price_day
    )
    return figures.blanked(statements, found).filter(pl.col("disclosed_on") >= first)
