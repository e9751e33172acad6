"""A filing, and the passages that its text is cut into."""

import datetime as dt
from dataclasses import dataclass, field, replace
from typing import Literal, Self, get_args

from meigara.settings.markets import MarketId

Kind = Literal["annual", "half_year", "quarterly", "current", "buyback", "large_holding"]
Section = Literal[
    "business",
    "risks",
    "mdna",
    "policy",
    "segments",
    "customers",
    "dividends",
    "shareholdings",
    "going_concern",
    "other",
]
# `doubt` is the accounts' own warning. `events` is Japan's milder one, given among the risks.
GoingConcern = Literal["doubt", "events"]
SECTIONS: tuple[Section, ...] = get_args(Section)
PERIODIC: tuple[Kind, ...] = ("annual", "half_year", "quarterly")


class LeftOutError(Exception):
    """A sound document of no use here, such as a fund's. Its text is a key of `left_out` words."""


@dataclass(frozen=True)
class Holding:
    """What a large holder reports. Ratios are fractions, of all joint holders together."""

    holder: str | None
    ratio: float | None
    previous_ratio: float | None


@dataclass(frozen=True)
class Segment:
    """A part of the business. `name` is the English one in its tag, and `name_ja` its label.

    `share` is the part of the company's sales that its `sales` are. The year before is as this
    report restates it. `profit` is by whatever measure the company uses for segments.
    """

    name: str
    sales: float
    share: float
    sales_year_before: float | None = None
    profit: float | None = None
    name_ja: str | None = None

    @property
    def growth(self) -> float | None:
        before = self.sales_year_before
        return self.sales / before - 1 if before and before > 0 else None


@dataclass(frozen=True)
class Filing:
    """One document, known from `date`, the day on which it was filed.

    `source_id` is the regulator's id, where known. `filing_id` is the same, or else one made from
    the content, and never changes once stored. `absent` names what the document only points to:
    sections, or `release`. `topics` say what a current report is about. `new_risks` are the
    passages that state a risk which the report before did not.
    """

    market: MarketId
    filing_id: str
    code: str
    date: dt.date
    kind: Kind
    title: str
    source_id: str | None = None
    period_end: dt.date | None = None
    url: str | None = None
    is_amendment: bool = False
    amends: str | None = None
    withdrawn_on: dt.date | None = None
    sections: tuple[Section, ...] = ()
    absent: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    going_concern: GoingConcern | None = None
    holding: Holding | None = None
    new_risks: tuple[int, ...] = ()
    segments: tuple[Segment, ...] = ()

    def as_of(self, day: dt.date) -> Self:
        """The filing without a withdrawal that came after `day`."""
        is_later = self.withdrawn_on and self.withdrawn_on > day
        return replace(self, withdrawn_on=None) if is_later else self


@dataclass(frozen=True)
class Passage:
    """A paragraph or a few, one to a line. Passages are numbered from 1 through the filing."""

    filing_id: str
    section: Section
    passage: int
    text: str

    @property
    def reference(self) -> str:
        """The name that it keeps for ever."""
        return f"{self.filing_id}#{self.passage}"


@dataclass(frozen=True)
class Document:
    """A filing as read. `fingerprint` recognises it when it comes again without its id.

    `statement` is its period and tagged figures, by the names of a statement's fields.
    """

    filing: Filing
    fingerprint: str
    texts: list[tuple[Section, str]] = field(default_factory=list)
    statement: dict[str, dt.date | float] = field(default_factory=dict)
