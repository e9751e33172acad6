"""Read model: all that `portfolio` shows of one market's day."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

import polars as pl

from meigara.market.tables import USDJPY
from meigara.portfolio import holdings, valuing
from meigara.portfolio.positions import (
    DayChange,
    read_day_change,
    read_positions,
    stakes,
)
from meigara.portfolio.valuing import Bases, Position, Quotes
from meigara.portfolio.week_ahead import Coming, read_week_ahead
from meigara.screening.tables import QUANT_SCORES
from meigara.settings.markets import MarketId
from meigara.settings.report import Language
from meigara.storage.as_of import AsOf

MULTIPLES = {
    "per": "earnings_yield",
    "forecast_per": "forecast_earnings_yield",
    "pbr": "book_to_price",
}
SCORES = tuple(f"{p}_score" for p in ("value", "quality", "growth", "momentum", "stability"))
_YIELDS = ("dividend_yield", "forecast_dividend_yield")
_READ = ("code", "date", "close", "market_cap", *_YIELDS, *MULTIPLES.values(), *SCORES)
_SPANS = {"week": 5, "month": 20, "quarter": 60, "year": 250}  # trading days
_OLDEST_RATE = timedelta(days=7)

Row = Mapping[str, Any]


class Income(NamedTuple):
    """An account's dividends for a year, before tax.

    `trailing` is the part of `amount` that rests on past dividends, for want of a forecast.
    `value` is of the stocks whose dividend is known, and `unknown` counts the others.
    """

    account: str
    amount: float | None
    trailing: float
    value: float
    unknown: int


class Comparison(NamedTuple):
    """A figure of the stocks held and of the market, and the share of the money that it covers."""

    name: str
    own: float | None
    market: float | None
    coverage: float


@dataclass(frozen=True)
class Span:
    """Returns without dividends, from the close of `since`."""

    name: str
    since: date
    own: float
    index: float | None


@dataclass(frozen=True)
class Overview:
    """`history` has `date, own, index`, both from 1. `begins_on` is of holdings after the day."""

    market: MarketId
    day: date
    positions: list[Position]
    change: DayChange
    themes: dict[str, list[str]]
    scored_on: date | None
    income: list[Income]
    comparisons: list[Comparison]
    history: list[tuple[date, float, float | None]]
    coming: list[Coming]
    begins_on: date | None

    @property
    def spans(self) -> list[Span]:
        """Only spans that the holdings cover in full."""
        days = len(self.history) - 1
        spans = {name: count for name, count in _SPANS.items() if count < days} | {"all": days}
        found = []
        for name, count in spans.items() if days > 0 else ():
            (since, own, index), (_, own_now, index_now) = (
                self.history[-1 - count],
                self.history[-1],
            )
            beside = index_now / index - 1 if index and index_now else None
            found.append(Span(name, since, own_now / own - 1, beside))
        return found


def read_overview(
    known: AsOf, quotes: Quotes, language: Language, themes: Mapping[str, Collection[str]]
) -> Overview:
    """Ratios are those of the latest night up to the day.

    `quotes` are of every snapshot up to the day, and `themes` has each theme's codes.
    """
    store, market = known.store, known.market.id
    positions = read_positions(known, language, quotes)
    held = stakes(positions)
    scored_on = store.daily.latest_day(QUANT_SCORES, market, known.day)
    scores = store.daily.read(QUANT_SCORES, market, scored_on or known.day, columns=_READ)
    rows = {row["code"]: row for row in scores.filter(pl.col("code").is_in(list(held))).to_dicts()}
    stocks = [each for each in positions if each.is_analysed and not each.is_delisted]
    later = (each.date for each in holdings.snapshots(store, market) if each.date > known.day)
    return Overview(
        market=market,
        day=known.day,
        positions=positions,
        change=read_day_change(known, positions),
        themes={t: own for t, codes in themes.items() if (own := [c for c in held if c in codes])},
        scored_on=scored_on,
        income=_income(stocks, rows, quotes.basis, known.day) if rows else [],
        comparisons=_comparisons(stocks, rows, scores) if rows else [],
        history=_history(known, quotes),
        coming=read_week_ahead(known, held, quotes, language),
        begins_on=min(later, default=None),
    )


def read_rate(known: AsOf) -> tuple[date, float] | None:
    """The latest yen to the dollar with its day, if that is within a week."""
    rates = known.indexes([USDJPY], known.day - _OLDEST_RATE).filter(pl.col("close") > 0)
    return (rates["date"][-1], rates["close"][-1]) if rates.height else None


def _income(
    stocks: Iterable[Position], rows: Mapping[str, Row], basis: Bases, day: date
) -> list[Income]:
    """Quantity times the forecast dividend, else the last year's. A short position pays it."""
    accounts: dict[str, list[tuple[float | None, bool, float]]] = defaultdict(list)
    for each in stocks:
        row, amount = rows.get(each.code, {}), None
        is_trailing = row.get("forecast_dividend_yield") is None
        rate = row.get("dividend_yield" if is_trailing else "forecast_dividend_yield")
        if rate is not None and row.get("close"):
            split = basis.on(each.code, day)[0] / basis.on(each.code, row["date"])[0]
            amount = (each.quantity or 0) * rate * row["close"] / split
        accounts[each.account.label].append((amount, is_trailing, abs(each.value or 0)))
    found = []
    for account, own in accounts.items():
        known = [(amount, *rest) for amount, *rest in own if amount is not None]
        total = sum(amount for amount, _, _ in known) if known else None
        trailing = sum(amount for amount, is_trailing, _ in known if is_trailing)
        value = sum(value for _, _, value in known)
        found.append(Income(account, total, trailing, value, len(own) - len(known)))
    return found


def _comparisons(
    stocks: Sequence[Position], rows: Mapping[str, Row], scores: pl.DataFrame
) -> list[Comparison]:
    """The stocks held long, by value, beside all stocks by market cap.

    A multiple is the whole value over the whole earnings or equity, losses included: the inverse
    of the weighted yield. A score is the weighted mean.
    """
    long = [(rows.get(s.code, {}), s.value) for s in stocks if s.value and s.value > 0]
    whole, found = sum(value for _, value in long), []
    for name in (*MULTIPLES, *SCORES):
        column = MULTIPLES.get(name, name)
        pairs = [(row[column], value) for row, value in long if row.get(column) is not None]
        if pairs:
            own = pl.DataFrame(pairs, orient="row")
            means = [_weighted_mean(own), _weighted_mean(scores[column, "market_cap"])]
            if name in MULTIPLES:
                means = [1 / mean if mean and mean > 0 else None for mean in means]
            covered = sum(value for _, value in pairs) / whole
            found.append(Comparison(name, means[0], means[1], covered))
    return found


def _weighted_mean(pairs: pl.DataFrame) -> float | None:
    figures, weights = pairs.drop_nulls().get_columns()
    whole = float(weights.sum())
    return float((figures * weights).sum()) / whole if whole else None


def _history(known: AsOf, quotes: Quotes) -> list[tuple[date, float, float | None]]:
    snapshots = holdings.snapshots(known.store, known.market.id, known.day)
    begun = [each.date for each in snapshots if any(held.kind == "stock" for held in each.held)]
    if not begun:
        return []
    calendar = known.market.calendar
    first = calendar.shift(max(begun[0], known.first_price_day() or known.day), 0)
    days = calendar.days(first, known.day)
    growth = valuing.growth(snapshots, quotes, days)
    levels = dict(known.indexes([known.market.index], first).select("date", "close").iter_rows())
    base = next(filter(None, map(levels.get, days)), None)
    return [
        (day, own, levels[day] / base if base and levels.get(day) else None)
        for day, own in zip(days, growth, strict=True)
    ]
