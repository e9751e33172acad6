"""Importing users' files: all of them in one transaction, or none."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from meigara import clock
from meigara.errors import InputError
from meigara.market.codes import normalise_code
from meigara.market.exchange import MARKETS
from meigara.market.filling import filled
from meigara.market.history import listed_on
from meigara.market.tables import LISTINGS, PRICES, SOURCE_TABLES, STATEMENTS, SourceTable
from meigara.progress import progress
from meigara.settings.markets import MarketId
from meigara.sources import removal
from meigara.sources.files.batch import joined, read_files
from meigara.sources.files.cells import DateOrder
from meigara.sources.files.findings import FilesRead, Options, some_of
from meigara.sources.files.opening import find_files
from meigara.sources.files.overlaps import with_site_bars
from meigara.sources.files.snapshots import implied_listings, relisted
from meigara.sources.market_data import Upserted, upsert
from meigara.storage.access import writing
from meigara.storage.as_of import AsOf
from meigara.workspace import Workspace

# Tokyo delists some 0.3% of its companies in a month.
_USUAL_SHARE_DELISTED = 0.01
_FEW_DELISTED = 5


@dataclass(frozen=True)
class Imported:
    """What an import did. `left_out` counts rows by table and reason."""

    sources: dict[str, list[str]]
    stored: dict[str, Upserted]
    left_out: dict[tuple[str, str], int]
    skipped_files: list[str]
    notes: list[str]


class ManyDelistedError(InputError):
    """An import would delist more stocks than is usual, and that was not agreed to."""

    def __init__(self, codes: list[str], listed: int) -> None:
        super().__init__(
            f"This import would delist {len(codes):,} of {listed:,} stocks ({some_of(codes)}), "
            "which is unusually many. A list that was filtered or cut short does that."
        )
        self.codes = codes


def import_files(
    workspace: Workspace,
    market_id: MarketId,
    paths: Sequence[Path],
    *,
    code: str | None = None,
    date_order: DateOrder | None = None,
    is_adjusted: bool | None = None,
    ask: Callable[[str], None] | None = None,
    without: Collection[Path] = (),
) -> Imported:
    """Read files and folders into a market's tables. Any bad file leaves the store untouched.

    So does delisting unusually many stocks, unless `ask` is told of it and does not raise.
    `without` are those of the files that another reader has taken.
    """
    market = workspace.market(market_id)
    files = [file for file in find_files(paths, market_id) if file.path not in without]
    last_close = market.calendar.latest_closed(clock.now())
    options = Options(market, last_close, stored_code(code, market_id), date_order, is_adjusted)
    with progress("Reading", len(files)) as advance:
        findings = read_files(files, options, advance)
    plain = [part for part in findings.parts if not part.is_from_site]
    rows = {table: joined(table, plain, findings) for table in SOURCE_TABLES.values()}
    if not without:
        _check_anything_read(findings)
    try:
        stored = _store(workspace, market_id, rows, findings, agreed=[])
    except ManyDelistedError as many:
        if ask is None:
            raise
        ask(str(many))  # with the lock free, so that no night waits for the answer
        stored = _store(workspace, market_id, rows, findings, agreed=many.codes)
    sources = {
        name: list(dict.fromkeys(part.label for part in findings.parts if part.table.name == name))
        for name in stored
    }
    skipped = findings.skipped_files + findings.strangers
    return Imported(sources, stored, findings.left_out, skipped, findings.notes)


def _store(
    workspace: Workspace,
    market_id: MarketId,
    rows: dict[SourceTable, pl.DataFrame],
    findings: FilesRead,
    agreed: list[str],
) -> dict[str, Upserted]:
    with (
        writing(workspace, "import") as store,
        store.database.transaction(),
    ):
        everything = AsOf(store, workspace.market(market_id), date.max)
        known = everything.listings()
        listings = relisted(filled(LISTINGS, rows[LISTINGS], known), findings)
        listings = _with_spares(LISTINGS.conform(listings), known, findings)
        implied = implied_listings(listings, known, findings)
        _check_delistings(known, implied, listings, agreed)
        _note_superseded(listings, known, findings)
        bars = with_site_bars(rows[PRICES], rows[STATEMENTS], everything, findings)
        rows = rows | {LISTINGS: listings, PRICES: bars}
        number = removal.next_import_number(store)
        upsert(store, market_id, LISTINGS, implied, number)
        stored = {
            table.name: upsert(store, market_id, table, frame, number)
            for table, frame in rows.items()
            if frame.height
        }
        labels = list(dict.fromkeys(part.label for part in findings.parts))
        removal.add_import(store, market_id, number, some_of(labels))
        _note_unlisted(everything.listings(), rows, findings)
        _note_bars(everything, rows[PRICES], findings)
        if stored.keys() & {LISTINGS.name, PRICES.name}:
            _note_coverage(everything, findings)
    return stored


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
        causes = findings.strangers[:1] or findings.notes or ["No file holds any rows."]
        raise InputError(f"Nothing to import. {' '.join(causes)}")


def _check_delistings(
    known: pl.DataFrame, implied: pl.DataFrame, listings: pl.DataFrame, agreed: list[str]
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
        raise ManyDelistedError(sorted(gone), count)


def _note_superseded(listings: pl.DataFrame, known: pl.DataFrame, findings: FilesRead) -> None:
    undated = listings.filter(pl.col("valid_from").is_null())
    changed = undated.join(known, LISTINGS.schema.names(), "anti", nulls_equal=True)
    findings.note(
        "Dated listings of {} are stored, and hold from their dates on. To change what holds "
        "today, give the row a valid_from.",
        changed.join(known.drop_nulls("valid_from"), "code", "semi")["code"],
    )


def _with_spares(listings: pl.DataFrame, known: pl.DataFrame, findings: FilesRead) -> pl.DataFrame:
    codes = {*listings["code"], *known["code"]}
    spares = {row["code"]: row for row in findings.spare_listings if row["code"] not in codes}
    findings.note("The sector of {} is Other until their SEC submissions are imported.", spares)
    return pl.concat([listings, pl.DataFrame(list(spares.values()), LISTINGS.schema)])


def _note_unlisted(
    listings: pl.DataFrame, rows: Mapping[SourceTable, pl.DataFrame], findings: FilesRead
) -> None:
    codes = {*rows[PRICES]["code"].unique(), *rows[STATEMENTS]["code"].unique()}
    findings.note(
        "No listing names {}. A stock is scored once listings give its name and sector.",
        sorted(codes - {*listings["code"]}),
    )
    starts = listings.group_by("code").agg(pl.col("valid_from").fill_null(date.min).min())
    ends = rows[PRICES].group_by("code").agg(pl.col("date").max())
    findings.note(
        "Every imported price of {} is older than its first listing, and will not be scored. "
        "Import listings without a date for them.",
        ends.join(starts, "code").filter(pl.col("date") < pl.col("valid_from"))["code"].sort(),
    )


def _note_bars(everything: AsOf, bars: pl.DataFrame, findings: FilesRead) -> None:
    days = bars.filter(pl.col("close") > 0)["date"].unique().sort()
    findings.note(
        "Bars dated on days when the exchange was closed ({}) will not be used.",
        [str(day) for day in days if not everything.market.calendar.is_open(day)],
    )
    findings.note(
        "The prices of {} are split-adjusted, but their splits are not known. Market cap and "
        "yields stay empty before the last statement up to the file's last date.",
        everything.unknown_basis(bars)["code"],
    )


def _note_coverage(everything: AsOf, findings: FilesRead) -> None:
    """Warn now of what would otherwise fail the first night."""
    market, day = everything.market, everything.latest_trade_day()
    if day is None:
        return
    listed = listed_on(everything.listings(), [day])
    priced = listed.join(everything.prices(day), ["code", "date"], how="semi")
    if priced.height < market.settings.min_coverage * listed.height:
        ready = everything.latest_priced_day()
        findings.note(
            f"Only {priced.height:,} of {listed.height:,} listed stocks have a price on {day}, and "
            f"a night needs {market.settings.min_coverage:.0%}. Import more prices, or lower "
            f"markets.{market.id}.min_coverage to rank just these."
            + (f" Until then `run` takes {ready}, which has enough." if ready != day else "")
        )
