"""Codes that were given to a new company, which inherits nothing that is stored under them."""

from datetime import date

import polars as pl

from meigara.market.history import new_listings
from meigara.market.tables import LISTINGS, PRICES
from meigara.storage.parquet import ParquetFiles, Partition
from meigara.storage.store import Store


def beginnings(store: Store, market: str, day: date) -> dict[str, date]:
    """The day on which each reused code's present company began, as known on `day`."""
    return known_by(changes(store, market), day)


def known_by(found: list[tuple[str, date, date]], day: date) -> dict[str, date]:
    """The `beginnings` among a market's `changes`."""
    return {code: since for code, since, known_on in found if known_on <= day}


def changes(store: Store, market: str) -> list[tuple[str, date, date]]:
    """`code, since, known_on` of every change of company, by code and date."""
    return store.files.derived(_changes, market, LISTINGS.name, PRICES.name)


def without_former(
    rows: pl.DataFrame, store: Store, market: str, day: date, dated_by: str = "date"
) -> pl.DataFrame:
    """The rows that are about the companies that have their codes on `day`."""
    began = beginnings(store, market, day) if rows.height else {}
    return rows.filter(is_own(began, dated_by)) if began else rows


def is_own(began: dict[str, date], dated_by: str) -> pl.Expr:
    """Whether a row is dated within its code's present company, given the `beginnings`."""
    since = pl.col("code").replace_strict(began, default=date.min, return_dtype=pl.Date)
    return pl.col(dated_by) >= since


def _changes(files: ParquetFiles, market: str) -> list[tuple[str, date, date]]:
    listings, prices = (files.listed(Partition(each.name, market)) for each in (LISTINGS, PRICES))
    found = new_listings(files.scan(listings, LISTINGS.schema).collect())
    oldest = prices[0].first_date if prices else date.max
    unsure = found.filter(~pl.col("follows_another"), pl.col("since") > oldest)
    bars = files.scan(prices, PRICES.schema)
    # Dates alone rule out nearly all of them, and are much less to read than with the closes.
    for rows in (bars, bars.filter(pl.col("close") > 0)):
        if unsure.height:
            own = rows.filter(pl.col("code").is_in(unsure["code"].implode()))
            firsts = own.group_by("code").agg(pl.min("date")).collect()
            unsure = (
                unsure.join(firsts, "code").filter(pl.col("date") < pl.col("since")).drop("date")
            )
    changed = pl.concat([found.filter("follows_another"), unsure])
    return changed.sort("code", "since").select("code", "since", "known_on").rows()
