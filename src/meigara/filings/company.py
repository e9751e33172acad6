"""What one company's filings say, gathered for its page."""

from collections.abc import Sequence
from dataclasses import dataclass

from meigara.filings.as_of import Comparison, FilingsAsOf, Report, reports_among
from meigara.filings.documents import Filing, Passage, Section

SHOWN: tuple[Section, ...] = ("business", "risks")


@dataclass(frozen=True)
class CompanyFilings:
    """A company's filings, the newest first, and the text of `report`.

    That is the latest annual report or, without one, the latest periodic one. `comparisons` are
    its changes, and those of the latest report since. `warning` is the newest report's filing, if
    that has a going-concern warning. `segmented` is the filing whose segments are shown.
    """

    code: str
    filings: list[Filing]
    report: Report | None
    passages: list[Passage]
    comparisons: list[Comparison]
    warning: Filing | None
    segmented: Filing | None = None

    def of(self, section: Section) -> list[Passage]:
        return [passage for passage in self.passages if passage.section == section]


def company_filings(
    filings: FilingsAsOf,
    code: str,
    sections: Sequence[Section] = SHOWN,
    compared: Sequence[Section] = SHOWN[::-1],
) -> CompanyFilings:
    """The text of `sections`, and the changes in `compared`."""
    listed = filings.filings([code])
    reports = reports_among(listed)
    if not reports:
        passages = filings.passages([x.filing_id for x in listed if not x.withdrawn_on], sections)
        return CompanyFilings(code, listed[::-1], None, passages, [], None)
    latest = reports[-1]
    report = filings.latest_annual(code) or latest
    found = (filings.changes(each, compared) for each in dict.fromkeys([report, latest]))
    # An amendment of one part alone says nothing of the warning.
    whole = latest.source_of("going_concern") or latest.source_of("mdna") or latest.first
    return CompanyFilings(
        code,
        listed[::-1],
        report,
        filings.text(report, sections),
        [each for each in found if each and each.sections],
        whole if whole.going_concern else None,
        filings.segments(code),
    )
