"""Fetching a market's filings from its regulator, for as long as there is time.

1. Watched stocks come first: what is listed for them, then those documents.
2. Then the others: the last week's filings, then periodic reports, then the rest, each in the
   order of the stocks as given.

A stock gets its last two annual reports and what followed. What is left to do is worked out from
the store each time, so a load that is stopped anywhere resumes and ends the same.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Any, Protocol, TypeVar

from meigara import clock
from meigara.errors import InputError, SourceError
from meigara.filings.documents import PERIODIC, Document, Kind, LeftOutError
from meigara.filings.storing import stored_ids
from meigara.sources.filings.saving import save_documents
from meigara.sources.job import SyncJob
from meigara.sources.marks import Marks
from meigara.sources.service import quoted

_Item = TypeVar("_Item")
_Fetched = TypeVar("_Fetched")

# Two annual reports lie within this, even if the next is a month late.
REACH = timedelta(days=2 * 365 + 31)
RECENT = timedelta(days=7)
_BATCH = 25


class OutOfTimeError(Exception):
    """The time for filings is up. What came until then is stored."""


@dataclass
class Attempts:
    """What came of one sync's requests. None is begun after the `deadline`."""

    deadline: datetime | None
    answered: int = 0
    failures: list[SourceError] = field(default_factory=list)

    def guarding(self, fetch: Callable[[_Item], _Fetched]) -> Callable[[_Item], _Fetched]:
        def guarded(item: _Item) -> _Fetched:
            if self.deadline and clock.now() >= self.deadline:
                raise OutOfTimeError
            try:
                fetched = fetch(item)
            except SourceError as error:
                self.failures.append(error)
                raise
            self.answered += 1
            return fetched

        return guarded

    def require_an_answer(self) -> None:
        """Where everything has failed, it is the service that is down."""
        if self.failures and not self.answered:
            raise self.failures[-1]


@dataclass(frozen=True)
class Listed:
    """A document that the regulator lists. `details` are for whoever fetches it."""

    source_id: str
    code: str
    date: date
    kind: Kind
    is_amendment: bool
    details: Any = field(compare=False)

    def __str__(self) -> str:
        return self.source_id


class Regulator(Protocol):
    """EDINET or the SEC."""

    def update(self, codes: Sequence[str], *, is_brief: bool) -> None:
        """Bring its lists for these stocks up to date. If `is_brief`, do only what is quick."""

    def listed(self) -> list[Listed]:
        """The documents worth having among those lists."""

    def fetch(self, listed: Listed) -> Callable[[], Document] | None:
        """Download a document, and return what reads it. None if the regulator does not have it.

        Reading may fetch an exhibit. Any error of it but a `SourceError` is the document's.
        """


@dataclass
class Loader:
    """One sync's fetching. It raises `SourceError` or `InputError` where the service fails."""

    job: SyncJob
    regulator: Regulator
    attempts: Attempts
    watched: Sequence[str]
    others: Sequence[str]

    def load(self) -> bool:
        """Fetch what is lacking, and say whether the time was enough."""
        rounds = ((self.watched, True), ([*self.watched, *self.others], False))
        tried: set[Listed] = set()
        with suppress(OutOfTimeError):
            for codes, is_brief in (each for each in rounds if each[0]):
                self.regulator.update(codes, is_brief=is_brief)
                self.attempts.require_an_answer()
                due = [each for each in self.lacking(codes) if each not in tried]
                tried.update(due)
                fetch = self.attempts.guarding(self._read)
                self.job.work_around_failures("Filings", due, fetch, self._commit, _BATCH)
            return True
        self.attempts.require_an_answer()
        return False

    def lacking(self, codes: Sequence[str]) -> list[Listed]:
        """The documents still to fetch for some stocks, in order."""
        job, watched = self.job, set(self.watched)
        done = stored_ids(job.store, job.market.id) | self._passed_over().read().keys()
        by_code: dict[str, list[Listed]] = {code: [] for code in codes}
        for each in self.regulator.listed():
            if each.code in by_code and job.until - REACH <= each.date <= job.until:
                by_code[each.code].append(each)
        due = (x for found in by_code.values() for x in _wanted(found) if x.source_id not in done)
        return sorted(
            due,
            key=lambda x: (x.code not in watched, not self._is_recent(x), x.kind not in PERIODIC),
        )

    def _is_recent(self, listed: Listed) -> bool:
        return self.job.until - listed.date <= RECENT

    def _passed_over(self) -> Marks[str]:
        return self.job.marks("filings.passed_over", str)

    def _read(self, listed: Listed) -> Document | str:
        """The document, or why it is passed over for good."""
        read = self.regulator.fetch(listed)
        if read is None and self._is_recent(listed):
            raise SourceError(f"{listed} is listed, but is not to be had yet. Try again later.")
        if read is None:
            return "gone"
        try:
            return read()
        except SourceError:
            raise
        except (InputError, LeftOutError) as error:
            return quoted(self.job.workspace.redact(str(error)))
        except Exception as error:  # one filer's odd markup must not stop a market's night
            return f"it could not be read: {type(error).__name__}"

    def _commit(self, fetched: dict[Listed, Document | str]) -> None:
        job = self.job
        documents = [each for each in fetched.values() if isinstance(each, Document)]
        stored = save_documents(job.store, job.market.id, documents)
        job.added["filings"] += sum(each.outcome == "added" for each in stored)
        reasons = {str(listed): why for listed, why in fetched.items() if isinstance(why, str)}
        self._passed_over().write(reasons)
        job.left_out.update(("filings", why) for why in reasons.values())


def _wanted(found: Collection[Listed]) -> Iterator[Listed]:
    """A company's last two annual reports and what followed, oldest first."""
    years = sorted(each.date for each in found if each.kind == "annual" and not each.is_amendment)
    since = years[-2] if len(years) > 1 else date.min
    yield from sorted((x for x in found if x.date >= since), key=lambda x: (x.date, x.source_id))
