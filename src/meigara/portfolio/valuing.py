"""What holdings are worth, and what they returned."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from meigara.portfolio.snapshot import Account, Held, Kind, Snapshot, in_force
from meigara.screening.splits import bases


class Bases:
    """What one original share had become by a day: in number, and for comparing prices."""

    def __init__(self, splits: pl.DataFrame) -> None:
        self._steps: dict[str, list[tuple[date, float, float]]] = defaultdict(list)
        for code, day, shares, price in bases(splits).iter_rows():
            self._steps[code].append((day, shares, price))

    def on(self, code: str, day: date) -> tuple[float, float]:
        past = [step for step in self._steps.get(code, ()) if step[0] <= day]
        return past[-1][1:] if past else (1.0, 1.0)

    def carried(self, held: Held, since: date, day: date) -> Held:
        """A line on another day's share basis. A spin-off takes its part of the cost with it."""
        if held.kind != "stock" or held.quantity is None:
            return held
        then, now = self.on(held.code, since), self.on(held.code, day)
        cost = held.cost and held.cost * then[1] / now[1]
        return replace(held, quantity=round(held.quantity * now[0] / then[0], 8), cost=cost)


class Close(NamedTuple):
    """An accepted close as traded, the same on the original basis, and its unbroken history."""

    day: date
    close: float
    adjusted: float
    stretch: int


@dataclass(frozen=True)
class Quotes:
    """The accepted closes of some stocks up to a day. Each stock that was asked for has a list.

    `began` has the first day of each code's present company, where the code was reused.
    `suspects` has each close of the day that is not believed, and its multiple of the last one.
    `dividends` has `code, date, dividend` of each ex-date, by code and date.
    """

    closes: Mapping[str, Sequence[Close]]
    basis: Bases
    began: Mapping[str, date]
    suspects: Mapping[str, tuple[float, float]]
    dividends: pl.DataFrame

    def is_own(self, held: Held, snapshot: Snapshot) -> bool:
        """Whether a line is of the company that has its code now."""
        return held.kind == "stock" and snapshot.counted_on >= self.began.get(held.code, date.min)

    def last(self, code: str, day: date) -> tuple[Close | None, float | None]:
        """The last close up to a day, and if it is that day's, its move from the one before."""
        closes = self.closes.get(code, ())
        count = bisect_right(closes, day, key=lambda close: close.day)
        if count < 2:
            return (closes[0] if count else None), None
        before, last = closes[count - 2 : count]
        has_moved = last.day == day and last.stretch == before.stretch
        return last, last.adjusted / before.adjusted - 1 if has_moved else None


@dataclass(frozen=True)
class Position:
    """A line of an account on one day. Amounts are in the market's currency, and None if unknown.

    Attributes
    ----------
    quantity, cost
        On the day's share basis. The quantity of a short position is negative, as is its value.
    is_analysed
        It is a listed company with a price. Anything else has the file's value, and no change.
    priced_on
        The day of the close, or of the file, that `value` rests on.
    weight
        `value` over the sum of the market's positive values.
    day_change, day_return
        What the day's move made of it as an amount, and the stock's own move as a fraction.
    """

    account: Account
    code: str
    name: str
    kind: Kind
    quantity: float | None
    cost: float | None
    value: float | None
    priced_on: date
    is_analysed: bool = False
    close: float | None = None
    day_change: float | None = None
    day_return: float | None = None
    weight: float | None = None
    sector: str | None = None
    is_delisted: bool = False

    @property
    def gain(self) -> float | None:
        """Value less cost, before tax and without dividends."""
        if self.value is None or self.quantity is None or self.cost is None:
            return None
        return self.value - self.quantity * self.cost


def positions(snapshots: Iterable[Snapshot], quotes: Quotes, day: date) -> list[Position]:
    """The positions at a day's close, the largest first."""
    found = [
        _position(held, snapshot, quotes, day)
        for snapshot in in_force(snapshots, day)
        for held in snapshot.held
    ]
    assets = sum(max(each.value or 0, 0) for each in found)
    found.sort(key=lambda each: (-abs(each.value or 0), each.code, each.account))
    return [
        replace(each, weight=each.value / assets) if assets and each.value is not None else each
        for each in found
    ]


def _position(held: Held, snapshot: Snapshot, quotes: Quotes, day: date) -> Position:
    is_own = quotes.is_own(held, snapshot)
    last, move = quotes.last(held.code, day) if is_own else (None, None)
    named = (snapshot.account, held.code, held.name, held.kind)
    if last is None or held.quantity is None:
        return Position(*named, held.quantity, held.cost, held.value, snapshot.counted_on)
    # A split since the last close changes the count, and not the value.
    close = last.adjusted / quotes.basis.on(held.code, day)[1] if last.day < day else last.close
    now = quotes.basis.carried(held, snapshot.counted_on, day)
    value = (now.quantity or 0) * close
    change = None if move is None else value - value / (1 + move)
    return Position(*named, now.quantity, now.cost, value, last.day, True, close, change, move)


def change_of(held: Iterable[Position]) -> tuple[float | None, float | None]:
    """The day's change of the stocks among positions: as an amount, and over what was at stake.

    A stock with no close that day counts as unchanged, and a short position's stake is its size.
    """
    stocks = [each for each in held if each.is_analysed]
    if all(each.day_change is None for each in stocks):
        return None, None
    change = sum(each.day_change or 0 for each in stocks)
    stake = sum(abs((each.value or 0) - (each.day_change or 0)) for each in stocks)
    return change, change / stake if stake else None


def growth(snapshots: Sequence[Snapshot], quotes: Quotes, days: Sequence[date]) -> list[float]:
    """The time-weighted value of 1 in the stocks held, at each day's close, without dividends.

    Each day's return is that of the stocks held at the close before. So a purchase or a sale
    counts as made at the close of the day of its snapshot, and changes no return by itself.
    """
    values = [1.0]
    for before, day in pairwise(days):
        change = stake = 0.0
        for snapshot in in_force(snapshots, day - timedelta(days=1)):
            for held in snapshot.held:
                then = _position(held, snapshot, quotes, before)
                if then.is_analysed and then.value:
                    change += then.value * (quotes.last(held.code, day)[1] or 0)
                    stake += abs(then.value)
        values.append(values[-1] * (1 + change / stake) if stake else values[-1])
    return values
