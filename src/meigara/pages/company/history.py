"""Read model: one stock's past, as it was known on a day."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from meigara.evaluation import evaluations
from meigara.filings.as_of import FilingsAsOf
from meigara.filings.company import CompanyFilings, company_filings
from meigara.filings.documents import Filing
from meigara.learning.tables import PARTS
from meigara.market.history import MarketHistory
from meigara.pages.company import record
from meigara.pages.company.cards import Card
from meigara.pages.ranking import Stock
from meigara.pages.stored_day import StoredDay
from meigara.rotation.tables import TIERS
from meigara.screening.bars import adjusted_bars
from meigara.screening.tables import QUANT_SCORES
from meigara.signals.definition import Chart
from meigara.signals.steps import shown_charts
from meigara.storage import reused_codes

_SHOWN = timedelta(days=5 * 365)


@dataclass(frozen=True)
class Past:
    """What the functions below and in `record` give, with the charts of the signals shown."""

    closes: pl.DataFrame
    scores: pl.DataFrame
    signals: list[Chart]
    record: record.Record
    multiples: pl.DataFrame
    peers: pl.DataFrame
    cards: list[Card]
    filings: CompanyFilings
    filed: list[Filing]


def read_past(day: StoredDay, stock: Stock, statements: pl.DataFrame) -> Past:
    """Five years of prices and scores, the company's record, and every evaluation.

    In the company's `statements` an unsound figure is NaN, as it is for the scores, so that no
    older one stands in for it in a multiple.
    """
    code, first = stock.code, day.day - _SHOWN
    known, prices = day.as_of, day.as_of.closes(first, [code])
    history = MarketHistory(
        market=day.market,
        first=first,
        last=day.day,
        listings=day.listings.filter(code=code),
        prices=prices,
        splits=known.splits().filter(code=code),
        statements=statements,
        confirmed=known.confirmed(),
        unknown_basis=known.unknown_basis(prices),
    )
    filings = FilingsAsOf(day.store, day.market.id, day.day)
    peers = record.peers(day.scores, code, list(day.graph.rivals(code)))
    return Past(
        closes=closes(history),
        scores=_scores(day, code, first),
        signals=shown_charts(day.context, code, day.day, day.settings.report.language),
        record=record.record(statements.fill_nan(None)),
        multiples=record.multiples(history),
        peers=peers.with_columns(name=pl.col("code").replace(day.names)),
        cards=_cards(day, stock),
        filings=company_filings(filings, code),
        filed=filings.filings([code], first),
    )


def closes(history: MarketHistory) -> pl.DataFrame:
    """`code, date, close`, each stock on the share basis of its last close.

    Days with no trade or a suspect close are left out.
    """
    if history.prices.is_empty():
        return history.prices.select("code", "date", "close")
    basis = (pl.col("adj_close") / pl.col("close")).last().over("code")
    bars = adjusted_bars(history).drop_nulls("adj_close")
    return bars.select("code", "date", close=pl.col("adj_close") / basis)


def _scores(day: StoredDay, code: str, first: date) -> pl.DataFrame:
    """Each day's `quant_score`, and `total` with its parts and `rank` on the day's track."""
    began = reused_codes.beginnings(day.store, day.market.id, day.day)
    first = max(first, began.get(code, first))
    daily, span = day.store.daily, (day.market.id, first, day.day)
    quant = daily.read(QUANT_SCORES, *span, columns=("date", "quant_score"), codes=[code])
    columns = ("date", "total", "rank", *(f"{part}_score" for part in PARTS))
    totals = daily.read(TIERS, *span, part=day.run.track, columns=columns, codes=[code])
    return quant.join(totals, "date", how="left", maintain_order="left")


def _cards(day: StoredDay, stock: Stock) -> list[Card]:
    """Every evaluation up to the day, the newest first, expired ones included."""
    past = evaluations.of_stock(day.store, day.market.id, day.run.track, stock.code, day.day)
    known = [each for each in past if each.entered_on and each.entered_on <= day.day]
    return [
        Card.of(day, stock, each, before)
        for each, before in zip(known, [*known[1:], None], strict=False)
    ]
