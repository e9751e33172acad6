"""EDINET's documents. It lists them by day alone, so the days' lists are kept as an index.

A list is rewritten until the day after, and is read again until then. Later corrections and
withdrawals come as notices in the list of their own day.
"""

# ruff: noqa: N815

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from meigara.errors import SourceError
from meigara.filings.documents import Document
from meigara.filings.reading import edinet, xbrl
from meigara.filings.reading.topics import ROUTINE, edinet_topics
from meigara.filings.storing import store_withdrawals, withdrawn_ids
from meigara.market.codes import normalise_code
from meigara.sources.edinet.client import Edinet, Entry, connect
from meigara.sources.filings.fetching import REACH, RECENT, Attempts, Listed
from meigara.sources.job import SyncJob

_SETTLED_AFTER = timedelta(days=2)
_BATCH_DAYS = 20


class _Kept(NamedTuple):
    """The fields of an entry that are needed later, under EDINET's names."""

    docID: str
    docTypeCode: str
    submitDateTime: str
    edinetCode: str | None
    secCode: str | None
    issuerEdinetCode: str | None
    parentDocID: str | None
    currentReportReason: str | None

    @property
    def entry(self) -> Entry:
        return self._asdict() | {"ordinanceCode": "010"}


@dataclass(frozen=True)
class _Day:
    read_on: date
    entries: list[_Kept]


@contextmanager
def opened(job: SyncJob, attempts: Attempts) -> Iterator["_Index"]:
    """EDINET as a `Regulator`."""
    with connect(job.workspace) as client:
        yield _Index(job, client, attempts)


class _Index:
    def __init__(self, job: SyncJob, client: Edinet, attempts: Attempts) -> None:
        self.job, self.client, self.attempts = job, client, attempts
        self.marks = job.marks("edinet.list", _Day)
        self.marks.remove_before(str(job.until - REACH))
        self.days = self.marks.read()
        self.asked: set[date] = set()

    def update(self, codes: Sequence[str], *, is_brief: bool) -> None:
        last = min(self.job.until, self.job.today)
        span = (last - timedelta(days=back) for back in range((RECENT if is_brief else REACH).days))
        due = [day for day in span if not self._is_settled(day) and day not in self.asked]
        self.asked.update(due)
        fetch = self.attempts.guarding(self._entries)
        self.job.work_around_failures("EDINET's lists", due, fetch, self._commit, _BATCH_DAYS)

    def listed(self) -> list[Listed]:
        # A later entry with the same id corrects the first.
        kept = {x.docID: x for _, day in sorted(self.days.items()) for x in day.entries}
        codes = {x.edinetCode: x.secCode for x in kept.values() if x.secCode}
        gone, found = withdrawn_ids(self.job.store, self.job.market.id), []
        for each in kept.values():
            kind = edinet.entry_kind(entry := each.entry)
            written = codes.get(each.issuerEdinetCode) if kind == "large_holding" else each.secCode
            if kind and each.docID not in gone and (code := normalise_code(written or "", "jp")):
                day = date.fromisoformat(each.submitDateTime)
                found.append(
                    Listed(each.docID, code, day, kind, edinet.amends_by_type(entry), entry)
                )
        return found

    def fetch(self, listed: Listed) -> Callable[[], Document] | None:
        if (content := self.client.document(listed.source_id)) is None:
            return None
        return lambda: edinet.read_edinet(
            xbrl.read_instance(content), listed.details, code=listed.code
        )

    def _is_settled(self, day: date) -> bool:
        kept = self.days.get(str(day))
        return kept is not None and day + _SETTLED_AFTER <= kept.read_on <= self.job.today

    def _entries(self, day: date) -> list[Entry] | None:
        entries = self.client.entries(day)
        if entries is None and day < self.job.today:
            raise SourceError(f"EDINET has no list for {day}. Check sources.edinet.base_url.")
        return entries

    def _commit(self, lists: dict[date, list[Entry]]) -> None:
        job, days = self.job, {}
        for day, entries in lists.items():
            kept = list(filter(None, map(_kept, entries)))
            days[str(day)] = _Day(job.today, kept)
            if gone := edinet.withdrawals(entries, job.today):
                store_withdrawals(job.store, job.market.id, gone)
        self.marks.write(days)
        self.days |= days


def _kept(entry: Entry) -> _Kept | None:
    """A listed company's report, or a large holder's, unless it is routine or cannot be had."""
    kind = edinet.entry_kind(entry)
    values = {name: str(entry[name]) if entry.get(name) else None for name in _Kept._fields}
    if kind == "large_holding":
        values["secCode"] = None  # which is the holder's
    is_listed = values["issuerEdinetCode" if kind == "large_holding" else "secCode"]
    topics = edinet_topics(values["currentReportReason"], (), ())
    if (
        not (kind and is_listed and edinet.DOCUMENT_ID.fullmatch(values["docID"] or ""))
        or entry.get("withdrawalStatus") in ("1", "2")
        or entry.get("disclosureStatus") in ("1", "2")
        or "0" in (entry.get("xbrlFlag"), entry.get("legalStatus"))
        or (kind == "current" and ROUTINE.issuperset(topics))
    ):
        return None
    try:
        values["submitDateTime"] = str(date.fromisoformat(str(values["submitDateTime"])[:10]))
    except ValueError:
        return None
    return _Kept._make(values.values())
