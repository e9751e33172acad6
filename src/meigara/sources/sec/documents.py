"""The SEC's documents: 10-Ks, 10-Qs and 8-Ks, with the exhibits that they point to.

A company's list is read again when a daily index names it, or after a month. A watched company's
is read every time, since the index of a day appears only late that night.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache, partial

from meigara.errors import SourceError
from meigara.filings.documents import Document
from meigara.filings.reading import sec
from meigara.filings.reading.topics import ROUTINE, sec_topics
from meigara.sources.filings.fetching import REACH, Attempts, Listed
from meigara.sources.job import SyncJob
from meigara.sources.sec.client import Edgar, archive_path, connect
from meigara.sources.sec.convert import Submitted
from meigara.sources.sec.filer import INDEX_MAY_BE_LATE_FOR, LOOK_AGAIN_AFTER, Filer

_FORMS = (*sec.KINDS, *(f"{form}/A" for form in sec.KINDS))
_BATCH_FILERS = 100
_MOST_EXHIBITS = 3


@dataclass(frozen=True)
class _List:
    code: str
    checked_on: date
    documents: list[Submitted]


@contextmanager
def opened(job: SyncJob, attempts: Attempts) -> Iterator["_Lists"]:
    """The SEC as a `Regulator`, for the filers that the market's sync has found."""
    with connect(job.workspace) as edgar:
        yield _Lists(job, edgar, attempts)


class _Lists:
    def __init__(self, job: SyncJob, edgar: Edgar, attempts: Attempts) -> None:
        self.job, self.edgar, self.attempts, self.today = job, edgar, attempts, job.today
        self.marks = job.marks("sec.documents", _List)
        self.lists = {int(cik): each for cik, each in self.marks.read().items()}
        filers = job.marks("sec.filer", Filer).read().items()
        # Of the filers that have had a ticker, the one last seen with it has it now.
        in_order = sorted((x.checked_on, int(cik), x) for cik, x in filers if not x.exclusion)
        self.ciks = {filer.code: (*filer.predecessors, cik) for _, cik, filer in in_order}
        self.codes = {cik: code for code, ciks in self.ciks.items() for cik in ciks}

    def update(self, codes: Sequence[str], *, is_brief: bool) -> None:
        if not is_brief:
            self._read_indexes()
        ciks = (cik for code in codes for cik in self.ciks.get(code, ()))
        due = [cik for cik in ciks if is_brief or self._is_due(cik)]
        fetch = self.attempts.guarding(self._list)
        self.job.work_around_failures("SEC lists", due, fetch, self._commit, _BATCH_FILERS)

    def listed(self) -> list[Listed]:
        found = {
            x.accession: Listed(
                x.accession,
                self.codes[cik],
                x.day,
                sec.KINDS[x.form.removesuffix("/A")],
                x.form.endswith("/A"),
                (cik, x),
            )
            for cik, each in sorted(self.lists.items())
            if cik in self.codes
            for x in each.documents
        }
        return list(found.values())

    def fetch(self, listed: Listed) -> Callable[[], Document] | None:
        cik, submitted = listed.details
        place = cik, submitted.accession
        if (content := self.edgar.document(*place, submitted.name)) is None:
            return None
        main = cache(lambda: sec.parse_file(content, submitted.name))

        def read(exhibits: Sequence[sec.SecFile] = ()) -> Document:
            return sec.read_sec(
                main(),
                exhibits,
                code=listed.code,
                filed_on=listed.date,
                accession=submitted.accession,
                url=f"https://www.sec.gov/{archive_path(*place, submitted.name)}",
                form=submitted.form,
                items=submitted.items.split(","),
            )

        def completed() -> Document:
            document = read()
            if not document.filing.absent or listed.kind == "quarterly":
                return document
            names = self.edgar.exhibits(*place, "EX-99" if listed.kind == "current" else "EX-13")
            bodies = {name: self.edgar.document(*place, name) for name in names[:_MOST_EXHIBITS]}
            files = [sec.parse_file(body, name) for name, body in bodies.items() if body]
            return read(files) if files else document

        return completed

    def _is_due(self, cik: int) -> bool:
        checked_on = self.lists[cik].checked_on if cik in self.lists else date.min
        return not self.today - LOOK_AGAIN_AFTER < checked_on <= self.today

    def _read_indexes(self) -> None:
        """Make due the filers that have filed since their lists were read."""
        marks, today = self.job.marks("sec.documents_index", date), self.today
        since = min(marks.read().get("read_on", today), today) - INDEX_MAY_BE_LATE_FOR
        oldest = min((each.checked_on for each in self.lists.values()), default=today)
        day = max(since, oldest, today - LOOK_AGAIN_AFTER)
        filers_on = self.attempts.guarding(partial(self.edgar.reported_on, forms=_FORMS))
        while day < today:
            ciks = (filers_on(day) if day.weekday() < 5 else None) or set()
            behind = (cik for cik in ciks & self.lists.keys() if self.lists[cik].checked_on <= day)
            self._commit({cik: replace(self.lists[cik], checked_on=date.min) for cik in behind})
            day += timedelta(days=1)
        marks.write({"read_on": today})

    def _list(self, cik: int) -> _List:
        if (found := self.edgar.submissions(cik)) is None:
            raise SourceError(f"The SEC has no submissions for CIK {cik}. Try again later.")
        documents = [
            each
            for each in found.documents(*_FORMS)
            if each.day >= self.job.until - REACH and not _is_routine(each)
        ]
        return _List(self.codes[cik], self.today, documents)

    def _commit(self, lists: dict[int, _List]) -> None:
        self.marks.write({str(cik): each for cik, each in lists.items()})
        self.lists |= lists


def _is_routine(submitted: Submitted) -> bool:
    """Whether an 8-K's items promise neither news nor an earnings release."""
    topics = sec_topics(submitted.items.split(","))
    return bool(submitted.items) and (ROUTINE - {"results"}).issuperset(topics)
