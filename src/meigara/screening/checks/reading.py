"""Statements as the data check leaves them, for whoever does not compute features."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, timedelta

import polars as pl

from meigara.market.history import MarketHistory
from meigara.market.tables import PRICES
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
        _float_closes(known, history.statements),
    )


def sound_history(known: AsOf, first: date) -> MarketHistory:
    """`AsOf.history`, with null for each unsound figure."""
    history = known.history(first)
    statements = figures.blanked(history.statements, findings_in(known, history))
    return replace(history, statements=statements)


def sound_statements(
    known: AsOf,
    codes: Collection[str] | None = None,
    first: date = date.min,
    blank: float | None = None,
) -> pl.DataFrame:
    """`AsOf.statements`, with `blank` for each unsound figure, as in `figures.blanked`."""
    statements = known.statements(codes)
    a_year_ago = known.day - timedelta(days=400)
    unknown_basis = known.unknown_basis(known.adjustments(a_year_ago, codes))
    first_price_day = known.first_price_day() or date.min
    found = figures.judge(
        statements,
        known.splits(),
        known.confirmed(),
        unknown_basis,
        first_price_day,
        _float_closes(known, statements),
    )
    return figures.blanked(statements, found, blank).filter(pl.col("disclosed_on") >= first)


def _float_closes(known: AsOf, statements: pl.DataFrame) -> pl.DataFrame:
    """The closes around the days of the public floats, read a month at a time."""
    day = pl.col("public_float_on")
    floats = statements.select("code", day).filter(day <= known.day)
    closes = [PRICES.empty()]
    for _, month in floats.group_by(day.dt.month_start().alias("month")):
        days = month["public_float_on"]
        closes.append(replace(known, day=max(days)).prices(min(days), set(month["code"])))
    traded = pl.concat(bars.select("code", "date", "close") for bars in closes)
    return traded.filter(pl.col("close") > 0)
