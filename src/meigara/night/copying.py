"""A store's market data as a whole: copying it, and telling whether it has changed."""

import hashlib

import polars as pl

from meigara.market.tables import SOURCE_TABLES
from meigara.sources.market_data import upsert
from meigara.storage.parquet import Partition
from meigara.storage.store import Store


def copy_market_data(source: Store, target: Store, market: str) -> None:
    """Copy listings, prices, statements and what the user has said of them, in one transaction."""
    with target.database.transaction():
        for table in SOURCE_TABLES.values():
            for file in source.files.listed(Partition(table.name, market)):
                upsert(target, market, table, source.files.scan([file], pl.Schema()).collect())
        for name in ("confirmations", "watchlist", "relation_verdicts"):
            rows = source.database.rows(
                f"SELECT * FROM {name} WHERE market = :market", market=market
            )
            target.database.insert(name, map(dict, rows), "INSERT OR IGNORE")


def data_fingerprint(store: Store) -> str:
    """A hash of all listings, prices and statements, or "" when there are none."""
    partitions = (partition for name in SOURCE_TABLES for partition in store.files.partitions(name))
    checksums = "".join(
        file.sha256 for partition in partitions for file in store.files.listed(partition)
    )
    return checksums and hashlib.sha256(checksums.encode("ascii")).hexdigest()
