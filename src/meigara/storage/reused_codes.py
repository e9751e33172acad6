"""Codes that were given to a new company, which inherits nothing that is stored under them."""

from datetime import date

import polars as pl

from meigara.storage.store import Store
from meigara.storage.summaries import CHANGES_OF_COMPANY


def beginnings(store: Store, market: str, day: date) -> dict[str, date]:
    """The day on which each reused code's present company began, as known on `day`."""
    return known_by(changes(store, market), day)


def known_by(found: list[tuple[str, date, date]], day: date) -> dict[str, date]:
    """The `beginnings` among a market's `changes`."""
    return {code: since for code, since, known_on in found if known_on <= day}


def changes(store: Store, market: str) -> list[tuple[str, date, date]]:
    """`code, since, known_on` of every change of company, by code and date."""
    return CHANGES_OF_COMPANY.of(store.files, market).rows()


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
