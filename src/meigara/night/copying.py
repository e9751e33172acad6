"""A store's market data as a whole: copying it, and telling whether it has changed."""

import hashlib

import polars as pl

from meigara.filings.storing import copy_filings
from meigara.market.tables import INDEXES, SOURCE_TABLES
from meigara.portfolio import holdings
from meigara.portfolio.theses import theses
from meigara.sources.market_data import upsert
from meigara.storage.store import Store


def copy_market_data(source: Store, target: Store, market: str) -> None:
    """Copy a market's data, all indexes, and what the user has said of them, in one transaction."""
    with target.database.transaction():
        for table in SOURCE_TABLES.values():
            for partition in source.files.partitions(table.name):
                is_wanted = partition.market == market or table is INDEXES
                for file in source.files.listed(partition) if is_wanted else ():
                    rows = source.files.scan([file], pl.Schema()).collect()
                    upsert(target, partition.market, table, rows)
        copy_filings(source, target, market)
        for name in ("confirmations", "watchlist", "relation_verdicts"):
            said = source.database.rows(
                f"SELECT * FROM {name} WHERE market = :market", market=market
            )
            target.database.insert(name, map(dict, said), "INSERT OR IGNORE")
        if not holdings.snapshots(target, market):
            holdings.add(target, holdings.snapshots(source, market))
        theses.copy(source, target, market)


def data_fingerprint(store: Store) -> str:
    """A hash of all the source tables, or "" when there are none."""
    partitions = (partition for name in SOURCE_TABLES for partition in store.files.partitions(name))
    checksums = "".join(
        file.sha256 for partition in partitions for file in store.files.listed(partition)
    )
    return checksums and hashlib.sha256(checksums.encode("ascii")).hexdigest()
