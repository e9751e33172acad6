"""A 10-K's segments, from the figures that are tagged within its HTML."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from math import isfinite
from typing import Any, NamedTuple

from meigara.filings.documents import Segment
from meigara.filings.reading.segments import segments_of

_SALES = (
    "us-gaap:Revenues",
    "us-gaap:RevenueFromContractWithCustomerExcludingAssessedTax",
    "us-gaap:RevenueFromContractWithCustomerIncludingAssessedTax",
)
_PROFIT = "us-gaap:OperatingIncomeLoss"
_AXIS = "us-gaap:StatementBusinessSegmentsAxis"
_BEFORE_ELIMINATIONS = ("srt:ConsolidationItemsAxis", "us-gaap:OperatingSegmentsMember")
_WHOLE = ""
_YEAR_DAYS = range(356, 378)


class _Year(NamedTuple):
    end: date
    member: str


def inline_segments(soup: Any) -> tuple[Segment, ...]:
    """The segments of the latest year. `soup` is the document as Beautiful Soup parsed it."""
    years = dict(_years(soup))
    amounts: dict[tuple[str, date], dict[str, float]] = defaultdict(dict)
    for fact in soup.find_all("ix:nonfraction", attrs={"name": [*_SALES, _PROFIT]}):
        with suppress(KeyError, ValueError):
            year = years[fact["contextref"]]
            written = f"{fact.get('sign', '')}{fact.get_text().strip()}e{fact.get('scale', 0)}"
            if isfinite(amount := float(written.replace(",", ""))):
                amounts[fact["name"], year.end].setdefault(year.member, amount)
    ends = sorted({end for _, end in amounts}, reverse=True)
    if not ends:
        return ()
    total = max(amounts[tag, ends[0]].get(_WHOLE, 0) for tag in _SALES)
    for tag in _SALES:
        if sales := {name: x for name, x in amounts[tag, ends[0]].items() if name != _WHOLE}:
            before = amounts[tag, ends[1]] if ends[1:] else {}
            return tuple(segments_of(sales, before, amounts[_PROFIT, ends[0]], total, {}))
    return ()


def _years(soup: Any) -> Iterator[tuple[str, _Year]]:
    """The contexts of a whole year, for the company or for one segment undivided."""
    for context in soup.find_all("xbrli:context"):
        members = context.find_all(re.compile("^xbrldi:"))
        axes = dict(
            {(x.get("dimension"), x.get_text().strip()) for x in members} - {_BEFORE_ELIMINATIONS}
        )
        if members and axes.keys() != {_AXIS}:
            continue
        with suppress(KeyError, ValueError):
            days = context.find_all(("xbrli:startdate", "xbrli:enddate"))
            start, end = (date.fromisoformat(day.get_text().strip()) for day in days)
            if (end - start).days in _YEAR_DAYS:
                yield context["id"], _Year(end, axes.get(_AXIS, _WHOLE).rpartition(":")[2])
