"""Writing the source tables. They are read through `as_of.AsOf` alone.

Beside each table lies what an undo needs: for each key that the market's latest import changed,
the rows that stood there before. Whatever writes or removes such a key later takes it off that
record, so an undo touches only what is still the import's own.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date

import polars as pl

from meigara.market.filling import filled, flagged
from meigara.market.tables import LISTINGS, PRICES, STATEMENTS, SourceTable
from meigara.storage.parquet import Partition
from meigara.storage.store import Store

# Rows are in the order of their codes, so a read of one stock skips most such groups.
_GROUP_ROWS = 10_000
# Listings have no date of their own, and share one file.
_UNDATED = date(1970, 1, 1)


@dataclass(frozen=True)
class Upserted:
    """How many rows were new, and how many replaced a stored row with the same key.

    Of the latter, `changed` differ from it in a value.
    """

    added: int = 0
    replaced: int = 0
    changed: int = 0


def upsert(
    store: Store,
    market: str,
    table: SourceTable,
    rows: pl.DataFrame,
    import_number: int | None = None,
) -> Upserted:
    """Store rows in one transaction, replacing those with the same key.

    An optional column that the rows lack keeps its stored value, as `filling` describes. Keys must
    be unique among listings and prices. Statements may repeat one: such rows are all kept, and
    apply in the order given. With `import_number`, the change is recorded for an undo.
    """
    rows, dated_by = flagged(table, rows), table.dated_by
    names, nothing = table.schema.names(), table.empty()
    values = [name for name in names if name != "adjusted_on"]
    records = [] if import_number else undo_partitions(store, market, table)
    added = changed = 0

    def merge(stored: pl.DataFrame, first: date, last: date) -> pl.DataFrame:
        nonlocal added, changed
        new = rows.filter(pl.col(dated_by).is_between(first, last)) if dated_by else rows
        if table is not STATEMENTS and new.select(table.key).is_duplicated().any():
            raise ValueError(f"{table.name} has several rows for one {' and '.join(table.key)}")
        stored = table.conform(stored) if stored.height else nothing
        # A new listing may still take values from another version among the rows.
        new = (filled(table, new, stored) if stored.height or table is LISTINGS else new)[names]
        again = table.among(new, stored) if stored.height else nothing
        added += new.height - again.height
        if again.height:
            changed += again.join(stored, values, "anti", nulls_equal=True).height
        if import_number:
            record = Partition(f"undo_{table.name}", market, str(import_number))
            _record(store, record, table, _replaced(table, new, stored), (first, last))
        for record in records:
            # A sync hands in every listing each time, so only those that it changes are its own.
            own = _replaced(table, new, stored) if table is LISTINGS else new
            _strike_off(store, record, table, own, (first, last))
        kept = table.without(stored, new) if again.height else stored
        return table.in_order(pl.concat([kept, new]))

    days = rows[dated_by].unique().to_list() if dated_by else [_UNDATED]
    store.files.rewrite(Partition(table.name, market), dated_by, days, merge, _GROUP_ROWS)
    return Upserted(added, rows.height - added, changed)


def undo_partitions(store: Store, market: str, table: SourceTable) -> list[Partition]:
    """A table's records for an undo, each with its import's number as `part`.

    Their rows are the table's, with `was_stored`. Where that is false, the row is only a key.
    """
    return [
        partition
        for partition in store.files.partitions(f"undo_{table.name}")
        if partition.market == market
    ]


def change(
    store: Store,
    partition: Partition,
    table: SourceTable,
    days: Iterable[date],
    changed: Callable[[pl.DataFrame], pl.DataFrame],
) -> None:
    """Pass the rows of the files that reach into `days` through `changed`, month by month."""
    store.files.rewrite(
        partition,
        table.dated_by,
        list(days),
        lambda rows, *_: changed(rows) if rows.height else rows,
    )


def has_prices(store: Store, market: str) -> bool:
    """Whether any bar of the market is stored."""
    return bool(store.files.listed(Partition(PRICES.name, market)))


def _replaced(table: SourceTable, new: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """What stands at each key that `new` changes, as a record for an undo has it."""
    old, names = table.among(stored, new), table.schema.names()
    added, new = table.without(new.select(table.key), old), table.among(new, old)
    if table is STATEMENTS:  # the order of one key's rows matters too
        old, new = (rows.with_columns(n=pl.row_index().over(table.key)) for rows in (old, new))
        names.append("n")
    differing = (a.join(b, names, "anti", nulls_equal=True) for a, b in ((old, new), (new, old)))
    parts = ((table.among(old, pl.concat(differing)), True), (added, False))
    return pl.concat(table.conform(rows).with_columns(was_stored=was) for rows, was in parts)


def _record(
    store: Store, record: Partition, table: SourceTable, rows: pl.DataFrame, span: tuple[date, date]
) -> None:
    def add(earlier: pl.DataFrame, *_: date) -> pl.DataFrame:
        return pl.concat([earlier, table.without(rows, earlier)]) if earlier.height else rows

    store.files.rewrite(record, table.dated_by, span, add)


def _strike_off(
    store: Store, record: Partition, table: SourceTable, keys: pl.DataFrame, span: tuple[date, date]
) -> None:
    change(store, record, table, span, lambda rows: table.without(rows, keys))
