"""The few facts that nearly every command needs, and that take all of a market's prices to find.

A night stores them with the checksums of the files that they were found in. Once any of those has
changed they are found again, so a stored summary saves time and can change no result.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date

import polars as pl

from meigara.market.history import new_listings
from meigara.market.tables import LISTINGS, PRICES, SourceTable
from meigara.storage.parquet import ParquetFiles, Partition

_UNDATED = date(1970, 1, 1)


@dataclass(frozen=True)
class Summary:
    """`name` is its table in the store. A change to what `find` gives needs another name."""

    name: str
    find: Callable[[ParquetFiles, str], pl.DataFrame]
    # By market: the checksum that it was last found for in this process, and its rows.
    _known: dict[str, tuple[str, pl.DataFrame]] = field(default_factory=dict)

    def of(self, files: ParquetFiles, market: str) -> pl.DataFrame:
        """Its rows for the market's files as they now are."""
        checksum, known = _checksum(files, market), self._known.get(market)
        if known is None or known[0] != checksum:
            stored = files.scan(files.listed(Partition(self.name, market)), pl.Schema()).collect()
            is_current = stored.height and stored["checksum"][0] == checksum
            rows = stored["rows"][0].struct.unnest() if is_current else self.find(files, market)
            known = self._known[market] = checksum, rows
        return known[1]

    def store(self, files: ParquetFiles, market: str) -> None:
        """Write it as one row, so that a summary without rows is stored too."""
        rows = self.of(files, market).to_struct("rows").implode().to_frame()
        rows = rows.with_columns(checksum=pl.lit(_checksum(files, market)))
        files.rewrite(Partition(self.name, market), None, [_UNDATED], lambda *_: rows)


def _checksum(files: ParquetFiles, market: str) -> str:
    joined = "".join(files.checksum(Partition(each.name, market)) for each in (LISTINGS, PRICES))
    return hashlib.sha256(joined.encode()).hexdigest()


def _whole(files: ParquetFiles, market: str, table: SourceTable) -> pl.LazyFrame:
    return files.scan(files.listed(Partition(table.name, market)), table.schema)


def _splits(files: ParquetFiles, market: str) -> pl.DataFrame:
    """`code, date, split_ratio, price_factor` wherever either is not 1, by code and date."""
    factors = pl.col("split_ratio", "price_factor")
    return (
        _whole(files, market, PRICES)
        .filter(pl.any_horizontal(factors != 1))
        .select("code", "date", factors.fill_null(1.0))
        .sort("code", "date")
        .collect()
    )


def _changes_of_company(files: ParquetFiles, market: str) -> pl.DataFrame:
    """`code, since, known_on` wherever a code went to a new company, by code and date."""
    found = new_listings(_whole(files, market, LISTINGS).collect())
    prices = files.listed(Partition(PRICES.name, market))
    oldest = prices[0].first_date if prices else date.max
    unsure = found.filter(~pl.col("follows_another"), pl.col("since") > oldest)
    if unsure.height:
        first_trades = (
            _whole(files, market, PRICES)
            .filter(pl.col("code").is_in(unsure["code"].implode()), pl.col("close") > 0)
            .group_by("code")
            .agg(pl.min("date"))
            .collect()
        )
        traded = unsure.join(first_trades, "code").filter(pl.col("date") < pl.col("since"))
        unsure = traded.drop("date")
    changes = pl.concat([found.filter("follows_another"), unsure])
    return changes.sort("code", "since").select("code", "since", "known_on")


SPLITS = Summary("summary_splits", _splits)
CHANGES_OF_COMPANY = Summary("summary_reused_codes", _changes_of_company)


def store_all(files: ParquetFiles, market: str) -> None:
    """Store the summaries of a market that has prices. One that has not changed is not written."""
    if files.listed(Partition(PRICES.name, market)):
        for summary in (SPLITS, CHANGES_OF_COMPANY):
            summary.store(files, market)
