"""The revisions of each day's report: files under `data/reports/`, listed with their checksums."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import date, datetime
from itertools import count
from typing import Any

from meigara import clock
from meigara.storage.database import Database
from meigara.storage.parquet import failing
from meigara.storage.store import Store

FOLDER = "reports"


@dataclass(frozen=True)
class Draft:
    """A report in all its forms, not yet stored."""

    language: str
    markdown: str
    html: str
    digest: str
    figures: Mapping[str, Any]


@dataclass(frozen=True)
class StoredReport:
    """A row of the `reports` view. Paths are relative to the store's folder."""

    market: str
    date: date
    revision: int
    language: str
    markdown_path: str
    markdown_sha256: str
    html_path: str
    html_sha256: str
    digest: str
    figures: Mapping[str, Any]
    written_at: datetime


def add(store: Store, market: str, day: date, draft: Draft) -> StoredReport:
    """Store the day's next revision.

    If the caller's transaction is rolled back the files stay, unlisted, until the next attempt
    takes the same revision number and replaces them. Any other file keeps its number.
    """
    with store.database.transaction():
        earlier = latest(store, market, day)
        for revision in count(earlier.revision + 1 if earlier else 1):
            stem = f"{FOLDER}/{market}/{day}-r{revision}"
            if store.leftovers.is_free(f"{stem}.md") and store.leftovers.is_free(f"{stem}.html"):
                break
        report = StoredReport(
            market=market,
            date=day,
            revision=revision,
            language=draft.language,
            markdown_path=f"{stem}.md",
            markdown_sha256=store.leftovers.write(f"{stem}.md", draft.markdown.encode()),
            html_path=f"{stem}.html",
            html_sha256=store.leftovers.write(f"{stem}.html", draft.html.encode()),
            digest=draft.digest,
            figures=draft.figures,
            written_at=clock.now(),
        )
        store.database.insert("reports", [asdict(report)])
    return report


def latest(store: Store, market: str, day: date | None = None) -> StoredReport | None:
    """The newest revision of a day's report, or of the latest day that has one."""
    rows = store.database.rows(
        """SELECT * FROM reports WHERE market = :market AND date BETWEEN :first AND :last
           ORDER BY date DESC, revision DESC LIMIT 1""",
        market=market,
        first=day or date.min,
        last=day or date.max,
    )
    return StoredReport(**rows[0]) if rows else None


def intact(store: Store, report: StoredReport) -> bool:
    """Whether both of a revision's files are as they were written."""
    listed = {report.markdown_path: report.markdown_sha256, report.html_path: report.html_sha256}
    return not failing(store.root, listed)


def checksums(database: Database) -> dict[str, str]:
    """The checksum of each file of each revision, by path."""
    rows = database.rows(
        """SELECT markdown_path, markdown_sha256 FROM reports
           UNION SELECT html_path, html_sha256 FROM reports"""
    )
    return {row[0]: row[1] for row in rows}
