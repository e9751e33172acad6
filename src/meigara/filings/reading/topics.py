"""What a current report is about, from its legal clause or item. Words are in `words.toml`."""

import re
import unicodedata
from collections.abc import Iterable

from meigara.filings.documents import Section

# These make no news. Results have their own event, from the figures.
ROUTINE = frozenset({"voting", "share_awards", "results", "routine"})

# Each topic's numbers in 第19条第2項 of the disclosure ordinance (9-2 is 第9号の2), and what its
# text blocks have in their names.
_EDINET = {
    "voting": ("9-2", "ResolutionOfShareholdersMeeting"),
    "rejected": ("9-3", "Rejection"),
    "share_awards": ("2-2", "StockOptions"),
    "offering": ("1 2", "PublicOffering|PrivatePlacement"),
    "control": ("3", "ParentCompanies"),
    "major_shareholder": ("4", "MajorShareholder"),
    "squeeze_out": ("4-2 4-3 4-4", "ReverseStockSplit|DemandForSale"),
    "disaster": ("5 13", "Disaster"),
    "lawsuit": ("6 14", "Lawsuit|Litigation"),
    "deal": (
        "6-2 6-3 7 7-2 7-3 7-4 8 8-2 14-2 14-3 15 15-2 15-3 15-4 16 16-2",
        "Merger|TypeSplit|ShareExchange|AcquisitionOfSubsidiary|AcquisitionOfBusiness",
    ),
    "officers": ("9", "RepresentativeDirector"),
    "auditor": ("9-4", "IndependentAuditor"),
    "bankruptcy": ("10 17", "Bankruptcy"),
    "bad_debt": ("11 18", "Uncollectible"),
    "large_effect": ("12 19", "SignificantEffects"),
    "agreement": ("12-2 12-3", "CorporateShareholder"),
    "covenant": ("12-4 12-5 20 21", "FinancialCovenants"),
}
_SEC = {
    "agreement": "1.01 1.02",
    "bankruptcy": "1.03",
    "cyber": "1.05",
    "deal": "2.01",
    "results": "2.02",
    "debt": "2.03",
    "covenant": "2.04",
    "restructuring": "2.05",
    "impairment": "2.06",
    "listing": "3.01",
    "offering": "3.02",
    "holders_rights": "3.03",
    "auditor": "4.01",
    "restatement": "4.02",
    "control": "5.01",
    "officers": "5.02",
    "voting": "5.07",
}
_BY_CLAUSE = {
    number: topic for topic, (numbers, _) in _EDINET.items() for number in numbers.split()
}
_BY_ITEM = {item: topic for topic, items in _SEC.items() for item in items.split()}
_CLAUSE = re.compile(r"第(\d+)号(?:の(\d+))?")
_CITATION = re.compile(r"第19条第2項(?:第\d+号(?:の\d+)?|及び|並びに|および|同項|[、,])+")


def edinet_topics(
    reason: str | None, elements: Iterable[str], texts: Iterable[tuple[Section, str]]
) -> tuple[str, ...]:
    """By the list's `currentReportReason`, else the clause that the text cites, else the tags."""
    written = unicodedata.normalize("NFKC", reason or " ".join(text for _, text in texts))
    cited = " ".join(_CITATION.findall(written.replace(" ", "")))
    clauses = ["-".join(filter(None, numbers)) for numbers in _CLAUSE.findall(cited)]
    tags = " ".join(elements)
    found = [_BY_CLAUSE.get(clause, "other") for clause in clauses] or [
        topic for topic, (_, names) in _EDINET.items() if re.search(names, tags)
    ]
    return tuple(dict.fromkeys(found)) or ("other",)


def sec_topics(items: Iterable[str]) -> tuple[str, ...]:
    """By an 8-K's item numbers, such as `2.02`. Items 7.01, 8.01 and the like are `routine`."""
    return tuple(dict.fromkeys(_BY_ITEM[item] for item in items if item in _BY_ITEM)) or (
        "routine",
    )
