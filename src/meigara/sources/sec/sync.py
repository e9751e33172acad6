"""The US: the SEC's universe and statements, then Yahoo's prices for that universe.

1. The list of tickers gives the filers on an exchange.
2. The daily indexes name those that filed a report since the last sync.
3. Those, new ones, and any not looked at for a month are asked for their submissions.
4. Facts are fetched where that shows a report that the store lacks.
"""

from dataclasses import dataclass, replace
from datetime import date, timedelta

import holidays
import polars as pl

from meigara import clock
from meigara.errors import SourceError
from meigara.market.tables import LISTINGS, STATEMENTS
from meigara.sources.job import SyncJob
from meigara.sources.sec.client import Edgar, connect
from meigara.sources.sec.convert import Submissions
from meigara.sources.sec.facts import REPORT_FORMS
from meigara.sources.versions import new_versions
from meigara.sources.yahoo import client as yahoo
from meigara.sources.yahoo.sync import sync_prices
from meigara.storage import runs

BATCH_FILERS = 300
_DAY = timedelta(days=1)
_LOOK_AGAIN_AFTER = timedelta(days=30)
_ASK_NIGHTLY_FOR = timedelta(days=90)
_INDEX_MAY_BE_LATE_FOR = timedelta(days=4)
# A year's growth in twelve-month figures rests on reports from up to three years before.
_REPORTS_BEFORE_PRICES = timedelta(days=3 * 365)
_ORIGINAL_FORMS = tuple(form for form in REPORT_FORMS if not form.endswith("/A"))


@dataclass(frozen=True)
class Filer:
    """What is remembered of a filer.

    `last_report` is its newest report when facts were last fetched. `awaited_since` is the filing
    date of a report whose facts had not arrived then.
    """

    code: str
    name: str
    sector: str
    exclusion: str | None
    checked_on: date
    last_report: str | None = None
    awaited_since: date | None = None
    has_filed: bool = False

    def is_due(self, today: date) -> bool:
        is_awaited = today - (self.awaited_since or date.min) <= _ASK_NIGHTLY_FOR
        wait = _DAY if is_awaited else _LOOK_AGAIN_AFTER
        return self.has_filed or today - self.checked_on >= wait


_Visit = tuple[Filer, pl.DataFrame]
CLIENTS = (connect, yahoo.connect)


def sync(job: SyncJob) -> None:
    """Bring listings, statements and prices up to date."""
    with connect(job.workspace) as edgar, yahoo.connect(job.workspace) as prices:
        sync_prices(job, prices, _Loader(job, edgar).load())


class _Loader:
    def __init__(self, job: SyncJob, edgar: Edgar) -> None:
        self.job, self.edgar, self.today = job, edgar, job.today
        self.marks = job.marks("sec.filer", Filer)
        self.filers = {int(cik): filer for cik, filer in self.marks.read().items()}
        self.codes = self._codes()

    def load(self) -> list[str]:
        """Store statements and listings, and return the codes of the universe."""
        self._read_indexes()
        self.job.work_around_failures(
            "SEC filers", self._due(), self._visit, self._commit, BATCH_FILERS
        )
        current = [self.filers[cik] for cik in self.codes if cik in self.filers]
        universe = [filer for filer in current if not filer.exclusion]
        for reason in (filer.exclusion for filer in current if filer.exclusion):
            self.job.leave_out(LISTINGS, {reason: 1})
        self._save_listings(universe)
        self._note_pending(universe)
        return sorted({filer.code for filer in universe})

    def _codes(self) -> dict[int, str]:
        """Each filer's ticker. One with several classes keeps the ticker that it has."""
        tickers, sizes = self.edgar.tickers(), self.job.marks("sec.tickers", int)
        if not tickers or len(tickers) < sizes.read().get("count", 0) / 2:
            raise SourceError("The SEC's list of tickers is missing or short. Try again later.")
        sizes.write({"count": len(tickers)})
        held = {cik: filer.code for cik, filer in self.filers.items()}
        return {
            cik: held[cik] if held.get(cik) in codes else codes[0] for cik, codes in tickers.items()
        }

    def _due(self) -> list[int]:
        return [
            cik
            for cik, code in sorted(self.codes.items())
            if not (filer := self.filers.get(cik)) or filer.code != code or filer.is_due(self.today)
        ]

    def _read_indexes(self) -> None:
        """Flag the filers of each day before `until`, whose own filings count from the next."""
        marks = self.job.marks("sec.index", date)
        through = marks.read().get("through", self.today - _DAY)
        day = through = max(through, self.today - _LOOK_AGAIN_AFTER)
        while (day := day + _DAY) < min(self.job.until, self.today):
            if self._flag_filers(day) and through == day - _DAY:
                through = day
        marks.write({"through": through})

    def _flag_filers(self, day: date) -> bool:
        """Read a day's index, and say whether the day needs no more reading."""
        if day.weekday() >= 5:
            return True
        ciks = self.edgar.reported_on(day)
        if ciks is None and day not in holidays.country_holidays("US"):
            self.job.notes.append(runs.Note.of("filing_index_missing", {"day": day}, "info"))
            return self.today - day > _INDEX_MAY_BE_LATE_FOR
        behind = (
            cik for cik in self.filers.keys() & (ciks or ()) if self.filers[cik].checked_on <= day
        )
        self._remember({cik: replace(self.filers[cik], has_filed=True) for cik in behind})
        return True

    def _visit(self, cik: int) -> _Visit:
        code, known = self.codes[cik], self.filers.get(cik)
        found = self.edgar.submissions(cik)
        if found is None:
            raise SourceError(f"The SEC has no submissions for CIK {cik}. Try again later.")
        last_report = next((accession for _, accession in found.filed(*REPORT_FORMS)[-1:]), None)
        filer = Filer(code, found.name, found.sector, found.exclusion, self.today)
        if filer.exclusion:
            return filer, STATEMENTS.empty()
        filer = replace(filer, last_report=last_report)
        is_same = known and known.code == code and known.last_report == last_report
        if known and is_same and not known.awaited_since:
            return filer, STATEMENTS.empty()
        return self._with_facts(filer, found)

    def _with_facts(self, filer: Filer, submissions: Submissions) -> _Visit:
        rows, arrived = STATEMENTS.empty(), set[str]()
        if facts := self.edgar.statements(submissions.cik, filer.code):
            converted, arrived = facts
            self.job.leave_out(STATEMENTS, converted.left_out)
            rows = converted.rows
        # An amendment often has no figures at all, so none is waited for.
        newest = submissions.filed(*_ORIGINAL_FORMS)[-1:]
        awaited = next((filed for filed, accession in newest if accession not in arrived), None)
        recent = rows.filter(pl.col("disclosed_on") >= self.job.start - _REPORTS_BEFORE_PRICES)
        return replace(filer, awaited_since=awaited), recent

    def _commit(self, visits: dict[int, _Visit]) -> None:
        self.job.save(STATEMENTS, (rows for _, rows in visits.values()))
        self._remember({cik: filer for cik, (filer, _) in visits.items()})

    def _remember(self, filers: dict[int, Filer]) -> None:
        self.marks.write({str(cik): filer for cik, filer in filers.items()})
        self.filers |= filers

    def _save_listings(self, universe: list[Filer]) -> None:
        """The first list holds for all of the past. Later changes leave completed days alone."""
        if not universe:
            raise SourceError("No company on the SEC's list could be read. Try again later.")
        job, stored = self.job, self.job.stored.listings()
        completed = runs.latest_completed(job.store, job.market.id) or date.min
        day = max(job.market.calendar.latest_closed(clock.now()), completed + _DAY)
        rows = [{"code": f.code, "name": f.name, "sector": f.sector} for f in universe]
        snapshot = LISTINGS.conform(pl.DataFrame(rows)).unique("code", keep="first")
        job.save(LISTINGS, [new_versions(stored, snapshot, day) if stored.height else snapshot])
        # Versions dated by a clock that ran ahead must not bring back an old list on their day.
        for later in stored.filter(pl.col("valid_from") > day)["valid_from"].unique().sort():
            job.save(LISTINGS, [new_versions(job.stored.listings(), snapshot, later)])

    def _note_pending(self, universe: list[Filer]) -> None:
        since = self.today - _ASK_NIGHTLY_FOR
        late = sorted(
            filer.code for filer in universe if (filer.awaited_since or date.min) >= since
        )
        if late:
            figures = {"count": len(late), "codes": ", ".join(late[:5])}
            self.job.notes.append(runs.Note.of("facts_pending", figures, "info"))
        if failed := len(self._due()):
            self.job.notes.append(runs.Note.of("filers_failed", {"count": failed}))
