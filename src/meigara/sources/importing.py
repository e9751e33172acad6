"""Importing users' files: all of them in one transaction, or none."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import filterfalse
from pathlib import Path

import polars as pl

from meigara import clock
from meigara.errors import InputError
from meigara.filings.storing import store_withdrawals
from meigara.market.codes import normalise_code
from meigara.market.exchange import MARKETS
from meigara.market.filling import filled
from meigara.market.history import listed_on
from meigara.market.tables import LISTINGS, PRICES, SOURCE_TABLES, STATEMENTS, SourceTable
from meigara.progress import progress
from meigara.render.wording import Wording
from meigara.settings.markets import MarketId
from meigara.sources import removal
from meigara.sources.files.batch import joined, read_files
from meigara.sources.files.cells import DateOrder
from meigara.sources.files.findings import FilesRead, Options, some_of
from meigara.sources.files.opening import SUFFIXES, find_files
from meigara.sources.files.overlaps import with_site_bars
from meigara.sources.files.snapshots import implied_listings, relisted
from meigara.sources.filings.importing import FilingsRead, filings_among, read_filings
from meigara.sources.filings.saving import save_documents
from meigara.sources.market_data import Upserted, upsert
from meigara.storage.access import writing
from meigara.storage.as_of import AsOf
from meigara.storage.store import Store
from meigara.workspace import Workspace

# Tokyo delists some 0.3% of its companies in a month.
_USUAL_SHARE_DELISTED = 0.01
_FEW_DELISTED = 5


@dataclass(frozen=True)
class Imported:
    """What an import did.

    `sources` are the files of each table, and `left_out` counts rows by table and reason.
    `filings` counts documents by what became of them, and their `passages`, if any was given.
    """

    sources: dict[str, list[str]]
    stored: dict[str, Upserted]
    left_out: dict[tuple[str, str], int]
    skipped_files: list[str]
    notes: list[str]
    filings: Counter[str] | None


class ManyDelistedError(InputError):
    """An import would delist more stocks than is usual, and that was not agreed to."""

    def __init__(self, codes: list[str], listed: int, words: Wording) -> None:
        names = some_of(codes, words)
        super().__init__(
            words("import.many_delisted", count=len(codes), listed=listed, names=names)
        )
        self.codes = codes


def import_files(
    workspace: Workspace,
    market_id: MarketId,
    paths: Sequence[Path],
    *,
    code: str | None = None,
    filed_on: date | None = None,
    date_order: DateOrder | None = None,
    is_adjusted: bool | None = None,
    ask: Callable[[str], None] | None = None,
    without: Collection[Path] = (),
) -> Imported:
    """Read files and folders into a market's tables and filings. A bad file changes nothing.

    Nor does delisting unusually many stocks, unless `ask` is told of it and does not raise.
    `without` are those of the files that another reader has taken.
    """
    market = workspace.market(market_id)
    last_close, code = market.calendar.latest_closed(clock.now()), stored_code(code, market_id)
    options = Options(market, last_close, code, filed_on, date_order, is_adjusted)
    findings = FilesRead(Wording(workspace.settings.report.language, market.currency))

    files = find_files(paths, market_id)
    documents = filings_among(files, filed_on)
    filed = read_filings(documents, options, findings) if documents else None
    taken = {*without, *(file.path for file in documents)}
    others = [file for file in files if file.path not in taken]
    # What lies beside a filing in its folder, such as pictures, needs no mention.
    if any(file.is_named or file.suffix in SUFFIXES for file in others) or not taken:
        with progress("Reading", len(others)) as advance:
            read_files(others, options, findings, advance)
    if not taken:
        _check_anything_read(findings)

    plain = [part for part in findings.parts if not part.is_from_site]
    rows = {table: joined(table, plain, findings) for table in SOURCE_TABLES.values()}
    labels = [*(part.label for part in findings.parts), *(file.path.name for file in documents)]

    def store_all(agreed: list[str]) -> tuple[dict[str, Upserted], Counter[str] | None]:
        with writing(workspace, "import") as store, store.database.transaction():
            number = removal.next_import_number(store)
            stored = _store_tables(AsOf(store, market, date.max), rows, findings, agreed, number)
            counts, added = _store_filings(store, market_id, filed) if filed else (None, [])
            removal.add_import(store, market_id, number, some_of(labels, findings.words), added)
        return stored, counts

    try:
        stored, counts = store_all(agreed=[])
    except ManyDelistedError as many:
        if ask is None:
            raise
        ask(str(many))  # with the lock free, so that no night waits for the answer
        stored, counts = store_all(agreed=many.codes)
    sources = {
        name: list(dict.fromkeys(part.label for part in findings.parts if part.table.name == name))
        for name in stored
    }
    skipped = findings.skipped_files + findings.unknown_files
    return Imported(sources, stored, findings.left_out, skipped, findings.notes, counts)


def _store_tables(
    everything: AsOf,
    rows: dict[SourceTable, pl.DataFrame],
    findings: FilesRead,
    agreed: list[str],
    number: int,
) -> dict[str, Upserted]:
    store, market_id, known = everything.store, everything.market.id, everything.listings()
    listings = relisted(filled(LISTINGS, rows[LISTINGS], known), findings)
    listings = _with_spares(LISTINGS.conform(listings), known, findings)
    implied = implied_listings(listings, known, findings)
    _check_delistings(known, implied, listings, agreed, findings.words)
    _note_superseded(listings, known, findings)
    bars = with_site_bars(rows[PRICES], rows[STATEMENTS], everything, findings)
    rows = rows | {LISTINGS: listings, PRICES: bars}
    upsert(store, market_id, LISTINGS, implied, number)
    stored = {
        table.name: upsert(store, market_id, table, frame, number)
        for table, frame in rows.items()
        if frame.height
    }
    _note_unlisted(everything.listings(), rows, findings)
    _note_bars(everything, rows[PRICES], findings)
    if stored.keys() & {LISTINGS.name, PRICES.name}:
        _note_coverage(everything, findings)
    return stored


def _store_filings(
    store: Store, market: MarketId, filed: FilingsRead
) -> tuple[Counter[str], list[str]]:
    """Returns the counts of `Imported.filings`, and the ids of the filings that were added."""
    stored = save_documents(store, market, filed.documents)
    counts = Counter[str](each.outcome for each in stored)
    counts["withdrawn"] = store_withdrawals(store, market, filed.withdrawals)
    counts["left_out"], counts["passages"] = filed.left_out, sum(x.passages for x in stored)
    return counts, [each.filing_id for each in stored if each.outcome == "added"]


def stored_code(typed: str | None, market_id: MarketId) -> str | None:
    """The value of `--code` as the store has it."""
    code = normalise_code(typed or "", market_id)
    if typed is not None and code is None:
        raise InputError(
            f"--code {typed!r} is not a code of market {market_id}. "
            f"Write it as {MARKETS[market_id].codes.examples}."
        )
    return code


def _check_anything_read(findings: FilesRead) -> None:
    """An import that found nothing is a mistake, unless it can say what it left out."""
    if not (findings.parts or findings.left_out or findings.skipped_files):
        words = findings.words
        causes = findings.unknown_files[:1] or findings.notes or [words("import.all_empty")]
        raise InputError(words("import.nothing", why=words.joined(*causes)))


def _check_delistings(
    known: pl.DataFrame,
    implied: pl.DataFrame,
    listings: pl.DataFrame,
    agreed: list[str],
    words: Wording,
) -> None:
    """Count the stocks that a one-day list lacks, and those that gain a `delisted_on`."""
    after = pl.concat([known, implied, listings]).unique(LISTINGS.key, keep="last")
    listed, left = (
        {*listed_on(versions, [date.max - timedelta(days=1)])["code"]}
        for versions in (known, after)
    )
    gone = (listed - left) | {
        *implied.filter(pl.col("delisted_on") == pl.col("valid_from"))["code"]
    }
    count = len((listed or left) | gone)
    if len(gone - {*agreed}) > max(_FEW_DELISTED, _USUAL_SHARE_DELISTED * count):
        raise ManyDelistedError(sorted(gone), count, words)


def _note_superseded(listings: pl.DataFrame, known: pl.DataFrame, findings: FilesRead) -> None:
    undated = listings.filter(pl.col("valid_from").is_null())
    changed = undated.join(known, LISTINGS.schema.names(), "anti", nulls_equal=True)
    findings.note(
        "dated_listings", changed.join(known.drop_nulls("valid_from"), "code", "semi")["code"]
    )


def _with_spares(listings: pl.DataFrame, known: pl.DataFrame, findings: FilesRead) -> pl.DataFrame:
    codes = {*listings["code"], *known["code"]}
    spares = {row["code"]: row for row in findings.spare_listings if row["code"] not in codes}
    findings.note("sector_other", spares)
    return pl.concat([listings, pl.DataFrame(list(spares.values()), LISTINGS.schema)])


def _note_unlisted(
    listings: pl.DataFrame, rows: Mapping[SourceTable, pl.DataFrame], findings: FilesRead
) -> None:
    codes = {*rows[PRICES]["code"].unique(), *rows[STATEMENTS]["code"].unique()}
    findings.note("unlisted", sorted(codes - {*listings["code"]}))
    starts = listings.group_by("code").agg(pl.col("valid_from").fill_null(date.min).min())
    ends = rows[PRICES].group_by("code").agg(pl.col("date").max())
    findings.note(
        "before_listing",
        ends.join(starts, "code").filter(pl.col("date") < pl.col("valid_from"))["code"].sort(),
    )


def _note_bars(everything: AsOf, bars: pl.DataFrame, findings: FilesRead) -> None:
    days = bars.filter(pl.col("close") > 0)["date"].unique().sort()
    findings.note("closed_days", map(str, filterfalse(everything.market.calendar.is_open, days)))
    findings.note("unknown_splits", everything.unknown_basis(bars)["code"])


def _note_coverage(everything: AsOf, findings: FilesRead) -> None:
    """Warn now of what would otherwise fail the first night."""
    market, day = everything.market, everything.latest_trade_day()
    if day is None:
        return
    listed = listed_on(everything.listings(), [day])
    priced = listed.join(everything.prices(day), ["code", "date"], how="semi")
    if priced.height < (least := market.settings.min_coverage) * listed.height:
        counts = {"count": priced.height, "listed": listed.height}
        findings.note("few_prices", [str(day)], **counts, least=least, market=market.id)
        if (ready := everything.latest_priced_day()) != day:
            findings.note("earlier_day", [str(ready)])
