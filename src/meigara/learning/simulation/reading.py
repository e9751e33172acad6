"""Reading a panel of prices from the store."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

import polars as pl

from meigara.learning.simulation.panel import Panel, panel_of, side_by_side
from meigara.market.history import MarketHistory
from meigara.screening.checks.reading import sound_statements
from meigara.screening.suspects import LONGEST_HALT, NEW_LEVEL_DAYS
from meigara.storage import reused_codes
from meigara.storage.access import MarketContext
from meigara.storage.as_of import AsOf

# Earlier bars say which closes are believed, and whether the source gives ex-dates.
_WARM_UP_DAYS = LONGEST_HALT + NEW_LEVEL_DAYS + 5
_BARS_AT_A_TIME = 1_600_000


def read_panel(context: MarketContext, days: Sequence[date], codes: Sequence[str]) -> Panel:
    """The companies that had `codes` on `days`, which are every trading day of a span."""
    first = context.market.calendar.shift(days[0], -_WARM_UP_DAYS)
    return side_by_side(
        [
            panel_of(_history(known, first, some), days, _companies(known, some))
            for known, some in _reads(context, days, sorted(codes))
        ]
    )


def has_delistings(context: MarketContext, first: date, last: date) -> bool:
    """Whether any company left the market in a span. If none did, the data holds only survivors."""
    return bool((context.as_of(last).listings()["delisted_on"] > first).any())


def _reads(
    context: MarketContext, days: Sequence[date], codes: list[str]
) -> Iterator[tuple[AsOf, list[str]]]:
    """A read has one company for a code, so each former company needs one of its own."""
    for code, since, known_on in reused_codes.changes(context.store, context.market.id):
        if code in codes and days[0] < since and known_on <= days[-1]:
            yield context.as_of(since - timedelta(days=1)), [code]
    size = _BARS_AT_A_TIME // (len(days) + _WARM_UP_DAYS)
    for start in range(0, len(codes), size):
        yield context.as_of(days[-1]), codes[start : start + size]


def _history(known: AsOf, first: date, codes: list[str]) -> MarketHistory:
    prices, statements = known.prices(first, codes), known.statements(codes)
    if statements["dividend_per_share"].count() or statements["dividend_total"].count():
        statements = sound_statements(known, codes)
    return MarketHistory(
        market=known.market,
        first=first,
        last=known.day,
        listings=known.listings(),
        prices=prices,
        splits=known.splits(),
        statements=statements,
        confirmed=known.confirmed(),
        unknown_basis=known.unknown_basis(prices),
    )


def _companies(known: AsOf, codes: list[str]) -> pl.DataFrame:
    began = reused_codes.beginnings(known.store, known.market.id, known.day)
    names = known.listings().sort("valid_from").unique("code", keep="last")
    return pl.DataFrame({"code": codes, "since": [began.get(c, date.min) for c in codes]}).join(
        names.select("code", "name", "name_en"), "code", how="left", maintain_order="left"
    )
