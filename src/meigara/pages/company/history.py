"""Read model: one stock's past, as it was known on a day."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from math import nan

import polars as pl

from meigara.evaluation import evaluations
from meigara.filings.as_of import FilingsAsOf
from meigara.filings.company import CompanyFilings, company_filings
from meigara.filings.documents import Filing
from meigara.market.history import MarketHistory
from meigara.market.tables import STATEMENTS
from meigara.pages.company import record
from meigara.pages.company.cards import Card
from meigara.pages.company.prices import closes
from meigara.pages.ranking import Stock
from meigara.pages.stored_day import StoredDay
from meigara.portfolio import holdings
from meigara.portfolio.positions import read_positions
from meigara.portfolio.theses import theses, tripwires
from meigara.portfolio.theses.theses import Thesis
from meigara.portfolio.theses.tripwires import Tripwire
from meigara.portfolio.valuing import Position
from meigara.rotation.tables import TIERS
from meigara.screening.checks.reading import sound_statements
from meigara.screening.statements import ACTUALS
from meigara.screening.tables import QUANT_SCORES
from meigara.signals.definition import Chart
from meigara.signals.steps import shown_charts
from meigara.storage import reused_codes
from meigara.storage.access import MarketContext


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


@dataclass(frozen=True)
class Mine:
    """The user's own part in a stock. It is for their eyes only."""

    day: date
    positions: list[Position]
    theses: list[Thesis]
    tripwires: list[Tripwire]


def read_past(
    context: MarketContext,
    day: StoredDay,
    stock: Stock,
    years: int = 5,
    sound: pl.DataFrame | None = None,
) -> Past:
    """Prices and scores of the last `years`, the company's record, and every evaluation.

    A caller that already has the company's `sound_statements` may pass them.
    """
    code, first = stock.code, day.day - timedelta(days=365 * years)
    statements = sound_statements(day.as_of, [code]) if sound is None else sound
    history = day.as_of.history(first, [code])
    filings = FilingsAsOf(day.store, day.market.id, day.day)
    peers = record.peers(day.scores, code, list(day.graph.rivals(code)))
    return Past(
        closes=closes(history),
        scores=read_scores(day, code, first),
        signals=shown_charts(context, code, day.day, day.settings.report.language),
        record=record.record(statements),
        multiples=record.multiples(_as_scored(history, statements)),
        peers=peers.with_columns(name=pl.col("code").replace(day.names)),
        cards=read_cards(day, stock),
        filings=company_filings(filings, code),
        filed=filings.filings([code], first),
    )


def read_mine(day: StoredDay, code: str) -> Mine:
    """The positions in a stock on the day, its theses, and the tripwires that watch over it."""
    store, market = day.store, day.market.id
    is_held = code in holdings.codes(store, market, day.day)
    positions = read_positions(day.as_of, day.settings.report.language) if is_held else []
    return Mine(
        day.day,
        [each for each in positions if each.code == code],
        theses.read(day.context, day.day, code),
        tripwires.of_stock(store, market, day.run.track, day.day, code),
    )


def _as_scored(history: MarketHistory, sound: pl.DataFrame) -> MarketHistory:
    """An unsound figure becomes NaN, as for the scores, so that no older one stands in for it."""
    key = list(STATEMENTS.key)
    rows = history.statements.join(sound, key, nulls_equal=True, maintain_order="left")
    blanked = (
        pl.when(pl.col(name).is_not_null()).then(pl.col(f"{name}_right").fill_null(nan)).alias(name)
        for name in ACTUALS
    )
    return replace(history, statements=rows.with_columns(blanked).select(sound.columns))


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
