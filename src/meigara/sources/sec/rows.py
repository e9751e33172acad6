"""A company's filings as statement rows, each as its own filing gave it.

1. Filings are read oldest first, so that a row rests on nothing filed after it.
2. Each period of a filing yields its revenue, its other items, its debt and its dividend.
3. A later filing may repeat a period in a note, under a lesser tag. That replaces nothing.
4. A row holds what is new or restated, and what a filing confirms after a restatement.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple

import polars as pl

from meigara.market.tables import FLOW_ITEMS, STATEMENTS
from meigara.sources.sec import items
from meigara.sources.sec.debt import debt
from meigara.sources.sec.facts import Filing, Period, Tags
from meigara.sources.sec.revenue import lines, revenue
from meigara.sources.sec.shares import PUBLIC_FLOAT, is_privately_held, share_count

# Raised when the same facts come to give other rows. A sync then fetches every filer once more.
CONVERSION = 2
_RECENT = timedelta(days=400)


class _Figure(NamedTuple):
    """An amount, and how it was read: a line of revenue, or the place among an item's readings."""

    amount: float
    line: str = ""
    place: int = 0


_Figures = dict[str, _Figure]


def statement_rows(filings: Sequence[Filing], code: str) -> pl.DataFrame:
    """The rows of one company's filings.

    `disclosed_on` is the day after `filed`: a filing has no time, and may have come after the
    close.
    """
    reader = _Reader()
    rows = [
        row
        | {
            "code": code,
            "disclosed_on": filing.filed + timedelta(days=1),
            # An amendment sorts after the report that it amends.
            "disclosure_id": f"{filing.form} {filing.accession}",
        }
        for filing in filings
        for row in reader.read(filing)
    ]
    return pl.DataFrame(rows, STATEMENTS.schema)


class _Reader:
    """What a company's earlier filings have said."""

    def __init__(self) -> None:
        self.filings: list[Filing] = []
        self.figures: dict[Period, _Figures] = {}
        self.balances: dict[date, Tags] = {}
        # How many filings have restated each flow, and how many had when a figure was last given.
        self.restatements: Counter[str] = Counter()
        self.given_after: dict[tuple[Period, str], int] = {}
        # Each line that last stood for under half of revenue, with that revenue for a day.
        self.parts: dict[str, float] = {}
        self.count: tuple[date, float | None] = date.min, None
        self.has_paid = False

    def read(self, filing: Filing) -> Iterator[dict[str, Any]]:
        self.filings.append(filing)
        for period in sorted(filing.flows):
            self._note_parts(filing.flows[period], period)
        found = {period: self._figures(filing, period) for period in sorted(filing.flows)}
        found = {period: each for period, each in found.items() if each.keys() & FLOW_ITEMS}
        if not found:
            return
        own = min(period for period in found if period.end == max(found).end)
        found = {
            period: self._sound(period, figures, found[own] if period.end < own.end else {})
            for period, figures in found.items()
        }
        self.restatements.update(
            {
                name
                for period, figures in found.items()
                for name, before in self.figures.get(period, {}).items()
                if name in FLOW_ITEMS and figures.get(name, before).amount != before.amount
            }
        )
        cover = self._cover(filing, own)
        for period, figures in found.items():
            row = self._news(period, figures) | (cover if period.end == own.end else {})
            if row:
                yield row | {"period_start": period.start, "period_end": period.end}
        self.balances[own.end] = filing.balances.get(own.end, {})

    def _note_parts(self, tags: Tags, period: Period) -> None:
        if whole := revenue(tags):
            small = (line for line, amount in lines(tags).items() if amount < whole.amount / 2)
            self.parts |= dict.fromkeys(small, whole.amount / period.days)
            if whole.amount / period.days >= self.parts.get(whole.line, 0) / 2:
                self.parts.pop(whole.line, None)

    def _figures(self, filing: Filing, period: Period) -> _Figures:
        tags, figures = filing.tags(period), _Figures()
        sales = revenue(tags)
        if sales and sales.amount / period.days < self.parts.get(sales.line, float("-inf")) / 2:
            sales = None
        if sales:
            figures["sales"] = _Figure(sales.amount, sales.line)
        earlier = (
            each for day, each in self.balances.items() if period.end - _RECENT < day < period.end
        )
        readings = items.flows(tags, sales.amount if sales else None) | items.balances(tags)
        readings["debt"] = (debt(tags, earlier),)
        if period.is_year:
            readings |= items.dividends(tags, has_paid=self.has_paid)
            self.has_paid |= any(readings["dividend_per_share"] + readings["dividend_total"])
        for name, each in readings.items():
            for place, amount in enumerate(each):
                if amount is not None:
                    figures[name] = _Figure(amount, place=place)
                    break
        return figures

    def _sound(self, period: Period, figures: _Figures, own: _Figures) -> _Figures:
        """Leave out what is read in a lesser way than before, or is another period's figure.

        A way that the filing's `own` period shares is no lesser: the company has changed its tags.
        """
        known = self.figures.get(period, {})
        # A note's table of quarters may date the second as the half year.
        others = [
            each for at, each in self.figures.items() if at.end == period.end and at != period
        ]

        def is_sound(name: str, now: _Figure) -> bool:
            before, usual = known.get(name, now), own.get(name)
            is_changed = name in FLOW_ITEMS and now.amount not in (before.amount, 0)
            if is_changed and any(each.get(name) == now for each in others):
                return False
            if usual and (usual.line, usual.place) == (now.line, now.place):
                return True
            if now.line != before.line:
                return now.amount >= before.amount
            return now.place <= before.place

        return {name: figure for name, figure in figures.items() if is_sound(name, figure)}

    def _news(self, period: Period, figures: _Figures) -> dict[str, Any]:
        known, news = self.figures.setdefault(period, {}), {}
        for name, figure in figures.items():
            is_current = self.given_after.get((period, name)) == self.restatements[name]
            if not is_current or known[name].amount != figure.amount:
                news[name] = figure.amount
            known[name], self.given_after[period, name] = figure, self.restatements[name]
        return news

    def _cover(self, filing: Filing, period: Period) -> dict[str, Any]:
        """The share count and the public float, which only the filing's own period gets."""
        counted_on, previous = self.count
        count = share_count(filing, period, previous if period.end - counted_on < _RECENT else None)
        if count is None or is_privately_held(self.filings):
            return {}
        self.count = period.end, count
        valued_on, value = filing.cover.get(PUBLIC_FLOAT, (None, 0))
        floated = {"public_float": value, "public_float_on": valued_on} if value > 0 else {}
        return {"shares_outstanding": count} | floated
