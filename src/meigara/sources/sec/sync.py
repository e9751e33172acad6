"""The US: the SEC's universe and statements, then Yahoo's prices for that universe.

1. The list of tickers gives the filers on an exchange.
2. The daily indexes name those that filed a report since the last sync.
3. Those, new ones, and any not looked at for a month are asked for their submissions.
4. Facts are fetched where that shows a report that the store lacks, or where an older
   conversion made the stored rows.
5. A filer that is new to a ticker either continues its former holder, or starts a new listing.
"""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta

import holidays
import polars as pl

from meigara import clock
from meigara.errors import SourceError
from meigara.market.tables import LISTINGS, STATEMENTS
from meigara.sources.job import SyncJob
from meigara.sources.market_data import change
from meigara.sources.sec import succession
from meigara.sources.sec.client import Edgar, connect
from meigara.sources.sec.convert import Submissions
from meigara.sources.sec.facts import REPORT_FORMS, Filing
from meigara.sources.sec.filer import (
    ASK_NIGHTLY_FOR,
    INDEX_MAY_BE_LATE_FOR,
    LOOK_AGAIN_AFTER,
    Filer,
)
from meigara.sources.sec.rows import CONVERSION, statement_rows
from meigara.sources.sec.shares import is_privately_held
from meigara.sources.versions import new_versions
from meigara.sources.yahoo import client as yahoo
from meigara.sources.yahoo.sync import sync_prices
from meigara.storage import runs
from meigara.storage.parquet import Partition

BATCH_FILERS = 300
_DAY = timedelta(days=1)
# A successor that nothing else gave away is known by its first report.
_LONGEST_HANDOVER = timedelta(days=135)
# A year's growth in twelve-month figures rests on reports from up to three years before.
_REPORTS_BEFORE_PRICES = timedelta(days=3 * 365)
_ORIGINAL_FORMS = tuple(form for form in REPORT_FORMS if not form.endswith("/A"))
# A proxy statement, a share offering or a spin-off: the public holds common shares.
_PUBLIC_FORMS = ("DEF 14A", "424B4", "10-12B")
_NO_COMMON = "only_notes"


@dataclass(frozen=True)
class _Visit:
    """A filer as now known, and all the `rows` that the reports named in `accessions` yield."""

    filer: Filer
    rows: pl.DataFrame = field(default_factory=STATEMENTS.empty)
    accessions: frozenset[str] = frozenset()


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
        completed = runs.latest_completed(job.store, job.market.id) or date.min
        # Changes of the list count from this day, and so leave completed days alone.
        self.day = max(job.market.calendar.latest_closed(clock.now()), completed + _DAY)
        self.holders: dict[str, list[tuple[date, int]]] = {}
        for cik, filer in self.filers.items():
            for code in (filer.code, *filer.former_codes):
                if last_seen := filer.last_seen_as(code):
                    self.holders.setdefault(code, []).append((last_seen, cik))

    def load(self) -> list[str]:
        """Store statements and listings, and return the codes of the universe."""
        self._read_indexes()
        self.job.work_around_failures(
            "SEC filers", self._due(), self._visit, self._commit, BATCH_FILERS
        )
        current = [self.filers[cik] for cik in sorted(self.codes) if cik in self.filers]
        # While the SEC lists a ticker twice, it is the newer filer's.
        by_code = {filer.code: filer for filer in current if not filer.exclusion}
        universe = list(by_code.values())
        for reason in (filer.exclusion for filer in current if filer.exclusion):
            self.job.leave_out(LISTINGS, {reason: 1})
        self._save_listings(universe)
        self._note_pending(universe)
        return sorted(by_code)

    def _codes(self) -> dict[int, str]:
        """Each filer's ticker. One with several classes keeps the ticker that it has."""
        tickers, sizes = self.edgar.tickers(), self.job.marks("sec.tickers", int)
        if not tickers or len(tickers) < sizes.read().get("count", 0) / 2:
            raise SourceError("The SEC's list of tickers is missing or short. Try again later.")
        sizes.write({"count": len(tickers)})
        held = {cik: filer.code for cik, filer in self.filers.items()}
        succeeded = {(cik, f.code) for f in self.filers.values() for cik in f.predecessors}
        chosen = (
            (cik, held[cik] if held.get(cik) in codes else codes[0])
            for cik, codes in tickers.items()
        )
        return dict(pair for pair in chosen if pair not in succeeded)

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
        day = through = max(through, self.today - LOOK_AGAIN_AFTER)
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
            return self.today - day > INDEX_MAY_BE_LATE_FOR
        behind = (
            cik
            for cik, filer in self.filers.items()
            if filer.checked_on <= day and {cik, *filer.predecessors} & (ciks or set())
        )
        self._remember({cik: replace(self.filers[cik], has_filed=True) for cik in behind})
        return True

    def _visit(self, cik: int) -> _Visit:
        code, known = self.codes[cik], self.filers.get(cik)
        found = self.edgar.submissions(cik)
        if found is None:
            raise SourceError(f"The SEC has no submissions for CIK {cik}. Try again later.")
        filer = self._described(code, found, known)
        is_settled = known and known.code == code and known.last_report and not known.is_outdated
        if not is_settled and (not found.exclusion or found.only_lacks_reports):
            filer = self._placed(filer, found)
        if found.exclusion and not (filer.predecessors and found.only_lacks_reports):
            return _Visit(replace(filer, exclusion=found.exclusion))
        last_report = next((accession for _, accession in found.filed(*REPORT_FORMS)[-1:]), None)
        if known and is_settled and known.last_report == last_report and not known.awaited_since:
            stays_out = known.exclusion == _NO_COMMON and not found.filed(*_PUBLIC_FORMS)
            return _Visit(replace(filer, exclusion=_NO_COMMON if stays_out else None))
        return self._with_facts(replace(filer, last_report=last_report), found)

    def _described(self, code: str, found: Submissions, known: Filer | None) -> Filer:
        """The filer by its submissions, with what is remembered of its past."""
        filer = Filer(code, found.name, found.sector, None, self.today, conversion=CONVERSION)
        if known is None:
            return filer
        filer = replace(filer, predecessors=known.predecessors, former_codes=known.former_codes)
        if known.code == code:
            sector = found.sector if found.sic else known.sector
            return replace(
                filer, sector=sector, last_report=known.last_report, listed_on=known.listed_on
            )
        left = {known.code: known.checked_on} if known.last_report else {}
        return replace(filer, former_codes=known.former_codes | left)

    def _placed(self, filer: Filer, found: Submissions) -> Filer:
        """Settle whether the filer continues its ticker's former holder, or is a new listing."""
        if filer.predecessors or filer.listed_on:
            return filer
        others = [each for each in self.holders.get(filer.code, []) if each[1] != found.cik]
        if not others:
            return self._with_unseen_predecessor(filer, found)
        last_seen, cik = max(others)
        former = self.filers[cik]
        if filer.last_report and self.codes.get(cik) == filer.code:
            return filer  # both have held the ticker side by side
        if succession.takes_over(found, former.name, last_seen) or (
            not found.exclusion
            and succession.repeats_figures(self._filings(found.cik), self._filings(cik))
        ):
            sector = found.sector if found.sic else former.sector
            predecessors = (*former.predecessors, cik)
            return replace(
                filer, sector=sector, predecessors=predecessors, listed_on=former.listed_on
            )
        if found.exclusion:
            return filer
        versions = self.job.stored.listings().filter(code=filer.code, name=filer.name)
        since = (day for day in versions["valid_from"] if day and day > last_seen)
        return replace(filer, listed_on=min(since, default=self.day))

    def _with_unseen_predecessor(self, filer: Filer, found: Submissions) -> Filer:
        """Look for a predecessor that had left the list of tickers before the first sync."""
        for cik in succession.possible_predecessors(found):
            other = self.edgar.submissions(cik)
            if other and not other.exclusion and succession.is_namesake(found, other, filer.code):
                sector = found.sector if found.sic else other.sector
                return replace(filer, sector=sector, predecessors=(cik,))
        return filer

    def _filings(self, cik: int) -> list[Filing]:
        facts = self.edgar.facts(cik)
        return facts[0] if facts else []

    def _with_facts(self, filer: Filer, submissions: Submissions) -> _Visit:
        filings, why_none = self.edgar.facts(submissions.cik) or ([], None)
        for cik in reversed(filer.predecessors):
            filings = succession.continued(self._filings(cik), filings)
        rows = statement_rows(filings, filer.code)
        if why_none and rows.is_empty():
            self.job.leave_out(STATEMENTS, {why_none: 1})
        if is_privately_held(filings) and not submissions.filed(*_PUBLIC_FORMS):
            filer = replace(filer, exclusion=_NO_COMMON)
        # An amendment often has no figures at all, so none is waited for.
        newest = submissions.filed(*_ORIGINAL_FORMS)[-1:]
        arrived = {filing.accession for filing in filings if filing.flows or filing.balances}
        awaited = next((filed for filed, accession in newest if accession not in arrived), None)
        return _Visit(replace(filer, awaited_since=awaited), rows, frozenset(arrived))

    def _commit(self, visits: dict[int, _Visit]) -> None:
        fetched = [visit for visit in visits.values() if visit.accessions]
        if fetched:
            self._replace_statements(fetched)
        self._remember({cik: visit.filer for cik, visit in visits.items()})

    def _replace_statements(self, visits: list[_Visit]) -> None:
        """Store the visits' rows, and remove those of the same reports that are no longer made.

        Reports from before the history are left out, unless they are stored already.
        """
        job, disclosed = self.job, pl.col("disclosed_on")
        read = pl.DataFrame(
            [(visit.filer.code, each) for visit in visits for each in visit.accessions],
            ["code", "accession"],
            orient="row",
        )
        stored = (
            job.stored.statements(read["code"].unique().to_list())
            .with_columns(accession=pl.col("disclosure_id").str.split(" ").list.last())
            .join(read, read.columns, how="semi")
        )
        oldest = dict(stored.group_by("code").agg(disclosed.min()).iter_rows())

        def kept(visit: _Visit) -> pl.DataFrame:
            filer = visit.filer
            since = min(job.start - _REPORTS_BEFORE_PRICES, oldest.get(filer.code, date.max))
            rows = visit.rows.filter(disclosed >= since)
            return succession.from_listing_day(rows, filer.listed_on) if filer.listed_on else rows

        rows = pl.concat(map(kept, visits))
        stale = STATEMENTS.without(stored, rows)
        change(
            job.store,
            Partition(STATEMENTS.name, job.market.id),
            STATEMENTS,
            stale["disclosed_on"].unique(),
            lambda month: STATEMENTS.without(STATEMENTS.conform(month), stale),
        )
        job.save(STATEMENTS, [rows.unique(maintain_order=True)])

    def _remember(self, filers: dict[int, Filer]) -> None:
        self.marks.write({str(cik): filer for cik, filer in filers.items()})
        self.filers |= filers

    def _save_listings(self, universe: list[Filer]) -> None:
        """The first list holds for all of the past. Later changes leave completed days alone."""
        if not universe:
            raise SourceError("No company on the SEC's list could be read. Try again later.")
        job, stored = self.job, self.job.stored.listings()
        snapshot = LISTINGS.conform(
            pl.DataFrame([{"code": f.code, "name": f.name, "sector": f.sector} for f in universe])
        )
        if stored.is_empty():
            job.save(LISTINGS, [snapshot])
            return
        self._join_successors(stored, universe)
        listed_on = {filer.code: filer.listed_on for filer in universe if filer.listed_on}
        given = pl.col("code").replace_strict(listed_on, default=None, return_dtype=pl.Date)
        # Versions dated by a clock that ran ahead must not bring back an old list on their day.
        later = stored.filter(pl.col("valid_from") > self.day)["valid_from"].unique().sort()
        for day in (self.day, *later):
            job.save(LISTINGS, [new_versions(job.stored.listings(), snapshot, day)])
        unmarked = job.stored.listings().filter(
            pl.col("valid_from") >= given, pl.col("listed_on").is_null()
        )
        job.save(LISTINGS, [unmarked.with_columns(listed_on=given)])

    def _join_successors(self, stored: pl.DataFrame, universe: list[Filer]) -> None:
        """Name a recent delisting after the successor, so that its return is no new listing."""
        names = {filer.code: filer.name for filer in universe if filer.predecessors}
        gaps = (
            LISTINGS.in_order(stored)
            .unique("code", keep="last")
            .filter(
                pl.col("code").is_in(list(names)),
                pl.col("delisted_on") >= self.day - _LONGEST_HANDOVER,
            )
        )
        self.job.save(LISTINGS, [gaps.with_columns(name=pl.col("code").replace(names))])

    def _note_pending(self, universe: list[Filer]) -> None:
        since = self.today - ASK_NIGHTLY_FOR
        late = sorted(
            filer.code for filer in universe if (filer.awaited_since or date.min) >= since
        )
        if late:
            figures = {"count": len(late), "codes": ", ".join(late[:5])}
            self.job.notes.append(runs.Note.of("facts_pending", figures, "info"))
        if failed := len(self._due()):
            self.job.notes.append(runs.Note.of("filers_failed", {"count": failed}))
