"""Read model: a market's positions on a day, and their day beside the index."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import polars as pl

from meigara.market.history import MarketHistory
from meigara.market.tables import PRICES
from meigara.portfolio import holdings, valuing
from meigara.portfolio.snapshot import Snapshot
from meigara.portfolio.valuing import Bases, Close, Position, Quotes
from meigara.render.names import display_names
from meigara.screening.bars import adjusted_bars
from meigara.settings.report import Language
from meigara.storage import reused_codes
from meigara.storage.as_of import AsOf

# Closes from before a snapshot value a halted stock, and tell which later closes to believe.
_LOOK_BACK = timedelta(days=400)


@dataclass(frozen=True)
class DayChange:
    """`value` is of everything held. `change` and `day_return` are of the analysed stocks."""

    value: float
    change: float | None
    day_return: float | None
    index: str
    index_return: float | None


def read_positions(
    known: AsOf, language: Language = "en", quotes: Quotes | None = None
) -> list[Position]:
    """What was held at the day's close, a position for each account and stock, largest first.

    A caller that has already read the `quotes` of those holdings may pass them.
    """
    current = holdings.held_on(known.store, known.market.id, known.day)
    if not (codes := {held.code for snapshot in current for held in snapshot.held}):
        return []
    quotes, latest = quotes or read_quotes(known, current), known.latest_listings(codes)
    names = display_names(latest, language)
    listed = {row["code"]: row for row in latest.iter_rows(named=True)}
    return [
        replace(
            each,
            name=names[each.code],
            sector=listed[each.code]["sector"],
            is_delisted=listed[each.code]["delisted_on"] is not None,
        )
        if each.is_analysed
        else each
        for each in valuing.positions(current, quotes, known.day)
    ]


def read_day_change(known: AsOf, positions: Sequence[Position]) -> DayChange:
    """The positions' day. The index has a return only with a close on both trading days."""
    before, index = known.market.calendar.shift(known.day, -1), known.market.index
    levels = dict(known.indexes([index], before).select("date", "close").drop_nulls().iter_rows())
    is_known = levels.get(before) and levels.get(known.day)
    return DayChange(
        sum(each.value or 0 for each in positions),
        *valuing.change_of(positions),
        index,
        levels[known.day] / levels[before] - 1 if is_known else None,
    )


def stakes(positions: Iterable[Position]) -> dict[str, float]:
    """The money in each analysed stock over all accounts, long or short, the most first."""
    found: dict[str, float] = {}
    for each in positions:
        if each.is_analysed:
            found[each.code] = found.get(each.code, 0) + abs(each.value or 0)
    return dict(sorted(found.items(), key=lambda item: (-item[1], item[0])))


def read_quotes(known: AsOf, snapshots: Sequence[Snapshot], others: Collection[str] = ()) -> Quotes:
    """The closes that value some snapshots, and a year's of `others`, up to the reader's day."""
    codes = {held.code for each in snapshots for held in each.held if held.kind == "stock"}
    closes: dict[str, list[Close]] = {code: [] for code in (*codes, *others)}
    first = min([known.day, *(each.date for each in snapshots)]) - _LOOK_BACK
    listed, suspects = set(known.latest_listings(closes)["code"]), {}
    prices = known.closes(first, listed) if listed else PRICES.empty()
    if prices.height:
        bars = _adjusted(known, prices, first)
        accepted = bars.drop_nulls("adj_close")["code", "date", "close", "adj_close", "stretch"]
        for code, *close in accepted.rows():
            closes[code].append(Close(*close))
        doubted = bars.filter("is_suspect", date=known.day)["code", "suspect_close", "suspect_move"]
        suspects = {code: (close, move) for code, close, move in doubted.rows()}
    # A count made after the day is put back on the day's basis, which takes the splits between.
    counted = replace(known, day=max([known.day, *(each.counted_on for each in snapshots)]))
    began = reused_codes.beginnings(known.store, known.market.id, known.day)
    dividends = prices.filter(pl.col("dividend") > 0)["code", "date", "dividend"]
    return Quotes(closes, Bases(counted.splits()), began, suspects, dividends)


def _adjusted(known: AsOf, prices: pl.DataFrame, first: date) -> pl.DataFrame:
    splits, confirmed, nothing = known.splits(), known.confirmed(), pl.DataFrame()
    return adjusted_bars(
        MarketHistory(
            known.market, first, known.day, nothing, prices, splits, nothing, confirmed, nothing
        )
    )
