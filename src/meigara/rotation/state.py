"""What the rotation carries from one day of a run to the next. It is read from the store once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

import polars as pl

from meigara.market.tables import DailyTable
from meigara.rotation.rows import Event, Placed, Scores, Waiting, by_column
from meigara.rotation.tables import EVENTS, QUEUE, TIERS
from meigara.screening.tables import QUANT_SCORES
from meigara.storage.access import MarketContext


class RotationState:
    """The latest tiers, queue and news, for days from `first` on that never go back.

    `events` reach back to those still pending on the first day. `disclosures` has `code,
    disclosed_on, is_results` of every disclosure. Neither shows a day anything later than itself.
    """

    def __init__(
        self, context: MarketContext, first: date, events: pl.DataFrame, disclosures: pl.DataFrame
    ) -> None:
        self._context, self._place = context, (context.market.id, context.track)
        eve = context.market.calendar.shift(first, -1)
        self.tiers = {row[0]: Placed(*row) for row in self._latest(TIERS, eve, Placed._fields)}
        self.waiting_since = _waiting_since(
            Waiting(*row) for row in self._latest(QUEUE, eve, Waiting._fields)
        )
        self._events: dict[date, list[Event]] = defaultdict(list)
        for row in events.iter_rows():
            self._events[row[0]].append(Event(*row))
        self._tripped: list[Event] = []
        # Only each stock's latest earlier ones matter, and there are years of them.
        is_earlier, day = pl.col("disclosed_on") <= eve, pl.col("disclosed_on")
        earlier = disclosures.filter(is_earlier).group_by("code", "is_results").agg(day.max())
        ahead = pl.concat([earlier[disclosures.columns], disclosures.remove(is_earlier)])
        self._disclosures = ahead.sort(day, descending=True).rows()
        self._disclosed_on: dict[str, date] = {}
        self._reported_on: dict[str, date] = {}
        self._scores: dict[date, Scores] = {}

    def scores(self, day: date) -> Scores:
        if day not in self._scores:
            self._scores = {day: read_scores(self._context, day)}
        return self._scores[day]

    def pending_events(self, day: date) -> list[Event]:
        days = self._context.market.calendar.days(pending_since(self._context, day), day)
        return [event for each in days for event in self._events[each]] + self._tripped

    def pending_table(self, day: date) -> pl.DataFrame:
        return pl.DataFrame(self.pending_events(day), EVENTS.schema, orient="row")

    def latest_disclosures(self, day: date) -> tuple[dict[str, date], dict[str, date]]:
        """By code, the day of the latest disclosure and that of the latest results."""
        while self._disclosures and self._disclosures[-1][1] <= day:
            code, disclosed_on, is_results = self._disclosures.pop()
            self._disclosed_on[code] = disclosed_on
            if is_results:
                self._reported_on[code] = disclosed_on
        return self._disclosed_on, self._reported_on

    def set_tripped(self, day: date, fired: Iterable[tuple[date, str]]) -> None:
        """Take the day and code of the tripwires that are pending, and stage the day's own."""
        self._tripped = [Event(fired_on, code, "tripwire") for fired_on, code in sorted({*fired})]
        if today := [event for event in self._tripped if event.date == day]:
            events = by_column(self._events[day] + today)
            self._context.store.daily.stage_day(EVENTS, self._context.market.id, day, events)

    def set_queue(self, day: date, queue: Sequence[Waiting]) -> None:
        market, track = self._place
        self._context.store.daily.stage_day(QUEUE, market, day, by_column(queue), track)
        if queue:  # as `_latest` passes over a day without rows
            self.waiting_since = _waiting_since(queue)

    def set_tiers(self, day: date, tiers: Sequence[Placed]) -> None:
        market, track = self._place
        self._context.store.daily.stage_day(TIERS, market, day, by_column(tiers), track)
        self.tiers = {each.code: each for each in tiers} or self.tiers

    def _latest(self, table: DailyTable, until: date, columns: Sequence[str]) -> list[Any]:
        daily, (market, track) = self._context.store.daily, self._place
        day = daily.latest_day(table, market, until, track) or until
        return daily.read(table, market, day, part=track, columns=columns).rows()


def read_scores(context: MarketContext, day: date) -> Scores:
    """The day's figures, as staged or stored."""
    *figures, _ = Scores._fields
    columns = ("code", "hard_pass", *figures)
    rows = context.store.daily.read(QUANT_SCORES, context.market.id, day, columns=columns)
    codes, passes, *values = (column.to_list() for column in rows)
    quant, percentile, value, momentum = (dict(zip(codes, each, strict=True)) for each in values)
    passing = {code for code, has_passed in zip(codes, passes, strict=True) if has_passed}
    return Scores(quant, percentile, value, momentum, passing)


def pending_since(context: MarketContext, day: date) -> date:
    """The first day whose events still wait on `day`."""
    return context.market.calendar.shift(day, 1 - context.settings.rotation.events.pending_days)


def _waiting_since(queue: Iterable[Waiting]) -> dict[str, date | None]:
    return {each.code: each.waiting_since for each in queue if each.line == "discovery"}
