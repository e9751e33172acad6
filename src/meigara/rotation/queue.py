"""The four lines in which stocks wait for an evaluation."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

from meigara.market.calendar import TradingCalendar
from meigara.rotation.rows import Attempt, Evaluated, Event, Placed, Scores, Waiting
from meigara.settings.rotation import RotationSettings

# The kinds of news that bring new figures. The last is any that makes no event.
DISCLOSURES = ("results", "revision", "disclosure")
_TURNS = dict.fromkeys((*DISCLOSURES, "price_move", "going_concern"), 0) | {"ripple": 2}
_TURN_OF_OTHER_NEWS = 1
_URGENCIES = ("expiring", "unseen_news", "older_version", None)
_LAST_TIER = 4
_EXPIRY_NOTICE_DAYS = 20

# A line's members by code, each with its `detail` and what it is sorted by.
_Members = dict[str, tuple[str | None, tuple[Any, ...]]]


@dataclass(frozen=True)
class Standing:
    """Where every stock stands on `day`, before that night's evaluations. Mappings are by code.

    Attributes:
        older: The stocks that were evaluated under an earlier rubric, prompt or rules.
        tiers, waiting_since: Those of the latest earlier day.
        events: Those of the days that are still pending.
        disclosed_on, reported_on: The day of the latest disclosure, and of the latest results.
        unsettled: Requests still out, and failures with no success since.
        is_free: Whether an evaluation costs nothing.
    """

    day: date
    scores: Scores
    evaluations: Mapping[str, Evaluated]
    older: Collection[str]
    tiers: Mapping[str, Placed]
    waiting_since: Mapping[str, date | None]
    events: Sequence[Event]
    disclosed_on: Mapping[str, date]
    reported_on: Mapping[str, date]
    unsettled: Sequence[Attempt]
    watchlist: Collection[str]
    is_free: bool = False


class Hold(NamedTuple):
    """Why a stock cannot be chosen, and until when."""

    why: str | None = None
    until: date | None = None


_FREE, _FILTERED = Hold(), Hold("filtered")


def line_up(
    standing: Standing, calendar: TradingCalendar, settings: RotationSettings
) -> list[Waiting]:
    """The day's queue, by line and place.

    Watched stocks head every line, and ties go to the lower code. Beyond that:

    - `event`: news since the last evaluation; by tier, then by the size of the change.
      Filings come after those, unless they doubt the going concern, and ripples last.
    - `overdue`: at or past `next_due_on`, or evaluated under an older rubric, prompt or rules.
      First those that expire within 20 trading days, then those with news, then the older, then
      the rest; each by tier, then by lateness.
    - `discovery`: no valid evaluation; by `quant_score`.
    - `revival`: in Tier 4, with a percentile `revival_rise` higher than when it was evaluated; by
      the rise.
    """
    lines = _Lines(standing, calendar, settings)
    return [
        *lines.in_order("event", lines.event),
        *lines.in_order("overdue", lines.overdue),
        *lines.in_order("discovery", lines.discovery),
        *lines.in_order("revival", lines.revival),
    ]


def holds(
    unsettled: Iterable[Attempt], day: date, calendar: TradingCalendar, longest_wait: int
) -> dict[str, Hold]:
    """Stocks with a request out, and those waiting `2^k` days after `k` failed nights."""
    by_code: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in unsettled:
        by_code[attempt.code].append(attempt)
    found = {}
    for code, attempts in by_code.items():
        last_failure = max(attempt.date for attempt in attempts)
        if any(attempt.status == "submitted" for attempt in attempts):
            found[code] = Hold("request_out")
        elif day < (until := calendar.shift(last_failure, min(2 ** len(attempts), longest_wait))):
            found[code] = Hold("failed", until)
    return found


class _Lines:
    """Who stands in each line."""

    def __init__(
        self, standing: Standing, calendar: TradingCalendar, settings: RotationSettings
    ) -> None:
        self._standing, self._calendar, self._settings = standing, calendar, settings
        self._listed, self._watched = standing.scores.quant_score, standing.watchlist
        self._holds = holds(
            standing.unsettled, standing.day, calendar, settings.max_failure_wait_days
        )
        self._evaluated_on = {
            code: evaluation.last_evaluated_on
            for code, evaluation in standing.evaluations.items()
            if code in self._listed
        }
        # Yesterday's tier and due date say nothing about an evaluation that is newer, or expired.
        self._placed = {
            code: placed
            for code, placed in standing.tiers.items()
            if placed.last_evaluated_on == self._evaluated_on.get(code)
        }

    def in_order(self, line: str, members: _Members) -> Iterator[Waiting]:
        """Those that are held come last, and have no place."""
        held = {code: self._hold(code) for code in members}
        order = sorted((held[code] is not _FREE, key, code) for code, (_, key) in members.items())
        for place, (is_held, _, code) in enumerate(order, 1):
            detail, since = members[code][0], self._waiting_since(code, held[code])
            yield Waiting(code, line, None if is_held else place, detail, since, *held[code])

    @cached_property
    def event(self) -> _Members:
        members: _Members = {}
        for code, news in self._news().items():
            if unseen := self._unseen(code, news):
                kind = self._foremost(code, unseen).kind
                size = min(_larger_first(x) for x in unseen if _turn(x.kind) == _turn(kind))
                order = _turn(kind), code not in self._watched, self._tier(code), size
                members[code] = kind, order
        return members

    @property
    def overdue(self) -> _Members:
        day, older = self._standing.day, self._standing.older
        due = {code: each.next_due_on for code, each in self._placed.items()}
        codes = {code for code, on in due.items() if on <= day} | (self._listed.keys() & older)
        soon = self._calendar.shift(day, _EXPIRY_NOTICE_DAYS)
        members: _Members = {}
        for code in codes:
            detail = self._urgency(code, soon)
            lateness = self._tier(code), due.get(code, date.max)
            members[code] = detail, (code not in self._watched, _URGENCIES.index(detail), *lateness)
        return members

    @property
    def discovery(self) -> _Members:
        return {
            code: (None, (code not in self._watched, -score))
            for code, score in self._listed.items()
            if code not in self._evaluated_on
        }

    @property
    def revival(self) -> _Members:
        standing, least = self._standing, self._settings.revival_rise
        members: _Members = {}
        for code in (code for code, each in self._placed.items() if each.tier == _LAST_TIER):
            now, then = standing.scores.percentile[code], standing.evaluations[code].percentile_then
            # The margin and the rounding take away the last bits of a float's subtraction.
            if now is not None and then is not None and now - then >= least - 1e-9:
                members[code] = None, (code not in self._watched, round(then - now, 9))
        return members

    def _news(self) -> dict[str, list[Event]]:
        """Each listed stock's pending events, and the news that waits however long it takes.

        That is a watched stock's results, and any disclosure where evaluations are free.
        """
        standing, eve = self._standing, self._calendar.shift(self._standing.day, -1)
        events = list(standing.events)
        for code in self._listed if standing.is_free else self._watched:
            seen = self._evaluated_on.get(code, eve)
            if (disclosed_on := standing.disclosed_on.get(code, seen)) > seen:
                if (reported_on := standing.reported_on.get(code, seen)) > seen:
                    events.append(Event(reported_on, code, "results"))
                if standing.is_free:
                    events.append(Event(disclosed_on, code, "disclosure"))
        news: dict[str, list[Event]] = defaultdict(list)
        for event in events:
            if event.code in self._listed:
                news[event.code].append(event)
        return news

    def _unseen(self, code: str, news: list[Event]) -> list[Event]:
        """The news since the stock's evaluation, less what would buy the same facts twice.

        A price move is the reaction to any news of the stock's own in the `quiet_days` before it
        that was reviewed, and a ripple within so many days of an evaluation adds too little.
        """
        evaluated = self._evaluated_on.get(code, date.min)

        def is_repeat(event: Event) -> bool:
            if event.kind not in ("price_move", "ripple"):
                return False
            since = self._calendar.shift(event.date, -self._settings.events.quiet_days)
            if event.kind == "ripple":
                return since <= evaluated
            return any(since <= each.date <= evaluated for each in news if each.kind != "ripple")

        return [event for event in news if event.date > evaluated and not is_repeat(event)]

    def _foremost(self, code: str, news: list[Event]) -> Event:
        """The selection knows a disclosure, and a watched stock's results, by this one's kind."""
        return min(
            news,
            key=lambda each: (
                not (each.kind == "results" and code in self._watched),
                each.kind not in DISCLOSURES,
                _turn(each.kind),
                _larger_first(each),
                each.kind == "disclosure",
                each.kind,
            ),
        )

    def _urgency(self, code: str, soon: date) -> str | None:
        standing = self._standing
        if standing.evaluations[code].expires_on <= soon:
            return "expiring"
        has_event = code in self.event and self.event[code][0] != "ripple"
        if has_event or standing.disclosed_on.get(code, date.min) > self._evaluated_on[code]:
            return "unseen_news"
        return "older_version" if code in standing.older else None

    def _tier(self, code: str) -> int:
        """For sorting: a stock with none comes after every tier."""
        placed = self._placed.get(code)
        return placed.tier if placed and placed.tier else _LAST_TIER + 1

    def _hold(self, code: str) -> Hold:
        hold = self._holds.get(code, _FREE)
        if code in self._standing.scores.passing or code in self._watched:
            return hold
        return _FILTERED._replace(until=hold.until) if hold.until else _FILTERED

    def _waiting_since(self, code: str, hold: Hold) -> date | None:
        """From the first day on which a stock without an evaluation passed the filters."""
        if code in self._evaluated_on:
            return None
        today = None if hold.why == _FILTERED.why else self._standing.day
        return self._standing.waiting_since.get(code) or today


def _turn(kind: str) -> int:
    return _TURNS.get(kind, _TURN_OF_OTHER_NEWS)


def _larger_first(event: Event) -> float:
    return inf if event.change is None else -abs(event.change)
