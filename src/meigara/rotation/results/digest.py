"""From statements to what each company's disclosures say. It reads nothing but its arguments.

1. `news.forecast_changes` gives the history of every forecast line, and `one_offs.core_profits`
   the profit without its one-off gains.
2. The forecast lines that changed after a day become findings, the largest in money first.
3. If new results came after that day too, they give the single quarter, the progress and one-off
   profit. A full year is set against its last forecast, and the new year's forecast against it.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Literal, NamedTuple

import polars as pl

from meigara.rotation.results.books import Books, Row, whole_quarters
from meigara.rotation.results.dividends import Dividend, is_like_a_split, restated
from meigara.rotation.results.findings import (
    DIVIDEND,
    LINES,
    PROFITS,
    RESULTS,
    AgainstForecast,
    Comparison,
    Disclosure,
    DividendChange,
    Finding,
    ForecastChange,
    NoGuidance,
    OneOff,
    one_off_share,
)
from meigara.rotation.results.news import forecast_changes
from meigara.rotation.results.one_offs import core_profits
from meigara.screening.core_profit import AFTER_TAX
from meigara.screening.flows import flows_to_every_end
from meigara.screening.statements import QUARTER, corrected

_DAY = timedelta(days=1)


class Late(NamedTuple):
    """News that came late: when the oldest of it was disclosed, and all that is to be told."""

    disclosed_on: date
    subjects: Collection[str]


def digest_statements(
    statements: pl.DataFrame,
    after: date,
    splits: pl.DataFrame | None = None,
    late: Mapping[str, Late] | None = None,
) -> list[Disclosure]:
    """The news among statements disclosed after a day, and that which came `late`, by code.

    A correction of a known period is none, and neither is a forecast that is repeated.
    """
    found = (
        company.late(late[company.code]) if late and company.code in late else company.since(after)
        for company in _companies(statements, splits)
    )
    return [each for each in found if each.period_end or each.findings]


def latest_disclosures(
    statements: pl.DataFrame, splits: pl.DataFrame | None = None
) -> list[Disclosure]:
    """Each company's latest results, with any change of forecast since."""
    companies = _companies(statements, splits)
    return [each.since(each.reported_on - _DAY) for each in companies if each.periods]


def _companies(statements: pl.DataFrame, splits: pl.DataFrame | None) -> Iterator["_Company"]:
    periods = corrected(statements)
    tables = (
        periods.select(
            "code", "period_start", "period_end", "first_disclosed_on", *LINES, DIVIDEND
        ),
        flows_to_every_end(periods, QUARTER, LINES).drop_nulls("period_start"),
        forecast_changes(statements),
        core_profits(periods),
    )
    by_code = [table.rows_by_key("code", named=True) for table in tables]
    ratios: dict[str, dict[date, float]] = {}
    for code, day, ratio in [] if splits is None else splits["code", "date", "split_ratio"].rows():
        ratios.setdefault(code, {})[day] = ratio
    for code in statements["code"].unique(maintain_order=True):
        yield _Company(code, ratios.get(code, {}), *(rows.get(code, []) for rows in by_code))


@dataclass(frozen=True)
class _Company:
    """One company's rows of each table."""

    code: str
    splits: dict[date, float]
    periods: list[Row]
    quarters: list[Row]
    changes: list[Row]
    cores: list[Row]

    @cached_property
    def end(self) -> date:
        return max((row["period_end"] for row in self.periods), default=date.min)

    @cached_property
    def reported_on(self) -> date:
        return self._first_told(self.end) or date.min

    @cached_property
    def year_end(self) -> date | None:
        """The end of the year that is forecast. One that is already reported says nothing more."""
        latest = max(self.changes, key=lambda row: row["disclosed_on"], default=None)
        end: date | None = latest["period_end"] if latest else None
        return end if end and end > self.end and whole_quarters(end - self.end) != 0 else None

    @cached_property
    def forecast(self) -> dict[str, float]:
        return _standing(self._changes_of(self.year_end))

    def late(self, news: Late) -> Disclosure:
        """Leave out what the nights in between have told."""
        whole = self.since(news.disclosed_on - _DAY)
        told = whole if RESULTS in news.subjects else Disclosure(self.code, news.disclosed_on)
        findings = tuple(each for each in whole.findings if each.subject in news.subjects)
        return replace(told, disclosed_on=news.disclosed_on, findings=findings, is_late=True)

    def since(self, after: date) -> Disclosure:
        days = (row["disclosed_on"] for row in self._changes_of(self.year_end))
        day = max([self.reported_on, *days])
        lines = [change for item in LINES if (change := self._line(item, after))]
        lines.sort(key=lambda change: -change.amount)
        dividend = self._forecast_dividend(after, lines)
        one_off = self._forecast_one_off(after)
        if self.reported_on <= after:
            return Disclosure(self.code, day, (*lines, *dividend, *one_off))

        books = Books([*self.quarters, *self.periods], self.end)
        quarter = books.quarter(self.year_end)
        left = whole_quarters(self.year_end - self.end) if self.year_end else None
        is_this_year = left == 4 - (quarter or 0) % 4
        year = books.flows(0, 4) if quarter == 4 else {}
        of_year = self._full_year(year) if quarter == 4 else ()
        return Disclosure(
            self.code,
            day,
            (*lines, *of_year, *dividend, *(self._one_off() or one_off)),
            period_end=self.end,
            quarter=quarter,
            growth=_compared(books.flows(0, 1), books.flows(4, 1)),
            progress=books.progress(quarter, self.forecast) if is_this_year and quarter else None,
            guidance=_compared(self.forecast, year) if is_this_year else {},
        )

    def _line(self, item: str, after: date) -> ForecastChange | None:
        """A line's net change since a day. The forecast that opened the year is none."""
        history = self._changes_of(self.year_end, item)
        since = max(after, self._opened_on)
        before = [row["new"] for row in history if row["disclosed_on"] <= since]
        old = before[-1] if before else None
        if not history or history[-1]["new"] == old:
            return None
        earlier = next((each for each in reversed(before) if each is not None), None)
        return ForecastChange(item, history[-1]["new"], old, earlier if old is None else None)

    @cached_property
    def _opened_on(self) -> date:
        """When last year's results came or, where they are not known, the year's first forecast."""
        days = (row["disclosed_on"] for row in self._changes_of(self.year_end))
        last_year = self._year_before(self.year_end)
        return last_year["first_disclosed_on"] if last_year else min(days, default=date.min)

    def _forecast_dividend(self, after: date, lines: list[ForecastChange]) -> list[Finding]:
        """Against the forecast before it, or for the year's first, against last year's dividend."""
        history = self._changes_of(self.year_end, DIVIDEND)
        if not history or (day := history[-1]["disclosed_on"]) <= after:
            return []
        new, old = history[-1]["new"], _last_given(history, until=after)
        if new is not None and old:
            return self._dividend(new, day, old, "forecast", lines)
        if new is not None and (paid := _paid(self._year_before(self.year_end))):
            return self._dividend(new, day, paid, "last_year", lines)
        return [change] if (change := self._line(DIVIDEND, after)) else []

    def _dividend(
        self,
        new: float,
        day: date,
        old: Dividend,
        against: Literal["forecast", "last_year"],
        lines: list[ForecastChange] | None = None,
    ) -> list[Finding]:
        """`lines` are the changes of forecast that come with a forecast dividend."""
        then, is_forecast = restated(old, new, day, self.splits), lines is not None
        if then == new:
            return []
        is_profit_down = self.forecast.get("net_income", 0) < 0 or any(
            each.item in PROFITS and each.kind in ("cut", "to_loss") for each in lines or ()
        )
        may_be_split = is_forecast and not is_profit_down and is_like_a_split(then, new)
        return [DividendChange(new, then, is_forecast, against, may_be_split)]

    def _full_year(self, year: dict[str, float]) -> Iterator[Finding]:
        """Profits against their last forecast, profits no longer forecast, and the dividend."""
        history = [
            row for row in self._changes_of(self.end) if row["disclosed_on"] < self.reported_on
        ]
        last = _standing(history)
        pairs = _compared(year, last)
        items = [item for item in PROFITS if item in pairs] or list(pairs)
        for item in sorted(items, key=lambda item: -abs(pairs[item].new - pairs[item].old)):
            yield AgainstForecast(item, *pairs[item])
        if gone := tuple(item for item in PROFITS if item in last and item not in self.forecast):
            yield NoGuidance(gone)
        if paid := _paid(self._year_to(self.end)):
            forecast = _last_given([row for row in history if row["subject"] == DIVIDEND])
            if forecast:
                yield from self._dividend(paid.amount, self.reported_on, forecast, "forecast")
            elif before := _paid(self._year_before(self.end)):
                yield from self._dividend(paid.amount, self.reported_on, before, "last_year")

    def _one_off(self) -> list[OneOff]:
        return [
            OneOff(row["net_income"], row["core"], quarter_end=row["quarter_end"])
            for row in self.cores
            if row["period_end"] == self.end
            and (row["quarter_end"] or one_off_share(row["net_income"], row["core"]))
        ]

    def _forecast_one_off(self, after: date) -> list[OneOff]:
        """A new forecast of net income that its ordinary profit does not bear out."""
        net, ordinary = self.forecast.get("net_income"), self.forecast.get("ordinary_profit")
        if net is None or ordinary is None:
            return []
        core = min(ordinary * AFTER_TAX, ordinary)
        is_new = self._changes_of(self.year_end, "net_income")[-1]["disclosed_on"] > after
        return [OneOff(net, core, is_forecast=True)] if is_new and one_off_share(net, core) else []

    def _changes_of(self, year_end: date | None, item: str | None = None) -> list[Row]:
        return [
            row
            for row in self.changes
            if item in (None, row["subject"])
            and year_end
            and whole_quarters(row["period_end"] - year_end) == 0
        ]

    def _first_told(self, end: date) -> date | None:
        days = (row["first_disclosed_on"] for row in self.periods if row["period_end"] == end)
        return min(days, default=None)

    def _year_before(self, end: date | None) -> Row | None:
        return self._year_to(end, quarters_back=4) if end else None

    def _year_to(self, end: date, quarters_back: int = 0) -> Row | None:
        """The longest period that was reported to a year's end."""
        ending = (r for r in self.periods if whole_quarters(end - r["period_end"]) == quarters_back)
        return min(ending, key=lambda row: row["period_start"] or date.max, default=None)


def _standing(changes: list[Row]) -> dict[str, float]:
    last = {row["subject"]: row["new"] for row in changes}
    return {item: amount for item, amount in last.items() if amount is not None}


def _last_given(history: list[Row], until: date = date.max) -> Dividend | None:
    given = [row for row in history if row["new"] is not None and row["disclosed_on"] <= until]
    return Dividend(given[-1]["new"], given[-1]["disclosed_on"]) if given else None


def _paid(year: Row | None) -> Dividend | None:
    """The dividend of a full year. That of a single quarter is not the year's."""
    if not year or year[DIVIDEND] is None or not year["period_start"]:
        return None
    is_full = whole_quarters(year["period_end"] - year["period_start"]) == 4
    return Dividend(year[DIVIDEND], year["period_start"]) if is_full else None


def _compared(new: dict[str, float], old: dict[str, float]) -> dict[str, Comparison]:
    return {item: Comparison(new[item], old[item]) for item in LINES if item in new and item in old}
