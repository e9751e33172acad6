"""Taking market data back out: a market's latest import, or all of a market or stock."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial

import polars as pl

from meigara import clock
from meigara.market.filed_figures import PREFIX
from meigara.market.tables import SOURCE_TABLES, STATEMENTS, SourceTable
from meigara.settings.markets import MarketId
from meigara.sources import marks
from meigara.sources.market_data import change, undo_partitions
from meigara.storage.parquet import Partition
from meigara.storage.store import Store


@dataclass(frozen=True)
class Import:
    """An import that changed something."""

    number: int
    market: MarketId
    imported_at: datetime
    files: str
    undone_at: datetime | None
    filing_ids: Sequence[str]


@dataclass(frozen=True)
class Affected:
    """Rows of a table that would be `removed`, or `restored` to their earlier values."""

    table: str
    removed: int
    restored: int
    stocks: int
    first: date | None
    last: date | None


def latest_import(store: Store, market: str | None = None) -> Import | None:
    """The latest import of a market, or of any."""
    rows = store.database.rows(
        """SELECT * FROM imports WHERE market = coalesce(:market, market)
           ORDER BY number DESC LIMIT 1""",
        market=market,
    )
    return Import(*rows[0]) if rows else None


def next_import_number(store: Store) -> int:
    """The number to give `upsert` for the import that is about to be stored."""
    return int(store.database.value("SELECT coalesce(max(number), 0) + 1 FROM imports"))


def add_import(
    store: Store, market: str, number: int, files: str, filing_ids: Sequence[str]
) -> None:
    """Make this the import that an undo takes back, unless it changed nothing."""
    records = _records(store, market)
    if filing_ids or any(record.part == str(number) for _, record in records):
        row = {"number": number, "market": market, "imported_at": clock.now(), "files": files}
        store.database.insert("imports", [row | {"filing_ids": list(filing_ids)}])
        for table, record in records:
            if record.part != str(number):
                _remove(store, record, table)


def has_imported_filings(store: Store) -> bool:
    """Whether any import has brought a filing."""
    return bool(store.database.rows("SELECT 1 FROM imports WHERE filing_ids != '[]'"))


def remove_filed_figures(store: Store, market: str, filed: dict[str, date]) -> None:
    """Remove the statements that some filings gave, which are by id with the day filed."""
    is_theirs = pl.col("disclosure_id").is_in([PREFIX + name for name in filed])
    partition = Partition(STATEMENTS.name, market)
    change(store, partition, STATEMENTS, filed.values(), lambda rows: rows.remove(is_theirs))


def affected_by_undo(store: Store, market: str) -> list[Affected]:
    """What is left of the market's latest import."""
    return [
        _affected(table, _scan(store, partition, table))
        for table, partition in _records(store, market)
    ]


def undo(store: Store, latest: Import) -> None:
    """Put back what the import replaced, and remove what it added, in one transaction."""
    with store.database.transaction():
        for table, record in _records(store, latest.market):
            for file in store.files.listed(record):
                before = store.files.scan([file], table.schema).collect()
                store.files.rewrite(
                    Partition(table.name, latest.market),
                    table.dated_by,
                    [file.first_date, file.last_date],
                    partial(_put_back, table, before),
                )
            _remove(store, record, table)
        store.database.execute(
            "UPDATE imports SET undone_at = :now WHERE number = :number",
            now=clock.now(),
            number=latest.number,
        )


def affected_by_forget(store: Store, market: str, code: str | None) -> list[Affected]:
    """The stored rows of a market, or of one of its stocks."""
    found = []
    for table in SOURCE_TABLES.values():
        rows = _scan(store, Partition(table.name, market), table).with_columns(was_stored=False)
        found.append(_affected(table, rows.filter(_is_of(table, code))))
    return [each for each in found if each.removed]


def forget(store: Store, market: str, code: str | None) -> None:
    """Remove the data of a market or stock, and whatever says that it was fetched."""
    partitions = [(table, Partition(table.name, market)) for table in SOURCE_TABLES.values()]
    with store.database.transaction():
        for table, partition in partitions + _records(store, market):
            _remove(store, partition, table, code)
        marks.forget(store, market, code)


def _records(store: Store, market: str) -> list[tuple[SourceTable, Partition]]:
    tables = SOURCE_TABLES.values()
    return [
        (table, partition)
        for table in tables
        for partition in undo_partitions(store, market, table)
    ]


def _scan(store: Store, partition: Partition, table: SourceTable) -> pl.LazyFrame:
    return store.files.scan(store.files.listed(partition), table.schema)


def _affected(table: SourceTable, rows: pl.LazyFrame) -> Affected:
    day = pl.col(table.dated_by) if table.dated_by else pl.lit(None, pl.Date)
    counts = rows.select(
        removed=(~pl.col("was_stored")).sum(),
        restored=pl.col("was_stored").sum(),
        stocks=pl.col(table.subject).n_unique(),
        first=day.min(),
        last=day.max(),
    )
    return Affected(table.name, *counts.collect(engine="streaming").row(0))


def _put_back(
    table: SourceTable, before: pl.DataFrame, stored: pl.DataFrame, *_: date
) -> pl.DataFrame:
    kept = table.without(table.conform(stored), before)
    return table.in_order(pl.concat([kept, table.conform(before.filter("was_stored"))]))


def _remove(
    store: Store, partition: Partition, table: SourceTable, code: str | None = None
) -> None:
    days = (
        day for file in store.files.listed(partition) for day in (file.first_date, file.last_date)
    )
    change(store, partition, table, days, lambda rows: rows.remove(_is_of(table, code)))


def _is_of(table: SourceTable, code: str | None) -> pl.Expr:
    """Whether a row is of the stock. Without a code, every row is."""
    return pl.col("code") == code if code and "code" in table.schema else pl.lit(not code)
