"""When a market's trading days fall due."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Self

from meigara.market.calendar import TradingCalendar
from meigara.settings.markets import MarketId
from meigara.workspace import Workspace

# A scheduler on another machine may fire a little early by this one's clock.
_CLOCK_SKEW = timedelta(minutes=2)


@dataclass(frozen=True)
class Timetable:
    """A trading day is due at the first `at` from its close on, in the exchange's time zone."""

    calendar: TradingCalendar
    at: time

    @classmethod
    def of(cls, workspace: Workspace, market: MarketId) -> Self:
        return cls(workspace.market(market).calendar, workspace.settings.schedule.time_of(market))

    @property
    def zone(self) -> str:
        return self.calendar.exchange.zone.key

    @property
    def cron(self) -> str:
        """Every weekday's due time. It fires after holidays too, and then finds nothing due."""
        return f"{self.at.minute} {self.at.hour} * * {'2-6' if self._is_next_day else '1-5'}"

    def due_at(self, day: date) -> datetime:
        on = day + timedelta(days=self._is_next_day)
        return datetime.combine(on, self.at, self.calendar.exchange.zone)

    def latest_due(self, moment: datetime) -> date:
        """The latest trading day that is due at `moment`."""
        day = self.calendar.latest_closed(moment)
        return day if self.due_at(day) <= moment + _CLOCK_SKEW else self.calendar.shift(day, -1)

    def next_run(self, moment: datetime) -> datetime:
        """When the next trading day falls due."""
        return self.due_at(self.calendar.shift(self.latest_due(moment), 1))

    @property
    def _is_next_day(self) -> bool:
        return self.at < self.calendar.exchange.closes
