"""Rows from a file that lacks some columns, filled in from what is stored.

A column that a file lacks leaves the stored value alone, while an empty cell in a column that it
has clears it. Both are null in a frame, so a flag for each optional column tells them apart.
"""

from collections.abc import Collection
from datetime import date

import polars as pl

from meigara.market.filed_figures import IS_FILED
from meigara.market.tables import LISTINGS, STATEMENTS, SourceTable

FLAGS = pl.col("^lacks_.*$")


def lacks(column: str) -> pl.Expr:
    """Whether a row's file lacks the column."""
    return pl.col(f"lacks_{column}")


def flagged(table: SourceTable, rows: pl.DataFrame, lacking: Collection[str] = ()) -> pl.DataFrame:
    """The table's columns and their flags. Those absent, or named in `lacking`, are flagged.

    Flags that the rows have already are kept.
    """
    flags = (
        rows.get_column(f"lacks_{name}", default=None)
        if f"lacks_{name}" in rows
        else pl.lit(name in lacking or name not in rows).alias(f"lacks_{name}")
        for name in table.optional
    )
    return table.conform(rows).with_columns(flags)


def filled(table: SourceTable, rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Flagged rows, with the stored value of the same key wherever they lack one.

    A listing that is a new version takes its values from the version before it.
    """
    lacking = [name for name in table.optional if rows[f"lacks_{name}"].any()]
    if table is STATEMENTS:
        rows = _with_stored_keys(rows, stored, [name for name in lacking if name in table.key])
        # Of two files that each give part of a disclosure, neither may bring old figures back.
        rows = rows.with_columns(FLAGS.all().over(table.key))
    values = [name for name in lacking if name not in table.key]
    if values and stored.height:
        known = stored.group_by(table.key).agg(pl.col(values).last(ignore_nulls=True))
        rows = _taking(rows, known, table.key, values)
    return _inheriting(rows, stored, values) if table is LISTINGS and values else rows


def _taking(
    rows: pl.DataFrame, known: pl.DataFrame, key: Collection[str], columns: Collection[str]
) -> pl.DataFrame:
    paired = rows.join(
        known, list(key), "left", nulls_equal=True, suffix="_stored", maintain_order="left"
    )
    taken = (pl.coalesce(name, pl.when(lacks(name)).then(f"{name}_stored")) for name in columns)
    return paired.with_columns(taken).select(rows.columns)


def _with_stored_keys(rows: pl.DataFrame, stored: pl.DataFrame, parts: list[str]) -> pl.DataFrame:
    """A statement that lacks `parts` of its key is the last stored one that has the rest of it.

    Otherwise a correction without a `disclosure_id` would apply before the row that it corrects.
    A filing's figures are never that row, or the user's results would only fill gaps.
    """
    if not parts:
        return rows
    key, disclosure = STATEMENTS.key, pl.col("disclosure_id")
    in_order = stored.remove(IS_FILED).sort(
        disclosure.str.len_bytes(), disclosure, maintain_order=True
    )
    numbered = rows.with_row_index("place")
    found = [numbered.join(stored, key, "semi", nulls_equal=True)]
    others = numbered.join(stored, key, "anti", nulls_equal=True)
    for flags, alike in others.group_by(map(lacks, parts)):
        absent = [name for name, is_absent in zip(parts, flags, strict=True) if is_absent]
        rest = [name for name in key if name not in absent]
        found.append(_taking(alike, in_order.select(key).unique(rest, keep="last"), rest, absent))
    return pl.concat(found).sort("place").drop("place")


def _inheriting(rows: pl.DataFrame, stored: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    key = LISTINGS.key
    marks = stored.select(*key, is_stored=True)
    new = rows.join(marks, key, "left", nulls_equal=True).with_columns(is_given=True)
    versions = pl.concat([new, stored.join(rows, key, "anti", nulls_equal=True)], how="diagonal")
    versions = versions.sort("code", pl.col("valid_from").fill_null(date.min))

    def inherited(name: str) -> pl.Expr:
        is_silent = lacks(name) & pl.col(name).is_null() & pl.col("is_stored").is_null()
        source = pl.when(~is_silent.fill_null(False)).then(pl.row_index()).forward_fill()
        is_same_stock = pl.col("code").gather(source) == pl.col("code")
        return pl.when(is_same_stock).then(pl.col(name).gather(source))

    return versions.with_columns(map(inherited, columns)).filter("is_given").select(rows.columns)
