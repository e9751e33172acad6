"""Keeping a model's knowledge of later days out of the record."""

from datetime import date, datetime

from meigara.market.calendar import TradingCalendar


def known_from(calendar: TradingCalendar, day: date, received_at: datetime) -> date:
    """The earliest trading day from `day` on whose next open comes after the reply arrived."""
    latest = calendar.shift(calendar.local_date(received_at), 0)
    has_opened = calendar.opens_at(latest) <= received_at
    return max(day, latest if has_opened else calendar.shift(latest, -1))


def days_behind(calendar: TradingCalendar, day: date, now: datetime) -> int:
    """The trading days after `day`, up to and including the exchange's date at `now`."""
    return calendar.days_between(day, calendar.local_date(now))
