"""Read model: results and forecast revisions, digested as an analyst would."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date, timedelta
from statistics import median
from typing import Any, NamedTuple

import polars as pl

from meigara.market.tables import FORECAST_ITEMS
from meigara.screening.statements import corrected, single_quarters
from meigara.storage.as_of import AsOf

PROFITS = ("operating_profit", "net_income")
ITEMS = ("sales", *PROFITS)
_QUARTER_DAYS = 365.25 / 4
# How far a period may stray from whole quarters, as 52- and 53-week years do.
_SLACK_DAYS = 25
_PACE_YEARS, _FEWEST_PACE_YEARS = 3, 2
_HISTORY = timedelta(days=365 * (_PACE_YEARS + 1) + 120)

_Row = dict[str, Any]


class Comparison(NamedTuple):
    """An amount beside the one that it follows."""

    new: float
    old: float

    @property
    def change(self) -> float:
        """`(new − old) / abs(old)`. From 0, any change is infinite."""
        if self.old == 0:
            return math.copysign(math.inf, self.new) if self.new else 0.0
        return round((self.new - self.old) / abs(self.old), 10)


class Progress(NamedTuple):
    """進捗率: the year's profit so far over its forecast.

    `usual` is the median share of its full year's profit that the company had by the same
    quarter, over the last three years. It needs two such years that ended in profit.
    """

    item: str
    done: float
    usual: float | None


@dataclass(frozen=True)
class Disclosure:
    """What one company disclosed. With no `period_end` it is a forecast revision alone.

    Attributes
    ----------
    growth
        The single quarter against the same quarter a year before, by item.
    revisions
        Each changed forecast against the one that stood before.
    guidance
        With full-year results, the new year's forecast against the year just ended.
    """

    code: str
    disclosed_on: date
    period_end: date | None = None
    quarter: int | None = None
    growth: dict[str, Comparison] = field(default_factory=dict)
    progress: Progress | None = None
    revisions: dict[str, Comparison] = field(default_factory=dict)
    guidance: dict[str, Comparison] = field(default_factory=dict)

    @property
    def revised_item(self) -> str | None:
        """The profit whose forecast moved most, or sales where no profit's did."""
        items = [item for item in PROFITS if item in self.revisions] or list(self.revisions)
        return max(items, key=lambda item: abs(self.revisions[item].change), default=None)

    @property
    def telling_revisions(self) -> list[str]:
        """`revised_item`, then the other profit if its forecast went the opposite way."""
        opposed = [
            item
            for item in PROFITS
            if item in self.revisions and self.revisions[item].change * self.revision < 0
        ]
        return [self.revised_item, *opposed] if self.revised_item else []

    @property
    def revision(self) -> float:
        """The signed size of that revision, or 0."""
        return self.revisions[item].change if (item := self.revised_item) else 0.0


def read_disclosures(as_of: AsOf, after: date, codes: Collection[str]) -> list[Disclosure]:
    """What the companies disclosed after one day and up to the reader's, by code."""
    recent = as_of.statements(codes, first=after + timedelta(days=1))["code"].unique().to_list()
    if not recent:
        return []
    return digest_statements(as_of.statements(recent, first=after - _HISTORY), after)


def read_latest_disclosure(as_of: AsOf, code: str) -> Disclosure | None:
    """A company's latest results, with any revision since."""
    statements = as_of.statements([code], first=as_of.day - _HISTORY - timedelta(days=365))
    periods = corrected(statements)
    if periods.is_empty():
        return None
    latest = periods.filter(pl.col("period_end") == pl.col("period_end").max())
    disclosed: date = latest["first_disclosed_on"].sort()[0]
    return digest_statements(statements, disclosed - timedelta(days=1))[0]


def digest_statements(statements: pl.DataFrame, after: date) -> list[Disclosure]:
    """The news among statements disclosed after a day. A correction of a known period is none."""
    periods = _by_code(corrected(statements), "period_start", "first_disclosed_on")
    quarters = _by_code(single_quarters(statements).drop_nulls("period_start"), "period_start")
    forecasts = (
        statements.drop_nulls("forecast_year_end")
        .select("code", "disclosed_on", "forecast_year_end", *FORECAST_ITEMS)
        .rows_by_key("code", named=True)
    )
    latest = statements.group_by("code").agg(pl.col("disclosed_on").max()).sort("code")
    found = (
        _digest(
            code, day, after, periods.get(code, []), quarters.get(code, []), forecasts.get(code, [])
        )
        for code, day in latest.iter_rows()
    )
    return [each for each in found if each.period_end or each.revisions]


def _by_code(rows: pl.DataFrame, *columns: str) -> dict[str, list[_Row]]:
    return rows.select("code", "period_end", *columns, *ITEMS).rows_by_key("code", named=True)


def _digest(
    code: str,
    disclosed_on: date,
    after: date,
    periods: list[_Row],
    quarters: list[_Row],
    forecasts: list[_Row],
) -> Disclosure:
    end = max((row["period_end"] for row in periods), default=date.min)
    # A forecast of a year that is already reported says nothing any more.
    open_years = {row["forecast_year_end"] for row in forecasts if row["forecast_year_end"] > end}
    year_end = min(open_years, default=None)
    of_year = [row for row in forecasts if row["forecast_year_end"] == year_end]
    forecast = _standing(of_year)
    # Over a long span the year's first forecast may itself be news, and later ones revise it.
    base = max(after, of_year[0]["disclosed_on"]) if of_year else after
    earlier = _standing([row for row in of_year if row["disclosed_on"] <= base])
    compared = _compared(forecast, earlier)
    revisions = {item: pair for item, pair in compared.items() if pair.new != pair.old}
    first_told = [row["first_disclosed_on"] for row in periods if row["period_end"] == end]
    if min(first_told, default=after) <= after:
        return Disclosure(code, disclosed_on, revisions=revisions)

    books = _Books([*quarters, *periods], end)
    quarter = books.quarter(year_end)
    is_this_year = (
        year_end is not None and _whole_quarters(year_end - end) == 4 - (quarter or 0) % 4
    )
    return Disclosure(
        code,
        disclosed_on,
        period_end=end,
        quarter=quarter,
        growth=_compared(books.flows(0, 1), books.flows(4, 1)),
        progress=books.progress(quarter, forecast) if is_this_year and quarter else None,
        revisions=revisions,
        guidance=_compared(forecast, books.flows(0, 4)) if is_this_year and quarter == 4 else {},
    )


def _standing(forecasts: list[_Row]) -> dict[str, float]:
    """The last figure given for each item."""
    given = ((item, row[f"forecast_{item}"]) for row in forecasts for item in ITEMS)
    return {item: amount for item, amount in given if amount is not None}


def _compared(new: dict[str, float], old: dict[str, float]) -> dict[str, Comparison]:
    return {item: Comparison(new[item], old[item]) for item in ITEMS if item in new and item in old}


def _whole_quarters(span: timedelta) -> int | None:
    quarters = round(span.days / _QUARTER_DAYS)
    return quarters if abs(span.days - quarters * _QUARTER_DAYS) <= _SLACK_DAYS else None


class _Books:
    """A company's flows, by length and by how many quarters before its latest period they end."""

    def __init__(self, periods: list[_Row], end: date) -> None:
        self._end = end
        self._flows: dict[tuple[int | None, int | None], dict[str, float]] = {}
        for row in periods:
            back = _whole_quarters(end - row["period_end"])
            length = _whole_quarters(row["period_end"] - (row["period_start"] or row["period_end"]))
            flows = self._flows.setdefault((back, length), {})
            flows.update({item: row[item] for item in ITEMS if row[item] is not None})

    def flows(self, back: int, length: int) -> dict[str, float]:
        """The flows of `length` quarters: as reported, or else as the sum of single quarters."""
        singles = [self._flows.get((back + step, 1), {}) for step in range(length)]
        summed = {
            item: sum(single[item] for single in singles)
            for item in ITEMS
            if all(item in single for single in singles)
        }
        return summed | self._flows.get((back, length), {})

    def quarter(self, year_end: date | None) -> int | None:
        """Which quarter of its fiscal year the latest period ends, if anything tells."""
        since_year = [back for back, length in self._flows if length == 4 and back is not None]
        if 0 in since_year:
            return 4
        if year_end and (left := _whole_quarters(year_end - self._end)) is not None:
            return 4 - left % 4
        return (min(since_year) - 1) % 4 + 1 if since_year else None

    def progress(self, quarter: int, forecast: dict[str, float]) -> Progress | None:
        """That of operating profit, or of net income for a company that forecasts none."""
        so_far = self.flows(0, quarter)
        items = [item for item in PROFITS if item in so_far and forecast.get(item, 0) > 0]
        if quarter == 4 or not items:
            return None
        item, shares = items[0], []
        for back in range(4, 4 * _PACE_YEARS + 1, 4):
            then, year = self.flows(back, quarter), self.flows(back + quarter - 4, 4)
            if item in then and year.get(item, 0) > 0:
                shares.append(then[item] / year[item])
        usual = median(shares) if len(shares) >= _FEWEST_PACE_YEARS else None
        return Progress(item, so_far[item] / forecast[item], usual)
