"""Writing listings, prices and statements. They are read through `as_of.AsOf` alone."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from meigara.market.tables import PRICES, STATEMENTS, SourceTable
from meigara.storage.parquet import Shelf
from meigara.storage.store import Store


@dataclass(frozen=True)
class Upserted:
    """How many rows were new, and how many replaced a stored row with the same key.

    Of the latter, `changed` differ from it in a value.
    """

    added: int = 0
    replaced: int = 0
    changed: int = 0


def upsert(store: Store, market: str, table: SourceTable, rows: pl.DataFrame) -> Upserted:
    """Store rows in one transaction, replacing those with the same key.

    Keys must be unique among listings and prices. Statements may repeat one: such rows are all
    kept, and apply in the order given.
    """
    rows = table.conform(rows)
    if table is not STATEMENTS and rows.select(table.key).is_duplicated().any():
        raise ValueError(f"{table.name} has several rows for one {' and '.join(table.key)}")
    dated_by = table.dated_by
    order = ["code", dated_by or "valid_from"]
    values = [name for name in table.schema if name != "adjusted_on"]
    added = unlike = 0

    def merge(stored: pl.DataFrame, first: date, last: date) -> pl.DataFrame:
        nonlocal added, unlike
        new = rows.filter(pl.col(dated_by).is_between(first, last)) if dated_by else rows
        stored = table.conform(stored)
        if table is PRICES:
            new = _keeping_splits(new, stored)
        added += new.join(stored, table.key, how="anti", nulls_equal=True).height
        unlike += new.join(stored, values, how="anti", nulls_equal=True).height
        kept = stored.join(new, table.key, how="anti", nulls_equal=True, maintain_order="left")
        return pl.concat([kept, new]).sort(order, maintain_order=True)

    # Listings have no date of their own, and share one file.
    days = rows[dated_by].unique().to_list() if dated_by else [date(1970, 1, 1)]
    store.files.rewrite(Shelf(table.name, market), dated_by, days, merge)
    return Upserted(added, rows.height - added, unlike - added)


def _keeping_splits(new: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """An adjusted bar is silent on splits. It must not erase the ones that undo its adjustment."""
    is_silent = pl.col("adjusted_on").is_not_null() & pl.col("split_ratio").is_null()
    if not new.select(is_silent.any()).item():
        return new
    known = stored.select(*PRICES.key, known="split_ratio")
    return (
        new.join(known, PRICES.key, how="left", maintain_order="left")
        .with_columns(split_ratio=pl.when(is_silent).then("known").otherwise("split_ratio"))
        .drop("known")
    )


def has_prices(store: Store, market: str) -> bool:
    """Whether any bar of the market is stored."""
    return bool(store.files.listed(Shelf(PRICES.name, market)))
