"""Where filings are kept.

SQLite lists them. Their text would swell every nightly backup there, so it goes into *bundles*:
one Parquet file of passages and one of search terms for every few megabytes, in the order stored.
Only the newest bundle grows, and a backup copies each file once.
"""

from collections.abc import Callable, Iterable
from datetime import date

import polars as pl

from meigara.market.tables import DailyTable
from meigara.storage.parquet import Partition
from meigara.storage.store import Store

PASSAGES = DailyTable(
    "passages",
    pl.Schema(
        {"date": pl.Date, "code": pl.String, "filing_id": pl.String, "section": pl.String}
        | {"passage": pl.Int64, "text": pl.String}
    ),
)
TERMS = "filing_terms"  # `term, number, count`, where `number` is the filing's in SQLite
BUNDLE_BYTES = 8 * 2**20
# Each table's order, and groups of rows small enough that a reader can skip most of a file.
_LAYOUTS = {PASSAGES.name: (["filing_id", "passage"], 256), TERMS: (["term", "number"], 32_768)}
_NO_DAY = date(2000, 1, 1)  # a bundle is not divided by date, but every file is listed under one


def scan(store: Store, table: str, market: str, bundles: Iterable[int]) -> pl.LazyFrame | None:
    """The rows of some bundles, or None if they have none."""
    partitions = (Partition(table, market, str(bundle)) for bundle in sorted({*bundles}))
    paths = [store.files.locate(file) for each in partitions for file in store.files.listed(each)]
    return pl.scan_parquet(paths, glob=False, hive_partitioning=False) if paths else None


def rewrite(
    store: Store,
    table: str,
    market: str,
    bundle: int,
    change: Callable[[pl.DataFrame], pl.DataFrame],
) -> None:
    """Replace a bundle's rows. A new bundle's come to `change` without any column."""
    order, group = _LAYOUTS[table]

    def merge(stored: pl.DataFrame, *_: date) -> pl.DataFrame:
        rows = change(stored)
        return rows.sort(order) if rows.height else rows

    store.files.rewrite(Partition(table, market, str(bundle)), None, [_NO_DAY], merge, group)
