"""Which of some stocks report or go ex-dividend in the coming week."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

import polars as pl

from meigara.market.history import listed_on
from meigara.portfolio.valuing import Quotes
from meigara.render.names import display_names
from meigara.render.wording import Wording
from meigara.settings.report import Language
from meigara.storage.as_of import AsOf

Event = Literal["results", "dividend"]

_WEEK = timedelta(days=7)
_YEAR = timedelta(weeks=52)  # which keeps the weekday
# Dates this close are of one event: quarters are twice as far apart.
_SAME_EVENT = timedelta(days=45)
_SAME_DIVIDEND = timedelta(days=20)  # some pay monthly
_MONTH_END = 3  # trading days


@dataclass(frozen=True)
class Coming:
    """An event. `dividend` is per share: as announced, or in an estimate as last paid then."""

    code: str
    name: str
    event: Event
    due_on: date
    is_estimate: bool
    dividend: float | None = None

    def worded(self, words: Wording) -> str:
        """What happens, without the stock or the day."""
        kind = "dividend_of" if self.dividend else self.event
        key = f"week_ahead.{'estimated' if self.is_estimate else 'announced'}.{kind}"
        return words(key, dividend=self.dividend)


def read_week_ahead(
    known: AsOf, codes: Collection[str], quotes: Quotes, language: Language
) -> list[Coming]:
    """The events of the seven days after the reader's day, soonest first.

    The source's calendar decides where it has the event, be it outside the week or called off.
    Otherwise last year's date is an estimate, unless this year's event has already come.
    """
    if not codes:
        return []
    listed = listed_on(known.latest_listings(codes), [known.day])
    names = display_names(listed, language)
    notices = known.upcoming().filter(pl.col("code").is_in(list(names)))
    announced = [
        Coming(code, names[code], event, due_on, False, dividend)
        for code, event, due_on, dividend in notices["code", "event", "due_on", "dividend"].rows()
    ]
    estimated = [
        guess
        for guess in (*_results(known, names), *_dividends(known, names, quotes))
        if not any(
            (each.code, each.event) == (guess.code, guess.event)
            and abs(each.due_on - guess.due_on) <= _SAME_EVENT
            for each in announced
        )
    ]
    due = (
        each
        for each in (*announced, *estimated)
        if known.day < each.due_on <= known.day + _WEEK and each.dividend != 0
    )
    return sorted(set(due), key=lambda each: (each.due_on, each.code, each.event))


def _results(known: AsOf, names: dict[str, str]) -> Iterator[Coming]:
    """A year after the same period's first disclosure, for the next period that is unreported.

    Results that are up to a week later than last year's are still awaited, on the next day.
    """
    calendar = known.market.calendar
    reports = known.statements(list(names), known.day - 2 * _YEAR).drop_nulls("period_end")
    firsts = reports.group_by("code", "period_end").agg(pl.min("disclosed_on")).sort("period_end")
    for (code,), own in firsts.group_by("code"):
        periods = own.select("period_end", "disclosed_on").rows()
        unreported = periods[-1][0] + _SAME_EVENT
        for end, disclosed in periods:
            due_on = disclosed + _YEAR
            if end + _YEAR > unreported and due_on > known.day - _WEEK:
                due_on = calendar.shift(max(due_on - timedelta(days=1), known.day), 1)
                yield Coming(code, names[code], "results", due_on, True)
                break


def _dividends(known: AsOf, names: dict[str, str], quotes: Quotes) -> Iterator[Coming]:
    """A year after each ex-date, unless this year's has come early.

    An ex-date at a month's end, as nearly all of Tokyo's are, keeps its distance from that end.
    """
    calendar, basis, since = known.market.calendar, quotes.basis, known.day - _YEAR - _WEEK
    paid = quotes.dividends.filter(pl.col("code").is_in(list(names)), pl.col("date") >= since)
    latest = dict(paid.select("code", "date").iter_rows())
    for code, day, dividend in paid.iter_rows():
        left = calendar.days_between(day, _month_end(day.year, day.month))
        if left < _MONTH_END:
            due_on = calendar.shift(calendar.shift(_month_end(day.year + 1, day.month), 0), -left)
        else:
            due_on = calendar.shift(day + _YEAR - timedelta(days=1), 1)
        if due_on - latest[code] > _SAME_DIVIDEND:
            now = dividend * basis.on(code, day)[0] / basis.on(code, known.day)[0]
            yield Coming(code, names[code], "dividend", due_on, True, now)


def _month_end(year: int, month: int) -> date:
    return date(year + month // 12, month % 12 + 1, 1) - timedelta(days=1)
