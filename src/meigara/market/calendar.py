"""Trading days and hours. One class serves every exchange; only the data differs."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo


@dataclass(frozen=True)
class Exchange:
    """An exchange's time zone, regular hours and planned closures."""

    zone: ZoneInfo
    opens: time
    closes: time
    closures: Callable[[int], Iterable[date]]


@dataclass(frozen=True)
class TradingCalendar:
    """The days on which an exchange trades, less any `unplanned` closures.

    A shortened session counts as closing at the regular hour, which only ever waits longer.
    """

    exchange: Exchange
    unplanned: frozenset[date] = frozenset()

    def is_open(self, day: date) -> bool:
        return bool(self.days(day, day))

    def days(self, first: date, last: date) -> list[date]:
        """The trading days from `first` to `last`, both included."""
        found: list[date] = []
        for year in range(first.year, last.year + 1):
            days = _days_of_year(self, year)
            found += days[bisect_left(days, first) : bisect_right(days, last)]
        return found

    def shift(self, day: date, count: int) -> date:
        """The `count`-th trading day after `day`, or before it when negative.

        `day` may be a closed day. With a count of 0 it is the latest trading day up to `day`.
        """
        year = day.year
        days = _days_of_year(self, year)
        index = (bisect_left(days, day) if count < 0 else bisect_right(days, day) - 1) + count
        while index < 0:
            year -= 1
            days = _days_of_year(self, year)
            index += len(days)
        while index >= len(days):
            index -= len(days)
            year += 1
            days = _days_of_year(self, year)
        return days[index]

    def days_between(self, earlier: date, later: date) -> int:
        """How many trading days come after `earlier`, up to and including `later`."""
        return len(self.days(earlier + timedelta(days=1), later))

    def opens_at(self, day: date) -> datetime:
        return datetime.combine(day, self.exchange.opens, self.exchange.zone)

    def closes_at(self, day: date) -> datetime:
        return datetime.combine(day, self.exchange.closes, self.exchange.zone)

    def local_date(self, moment: datetime) -> date:
        return moment.astimezone(self.exchange.zone).date()

    def latest_closed(self, moment: datetime) -> date:
        """The latest trading day whose session had ended at `moment`."""
        day = self.shift(self.local_date(moment), 0)
        return day if self.closes_at(day) <= moment else self.shift(day, -1)


@cache
def _days_of_year(calendar: TradingCalendar, year: int) -> tuple[date, ...]:
    closed = {*calendar.exchange.closures(year), *calendar.unplanned}
    ordinals = range(date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal() + 1)
    days = map(date.fromordinal, ordinals)
    return tuple(day for day in days if day.weekday() < 5 and day not in closed)
