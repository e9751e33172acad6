"""The one reader of filings. It hands out none filed after its day."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl

from meigara.filings import tables
from meigara.filings.changes import COMPARED, Change, compare
from meigara.filings.documents import (
    PERIODIC,
    SECTIONS,
    Filing,
    Holding,
    Kind,
    Passage,
    Section,
    Segment,
)
from meigara.settings.markets import MarketId
from meigara.storage import reused_codes
from meigara.storage.store import Store

_COLUMNS = ", ".join(field.name for field in fields(Filing))
# Between annual reports a company lists only the risks that have changed.
_COMPARED_BETWEEN_YEARS: tuple[Section, ...] = ("going_concern", "risks")


@dataclass(frozen=True)
class Report:
    """A periodic report as it stands: the original, then its amendments, less any withdrawn."""

    filings: tuple[Filing, ...]

    @property
    def first(self) -> Filing:
        return self.filings[0]

    @property
    def period(self) -> date:
        return self.first.period_end or self.first.date

    def source_of(self, section: Section) -> Filing | None:
        """The latest of its filings that has the section."""
        return next((each for each in reversed(self.filings) if section in each.sections), None)


@dataclass(frozen=True)
class Comparison:
    """How a report differs from the one before. `sections` are those that could be compared."""

    report: Report
    previous: Report
    sections: tuple[Section, ...]
    changes: list[Change]


@dataclass(frozen=True)
class FilingsAsOf:
    """A market's filings as they could be known at the end of `day`.

    An amendment or a withdrawal counts from its own day. A reused code has only the filings of
    the company that has it on `day`. A reader for `date.max` sees every company's.
    """

    store: Store
    market: MarketId
    day: date

    @cached_property
    def beginnings(self) -> dict[str, date]:
        """The day from which each reused code's filings are its present company's."""
        is_of_store = self.day == date.max
        return {} if is_of_store else reused_codes.beginnings(self.store, self.market, self.day)

    def filings(self, codes: Collection[str] | None = None, first: date = date.min) -> list[Filing]:
        """The filings from `first` on, oldest first. Those withdrawn by now say so."""
        among = "" if codes is None else "AND code IN (SELECT value FROM json_each(:codes))"
        return self._select(f"date >= :first {among}", first=first, codes=list(codes or ()))

    def filing(self, filing_id: str) -> Filing | None:
        return next(iter(self._select("filing_id = :filing_id", filing_id=filing_id)), None)

    def reports(self, code: str, kinds: Collection[Kind] = PERIODIC) -> list[Report]:
        """A company's periodic reports, the oldest period first."""
        return reports_among(each for each in self.filings([code]) if each.kind in kinds)

    def latest_annual(self, code: str) -> Report | None:
        """The annual report of the latest year. An amendment of an older year is never that."""
        return next(reversed(self.reports(code, ["annual"])), None)

    def segments(self, code: str) -> Filing | None:
        """The filing whose `segments` are those of the latest annual report, if it tags any."""
        report = self.latest_annual(code)
        return next((x for x in reversed(report.filings) if x.segments), None) if report else None

    def text(self, report: Report, sections: Iterable[Section] = SECTIONS) -> list[Passage]:
        """A report's passages as amended, section by section."""
        sources = {name: each.filing_id for name in sections if (each := report.source_of(name))}
        found = self.passages({*sources.values()}, sources)
        kept = [each for each in found if sources[each.section] == each.filing_id]
        return sorted(kept, key=lambda each: list(sources).index(each.section))

    def passages(
        self, filing_ids: Collection[str], sections: Collection[Section] = SECTIONS
    ) -> list[Passage]:
        """The passages of some filings in order, even if those were amended or withdrawn since."""
        rows = self.scan(filing_ids).filter(pl.col("section").is_in(list(sections)))
        ordered = rows.select("filing_id", "section", "passage", "text").collect()
        return [Passage(*row) for row in ordered.sort("filing_id", "passage").iter_rows()]

    def scan(self, filing_ids: Collection[str]) -> pl.LazyFrame:
        """The rows of the view `passages` for some filings."""
        listed = self.store.database.rows(
            """SELECT filing_id, bundle FROM filings WHERE market = :market AND +date <= :day
               AND filing_id IN (SELECT value FROM json_each(:ids))""",
            market=self.market,
            day=self.day,
            ids=list(filing_ids),
        )
        rows = tables.scan(self.store, "passages", self.market, (row["bundle"] for row in listed))
        if rows is None:
            return pl.LazyFrame(schema=tables.PASSAGES.schema)
        return rows.filter(pl.col("filing_id").is_in([row["filing_id"] for row in listed]))

    def changes(self, report: Report, sections: Iterable[Section] = COMPARED) -> Comparison | None:
        """What changed since the last like report, risks first. None if there is no earlier one.

        A half-year or quarterly report is read for new risks alone, beside all that the company
        has filed since its last annual report. A section that either side lacks is not compared.
        """
        is_annual = report.first.kind == "annual"
        if not (baseline := baseline_of(report, self.filings([report.first.code]))):
            return None
        compared = tuple(
            section
            for section in sections
            if (is_annual or section in _COMPARED_BETWEEN_YEARS)
            and report.source_of(section)
            and any(each.source_of(section) for each in baseline)
        )
        before = [passage for each in baseline for passage in self.text(each, compared)]
        after = self.text(report, compared)
        changes = [
            change
            for section in compared
            for change in compare(_of(before, section), _of(after, section))
            if is_annual or change.passage in after
        ]
        return Comparison(report, baseline[-1], compared, changes)

    def _select(self, condition: str, **parameters: object) -> list[Filing]:
        rows = self.store.database.rows(
            f"""SELECT {_COLUMNS} FROM filings WHERE market = :market AND date <= :day
                AND {condition} ORDER BY date, is_amendment, filing_id""",
            market=self.market,
            day=self.day,
            **parameters,
        )
        began = self.beginnings if rows else {}
        own = (row for row in rows if row["date"] >= began.get(row["code"], date.min))
        return [self._filing(dict(row)) for row in own]

    def _filing(self, row: dict[str, Any]) -> Filing:
        row |= {name: tuple(value) for name, value in row.items() if isinstance(value, list)}
        row["holding"] = row["holding"] and Holding(**row["holding"])
        row["segments"] = tuple(Segment(**each) for each in row["segments"])
        return Filing(**row).as_of(self.day)


def reports_among(filings: Iterable[Filing]) -> list[Report]:
    """One company's periodic filings, given oldest first, gathered by the period reported on."""
    groups: dict[object, list[Filing]] = {}
    group_of: dict[str | None, object] = {}
    for filing in filings:
        # An amendment of an unknown report must not pass for the newest one.
        if filing.is_amendment and filing.amends not in group_of and not filing.period_end:
            continue
        key = group_of.get(filing.amends) or (filing.kind, filing.period_end or filing.date)
        group_of[filing.filing_id] = key
        if filing.kind in PERIODIC and not filing.withdrawn_on:
            groups.setdefault(key, []).append(filing)
    return sorted((Report(tuple(group)) for group in groups.values()), key=lambda x: x.period)


def baseline_of(report: Report, filings: Iterable[Filing]) -> list[Report]:
    """What a report is compared with, among its company's filings.

    That is the annual report before it and, unless it is one itself, the reports since.
    """
    kinds = ("annual",) if report.first.kind == "annual" else PERIODIC
    reports = reports_among(each for each in filings if each.kind in kinds)
    earlier = [each for each in reports if each.period < report.period]
    years = [place for place, each in enumerate(earlier) if each.first.kind == "annual"]
    return earlier[max(years, default=0) :]


def _of(passages: Sequence[Passage], section: Section) -> list[Passage]:
    return [each for each in passages if each.section == section]
