"""Read model: one stock's past, as it was known on a day."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from meigara.evaluation import evaluations
from meigara.filings.as_of import FilingsAsOf
from meigara.filings.company import CompanyFilings, company_filings
from meigara.pages.company.cards import Card
from meigara.pages.company.prices import read_closes
from meigara.pages.disclosures import ITEMS
from meigara.pages.ranking import Stock
from meigara.pages.stored_day import StoredDay
from meigara.rotation.tables import TIERS
from meigara.screening.checks.reading import sound_statements
from meigara.screening.statements import corrected, single_quarters
from meigara.screening.tables import QUANT_SCORES
from meigara.signals.definition import Chart
from meigara.signals.steps import shown_charts
from meigara.storage import reused_codes
from meigara.storage.access import MarketContext

FLOWS = (*ITEMS, "operating_cash_flow")
BALANCES = ("total_assets", "equity")
_QUARTERS = 12


@dataclass(frozen=True)
class Past:
    """What the functions below read, with the charts of the signals that are shown."""

    closes: pl.DataFrame
    scores: pl.DataFrame
    signals: list[Chart]
    quarters: pl.DataFrame
    cards: list[Card]
    filings: CompanyFilings


def read_past(
    context: MarketContext,
    day: StoredDay,
    stock: Stock,
    years: int = 1,
    sound: pl.DataFrame | None = None,
) -> Past:
    """Prices and scores of the last `years`, three years of quarters, and every evaluation.

    A caller that already has the company's `sound_statements` may pass them.
    """
    code, first = stock.code, day.day - timedelta(days=365 * years)
    return Past(
        closes=read_closes(day.as_of, [code], first),
        scores=read_scores(day, code, first),
        signals=shown_charts(context, code, day.day, day.settings.report.language),
        quarters=read_quarters(sound_statements(day.as_of, [code]) if sound is None else sound),
        cards=read_cards(day, stock),
        filings=company_filings(FilingsAsOf(day.store, day.market.id, day.day), code),
    )


def read_quarters(statements: pl.DataFrame) -> pl.DataFrame:
    """The latest single quarters as corrected, with the balance sheet at the end of each."""
    balances = (
        corrected(statements)
        .group_by("period_end")
        .agg(pl.min("first_disclosed_on"), pl.col(BALANCES).last(ignore_nulls=True))
    )
    flows = single_quarters(statements).select("period_end", *FLOWS)
    return flows.join(balances, "period_end").sort("period_end").tail(_QUARTERS)


def read_scores(day: StoredDay, code: str, first: date) -> pl.DataFrame:
    """Each day's `quant_score`, and `total` with its parts and `rank` on the day's track."""
    began = reused_codes.beginnings(day.store, day.market.id, day.day)
    first = max(first, began.get(code, first))
    daily, span = day.store.daily, (day.market.id, first, day.day)
    quant = daily.read(QUANT_SCORES, *span, columns=("date", "quant_score"), codes=[code])
    totals = daily.read(TIERS, *span, part=day.run.track, codes=[code])
    return quant.join(totals, "date", how="left", maintain_order="left")


def read_cards(day: StoredDay, stock: Stock) -> list[Card]:
    """Every evaluation up to the day, the newest first, expired ones included."""
    past = evaluations.of_stock(day.store, day.market.id, day.run.track, stock.code, day.day)
    known = [each for each in past if each.entered_on and each.entered_on <= day.day]
    return [
        Card.of(day, stock, each, before)
        for each, before in zip(known, [*known[1:], None], strict=False)
    ]
