"""A company's XBRL facts, sorted into the filings that gave them.

A period is known by its `start` and `end` alone. `fy` and `fp` describe the filing, and `frame`
moves to the latest filing, so none of them is read.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple, NotRequired

from pydantic import BaseModel, FiniteFloat, TypeAdapter
from typing_extensions import TypedDict

REPORT_FORMS = ("10-K", "10-Q", "10-KT", "10-QT", "10-K/A", "10-Q/A")

# One to four quarters in days, wide enough for years of 52 or 53 weeks.
_YEAR = range(350, 381)
_LENGTHS = {*range(80, 121), *range(160, 201), *range(245, 291), *_YEAR}
_UNITS = ("USD", "shares", "USD/shares")

Tags = Mapping[str, float]


class Period(NamedTuple):
    """Periods sort by their end, and of one end the longest first."""

    end: date
    start: date

    @property
    def days(self) -> int:
        return (self.end - self.start).days

    @property
    def is_year(self) -> bool:
        return self.days in _YEAR


@dataclass
class Filing:
    """One report: its values by tag over each period, at each date, and on its cover."""

    filed: date
    form: str
    accession: str
    flows: dict[Period, dict[str, float]] = field(default_factory=dict)
    balances: dict[date, dict[str, float]] = field(default_factory=dict)
    cover: dict[str, tuple[date, float]] = field(default_factory=dict)

    def tags(self, period: Period) -> Tags:
        """The values over a period, and those at its end."""
        return self.balances.get(period.end, {}) | self.flows[period]


class _Fact(TypedDict):
    start: NotRequired[date | None]
    end: date
    val: FiniteFloat | None
    accn: str
    form: str | None
    filed: date


_FACTS = TypeAdapter(list[_Fact])


class _Concept(BaseModel):
    units: dict[str, list[Any]]


class CompanyFacts(BaseModel):
    """A `companyfacts` document: concepts by taxonomy and tag."""

    facts: dict[str, dict[str, _Concept]] = {}

    def filings(self) -> list[Filing]:
        """The 10-Ks and 10-Qs, oldest first. An amendment follows a report of the same day."""
        found: dict[str, Filing] = {}
        for taxonomy in ("us-gaap", "dei"):
            for tag, concept in self.facts.get(taxonomy, {}).items():
                facts = [fact for unit in _UNITS for fact in concept.units.get(unit, [])]
                for fact in _FACTS.validate_python(facts):
                    form, accession = fact["form"] or "", fact["accn"]
                    if form in REPORT_FORMS:
                        if accession not in found:
                            found[accession] = Filing(fact["filed"], form, accession)
                        _add(found[accession], tag, fact, is_cover=taxonomy == "dei")
        return sorted(found.values(), key=lambda each: (each.filed, each.form, each.accession))


def first(tags: Tags, *names: str) -> float | None:
    """The value of the first of these tags that is given."""
    return next((tags[name] for name in names if name in tags), None)


def given(tags: Tags, *names: str) -> list[float]:
    """The values of those of these tags that are given."""
    return [tags[name] for name in names if name in tags]


def _add(filing: Filing, tag: str, fact: _Fact, *, is_cover: bool) -> None:
    start, end, value = fact.get("start"), fact["end"], fact["val"]
    if value is None:
        return
    if is_cover:
        filing.cover[tag] = max((end, value), filing.cover.get(tag, (end, value)))
    elif start is None:
        filing.balances.setdefault(end, {})[tag] = value
    elif (end - start).days in _LENGTHS and end <= filing.filed:
        filing.flows.setdefault(Period(end, start), {})[tag] = value
