"""Listing versions from a vendor's snapshots, so that every past universe can be rebuilt."""

from datetime import date

import polars as pl

from meigara.market.history import listed_on
from meigara.market.tables import LISTINGS

_DESCRIBED_BY = ("code", "name", "name_en", "sector")


def new_versions(stored: pl.DataFrame, snapshot: pl.DataFrame, day: date) -> pl.DataFrame:
    """The versions, valid from `day`, that make that day's universe equal `snapshot`.

    A stock that is gone gets a version with `delisted_on`, and one that returns gets a fresh one.
    """
    before = listed_on(stored, [day]).select(_DESCRIBED_BY)
    after = snapshot.select(_DESCRIBED_BY).unique("code", keep="first", maintain_order=True)
    changed = after.join(before, _DESCRIBED_BY, how="anti", nulls_equal=True)
    gone = before.join(after, "code", how="anti").with_columns(delisted_on=day)
    versions = pl.concat([changed, gone], how="diagonal").with_columns(valid_from=day)
    return LISTINGS.conform(versions)
