"""Read model: one stock's past, as it was known on a day."""

from datetime import date

import polars as pl

from meigara.evaluation import evaluations
from meigara.pages.company.cards import Card
from meigara.pages.disclosures import ITEMS
from meigara.pages.ranking import Stock
from meigara.pages.stored_day import StoredDay
from meigara.rotation.tables import TIERS
from meigara.screening.statements import corrected, single_quarters
from meigara.screening.tables import QUANT_SCORES

_QUARTERS = 12


def read_quarters(day: StoredDay, code: str) -> pl.DataFrame:
    """The latest single quarters as corrected, with the balance sheet at the end of each."""
    statements = day.as_of.statements([code])
    balances = (
        corrected(statements)
        .group_by("period_end")
        .agg(pl.min("first_disclosed_on"), pl.col("total_assets", "equity").last(ignore_nulls=True))
    )
    flows = single_quarters(statements).select("period_end", *ITEMS, "operating_cash_flow")
    return flows.join(balances, "period_end").sort("period_end").tail(_QUARTERS)


def read_scores(day: StoredDay, code: str, first: date) -> pl.DataFrame:
    """Each day's `quant_score`, and `total` with its parts and `rank` on the day's track."""
    daily, span = day.store.daily, (day.market.id, first, day.day)
    quant = daily.read(QUANT_SCORES, *span, columns=("date", "quant_score"), codes=[code])
    totals = daily.read(TIERS, *span, part=day.run.track, codes=[code])
    return quant.join(totals, "date", how="left", maintain_order="left")


def read_cards(day: StoredDay, stock: Stock) -> list[Card]:
    """Every evaluation up to the day, the newest first, expired ones included."""
    past = evaluations.of_stock(day.store, day.market.id, day.run.track, stock.code, day.day)
    known = [each for each in past if each.entered_on and each.entered_on <= day.day]
    return [
        Card.of(day.store, stock, each, before)
        for each, before in zip(known, [*known[1:], None], strict=False)
    ]
