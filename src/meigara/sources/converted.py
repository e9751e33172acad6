"""A vendor's rows in one of the source tables, with an account of those that did not get there."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Converted:
    """`rows` in a table's own columns, and how many were `left_out`, by the key of the reason."""

    rows: pl.DataFrame
    left_out: Mapping[str, int]


def sift(rows: pl.DataFrame, faults: Mapping[str, pl.Expr]) -> Converted:
    """Drop the rows that have a fault, counting each under the first that it has."""
    reasons = (pl.when(fault).then(pl.lit(reason)) for reason, fault in faults.items())
    found = rows.with_columns(_reason=pl.coalesce(reasons))["_reason"]
    counts = found.drop_nulls().value_counts().sort("_reason")
    return Converted(rows.filter(found.is_null()), dict(counts.iter_rows()))
