"""Statements made of a filing's tagged figures, which only fill what the results left out."""

import polars as pl

from meigara.market.fiscal import PERIOD_END_SLACK
from meigara.market.tables import BALANCE_ITEMS, FLOW_ITEMS

PREFIX = "EDINET "  # of their `disclosure_id`, before the filing's id
IS_FILED = pl.col("disclosure_id").str.starts_with(PREFIX).fill_null(False)


def filling_only(statements: pl.DataFrame) -> pl.DataFrame:
    """The statements in their order, the filed ones without what was known by their day.

    A filed row takes the dates under which its period was first reported, so that it is no new
    period. One that has nothing to add is dropped.
    """
    items, rows = (*FLOW_ITEMS, *BALANCE_ITEMS), statements.with_row_index("row")

    def is_near(day: str) -> pl.Expr:
        return (pl.col(day) - pl.col(f"{day}_known")).abs() <= PERIOD_END_SLACK

    def is_known(item: str) -> pl.Expr:
        is_given = pl.col(f"{item}_known").is_not_null()
        return (is_given & is_near("period_start") if item in FLOW_ITEMS else is_given).any()

    key = ("code", "disclosed_on", "period_start", "period_end")
    filed, others = rows.filter(IS_FILED), rows.filter(~IS_FILED)
    known = (
        filed.lazy()
        .select("row", *key)
        .join(
            others.lazy().select(pl.col(*key, *items).name.suffix("_known")),
            left_on="code",
            right_on="code_known",
            maintain_order="left_right",
        )
        .filter(pl.col("disclosed_on_known") <= pl.col("disclosed_on"), is_near("period_end"))
        .group_by("row")
        .agg(
            pl.col("period_start_known").filter(is_near("period_start")).first(),
            pl.col("period_end_known").first(),
            *map(is_known, items),
        )
        .collect()
    )
    added = (
        filed.join(known, "row", how="left")
        .with_columns(
            *(pl.coalesce(f"{day}_known", day).alias(day) for day in key[2:]),
            *(pl.when(~pl.col(f"{item}_known").fill_null(False)).then(item) for item in items),
        )
        .filter(pl.any_horizontal(pl.col(items).is_not_null()))
    )
    return pl.concat([others, added.select(rows.columns)]).sort("row").drop("row")
