"""EDINET's reports and list entries, as filings."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from typing import Any

from meigara.errors import InputError
from meigara.filings.documents import (
    PERIODIC,
    SECTIONS,
    Document,
    Filing,
    Holding,
    Kind,
    LeftOutError,
    Section,
)
from meigara.filings.reading import going_concern
from meigara.filings.reading.figures import tagged_figures
from meigara.filings.reading.paragraphs import cleaned, digest, passages
from meigara.filings.reading.topics import edinet_topics
from meigara.filings.reading.xbrl import Instance
from meigara.market.codes import normalise_code

Entry = Mapping[str, Any]  # one of the `results` of EDINET's list of a day

DOCUMENT_ID = re.compile(r"S[0-9][0-9A-Z]{6}")
_VIEWER = "https://disclosure2.edinet-fsa.go.jp/WZEK0040.aspx?{}"
# By `docTypeCode`. The amendment of each has the code ten higher.
_TYPES: dict[int, Kind] = {
    120: "annual",
    140: "quarterly",
    160: "half_year",
    180: "current",
    220: "buyback",
    350: "large_holding",
}
_FORMS: dict[str, Kind] = {
    "asr": "annual",
    "ssr": "half_year",
    "esr": "current",
    "sbr": "buyback",
    "lvh": "large_holding",
    **{f"q{quarter}r": "quarterly" for quarter in range(1, 6)},
}
_TITLES: dict[Kind, str] = {
    "annual": "有価証券報告書",
    "half_year": "半期報告書",
    "quarterly": "四半期報告書",
    "current": "臨時報告書",
    "buyback": "自己株券買付状況報告書",
    "large_holding": "大量保有報告書",
}
_MEMBER = re.compile(
    r"jp\w{9}-(?P<form>\w{3})-\d{3}_(?P<filer>\w+)-\d+_[\d-]{10}_(?P<count>\d+)_(?P<day>[\d-]{10})"
)
# The text blocks that are kept of a periodic report, by their names less `TextBlock`.
_BLOCKS: dict[Section, str] = {
    "business": "DescriptionOfBusiness",
    "risks": "BusinessRisks",
    "mdna": "(?:ManagementAnalysis|Analysis)OfFinancialPositionOperatingResultsAndCashFlows"
    "|OverviewOfBusinessResults",
    "policy": "BusinessPolicyBusinessEnvironmentIssuesToAddressEtc",
    "segments": r"NotesSegmentInformation\w*FinancialStatements\w*",
    "customers": "InformationForEachOfMainCustomers|InformationAboutMajorCustomersIFRS",
    "dividends": "DividendPolicy",
    "shareholdings": "MajorShareholders|Shareholdings",
    "going_concern": r"\w*GoingConcern\w*",
    "other": r"ResearchAndDevelopmentActivities|CriticalContracts\w*"
    r"|OverviewOfCapitalExpendituresEtc|NotesSignificant\w*(?:EventsAfter|SubsequentEvents)\w*",
}


def entry_kind(entry: Entry) -> Kind | None:
    """The kind of a list entry. None for a fund's, a blanked one, or any other document."""
    code = str(entry.get("docTypeCode") or "")
    kind = _TYPES.get(int(code)) or _TYPES.get(int(code) - 10) if code.isdecimal() else None
    return kind if kind == "large_holding" or entry.get("ordinanceCode") == "010" else None


def withdrawals(entries: Iterable[Entry], seen_on: date) -> dict[str, date]:
    """The day of each withdrawal, by document id.

    A notice gives the day. An entry that is merely marked as withdrawn has lost its dates, and
    counts from `seen_on`.
    """
    found: dict[str, date] = {}
    for entry in entries:
        status = entry.get("withdrawalStatus")
        if status in ("1", "2") and (
            target := entry.get("parentDocID" if status == "1" else "docID")
        ):
            noticed = entry.get("submitDateTime") if status == "1" else None
            day = _day(entry.get("opeDateTime") or noticed) or seen_on
            found[str(target)] = min(day, found.get(str(target), day))
    return found


def matching_entry(instance: Instance, entries: Iterable[Entry]) -> Entry | None:
    """The one entry of the same filer, day and kind as a report whose id is not known."""
    if not (named := _MEMBER.match(instance.member)):
        return None
    alike = {
        entry["docID"]: entry
        for entry in entries
        if entry.get("edinetCode") == named["filer"]
        and str(entry.get("submitDateTime")).startswith(named["day"])
        and entry_kind(entry) == _kind(instance)
        and amends_by_type(entry) == _is_amendment(instance)
    }
    return alike.popitem()[1] if len(alike) == 1 else None


def read_edinet(
    instance: Instance,
    entry: Entry | None = None,
    *,
    document_id: str | None = None,
    code: str | None = None,
    filed_on: date | None = None,
) -> Document:
    """A report as a filing, dated by its list entry, else by its member's name, else `filed_on`.

    The cover's date comes last, and never for an amendment, which keeps that of its original.
    `code` serves where neither the report nor its entry has one.
    """
    entry, named = entry or {}, _MEMBER.match(instance.member)
    kind = entry_kind(entry) or _kind(instance)
    if kind is None or instance.member.startswith("jpsps"):
        raise LeftOutError("other_report")
    day = _day(entry.get("submitDateTime")) or _day(named and named["day"]) or filed_on
    is_amendment = amends_by_type(entry) or _is_amendment(instance)
    day = day or (None if is_amendment else _day(instance.value("FilingDateCoverPage")))
    if day is None:
        raise LeftOutError("no_filing_day")
    code = _code(instance, entry, kind) or code
    if code is None:
        raise LeftOutError("no_stock")
    holding = _holding(instance, entry) if kind == "large_holding" else None
    texts = list(_holder_texts(instance, holding) if holding else _texts(instance, kind))
    period_end = _day(instance.value("CurrentPeriodEndDateDEI")) if kind in PERIODIC else None
    count = instance.value("NumberOfSubmissionDEI")
    fingerprint = digest(code, day, kind, is_amendment, count, period_end or texts)
    source_id = entry.get("docID") or document_id
    parent = entry.get("parentDocID") or instance.value(
        "IdentificationOfDocumentSubjectToAmendmentDEI"
    )
    title = instance.value("DocumentTitleCoverPage") or _TITLES[kind]
    names = (fact.name for fact in instance.facts)
    figures, segments = tagged_figures(instance) if period_end else ({}, ())
    filing = Filing(
        market="jp",
        filing_id=source_id or f"{code}-{day}-{fingerprint[:8]}",
        source_id=source_id,
        code=code,
        date=day,
        kind=kind,
        title=cleaned(str(entry.get("docDescription") or ""))
        or "訂正" * (is_amendment and "訂正" not in title) + title,
        period_end=period_end,
        url=_VIEWER.format(source_id) if DOCUMENT_ID.fullmatch(source_id or "") else None,
        is_amendment=is_amendment,
        amends=parent if is_amendment else None,
        topics=edinet_topics(entry.get("currentReportReason"), names, texts)
        if kind == "current"
        else (),
        going_concern=going_concern.warning(texts) if kind in PERIODIC else None,
        holding=holding,
        segments=segments,
    )
    start = _day(instance.value("CurrentFiscalYearStartDateDEI"))
    if not (figures and start and period_end and start < period_end <= day):
        return Document(filing, fingerprint, texts)
    period = {"period_start": start, "period_end": period_end}
    return Document(filing, fingerprint, texts, {**period, **figures})


def _kind(instance: Instance) -> Kind | None:
    named, title = _MEMBER.match(instance.member), instance.value("DocumentTitleCoverPage") or ""
    # The first half-year reports of 2024 came on the old quarterly form, so the title goes first.
    titled = (kind for kind, name in _TITLES.items() if title.removeprefix("訂正").startswith(name))
    return next(titled, None) or (_FORMS.get(named["form"]) if named else None)


def _code(instance: Instance, entry: Entry, kind: Kind) -> str | None:
    # The filer of a large holding is the holder, and so is its `secCode`.
    if kind == "large_holding":
        written = instance.value("SecurityCodeOfIssuer")
    else:
        written = instance.value("SecurityCodeDEI") or entry.get("secCode")
    return normalise_code(str(written or ""), "jp")


def _is_amendment(instance: Instance) -> bool:
    return instance.value("AmendmentFlagDEI") == "true"


def amends_by_type(entry: Entry) -> bool:
    """Whether a list entry is that of an amendment."""
    return entry_kind(entry) is not None and int(entry["docTypeCode"]) not in _TYPES


def _texts(instance: Instance, kind: Kind) -> Iterator[tuple[Section, str]]:
    blocks: dict[Section, list[list[str]]] = {section: [] for section in SECTIONS}
    for fact in instance.facts:
        name = fact.name.removesuffix("TextBlock")
        if name == fact.name or "CoverPage" in name:
            continue
        # A note of the year before is tagged too, in a context of its own.
        if not fact.context.startswith("Prior") and (section := _section(name, kind)):
            blocks[section].append(instance.paragraphs(fact))
    for section, found in blocks.items():
        for text in dict.fromkeys(text for block in found for text in passages(block)):
            yield section, text


def _section(name: str, kind: Kind) -> Section | None:
    if kind not in PERIODIC:
        return "other"
    return next((section for section, names in _BLOCKS.items() if re.fullmatch(names, name)), None)


def _holding(instance: Instance, entry: Entry) -> Holding:
    def ratio(name: str) -> float | None:
        """The joint total has the bare context. A lone holder may have none."""
        facts = [fact for fact in instance.facts if fact.name == name]
        whole = [fact for fact in facts if "Member" not in fact.context] or facts
        with suppress(ValueError):
            if len(whole) == 1 and 0 <= (value := float(whole[0].value)) <= 1:
                return value
        return None

    return Holding(
        instance.value("FilerNameInJapaneseDEI") or cleaned(entry.get("filerName") or "") or None,
        ratio("HoldingRatioOfShareCertificatesEtc"),
        ratio("HoldingRatioOfShareCertificatesEtcPerLastReport"),
    )


def _holder_texts(instance: Instance, holding: Holding) -> Iterator[tuple[Section, str]]:
    labels = {"PurposeOfHolding": "保有目的", "ActOfMakingImportantProposalEtc": "重要提案行為等"}
    ratios = {"株券等保有割合": holding.ratio, "直前の報告書の保有割合": holding.previous_ratio}
    lines = [
        *([f"提出者: {holding.holder}"] if holding.holder else []),
        *(f"{label}: {ratio:.2%}" for label, ratio in ratios.items() if ratio is not None),
        *(f"{labels[fact.name]}: {fact.value}" for fact in instance.facts if fact.name in labels),
    ]
    return (("shareholdings", text) for text in passages(dict.fromkeys(lines)))


def _day(text: object) -> date | None:
    try:
        return date.fromisoformat(str(text)[:10]) if text else None
    except ValueError:
        raise InputError(f"{str(text)[:40]!r} is not a date as EDINET writes one.") from None
