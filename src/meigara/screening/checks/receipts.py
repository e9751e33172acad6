"""Share counts that are not of the security whose price is stored.

A depositary receipt stands for several shares, and a report counts the shares. Only the public
float tells: it is the worth of the outsiders' shares on a day, and so far less than the count
times a receipt's price. It is small beside a closely held company too, hence the second test.
"""

import polars as pl

from meigara.screening.checks.findings import as_findings, carried
from meigara.screening.splits import with_bases

_TIMES_FLOAT = 10
_TIMES_BUSINESS = 10


def counts_of_another_security(
    statements: pl.DataFrame, splits: pl.DataFrame, closes: pl.DataFrame
) -> pl.DataFrame:
    """Findings on each count from a report that fails, until a later one passes or is confirmed.

    A report fails if its count, at the close of its public float's day, is worth over ten times the
    float and over ten times both sales and assets. The count last known on that day stands in if
    it is smaller, since shares may have been issued since. `statements` have `row`, `stock` and
    `is_confirmed`, and `closes` are `code, date, close` as traded.
    """
    if closes.is_empty():
        return as_findings()
    counts = statements.filter(pl.col("shares_outstanding") > 0)
    counts = with_bases(counts.with_columns(date="disclosed_on"), splits).with_columns(
        count=pl.col("shares_outstanding") / pl.col("share_basis")
    )
    original_closes = with_bases(closes, splits).select(
        "code", public_float_on="date", close=pl.col("close") * pl.col("share_basis")
    )
    worth = pl.min_horizontal("count", "count_then") * pl.col("close")
    verdicts = (
        counts.filter(pl.col("public_float") > 0, pl.col("public_float_on") <= pl.col("date"))
        .join(original_closes, ["code", "public_float_on"])
        .sort("public_float_on")
        .join_asof(
            counts.select("code", "date", count_then="count"),
            left_on="public_float_on",
            right_on="date",
            by="code",
            check_sortedness=False,
        )
        .with_columns(
            multiple=worth / pl.col("public_float"),
            is_vast=worth > _TIMES_BUSINESS * pl.max_horizontal("sales", "total_assets"),
        )
        .with_columns(fails=(pl.col("multiple") > _TIMES_FLOAT) & pl.col("is_vast").fill_null(True))
        .group_by("code", "disclosed_on")
        .agg(pl.all("fails"), pl.min("multiple"), failed_on=pl.first("disclosed_on"))
    )
    return as_findings(
        counts.join(verdicts, ["code", "disclosed_on"], "left", maintain_order="left")
        .with_columns(
            carried(pl.col(name)).alias(name) for name in ("fails", "multiple", "failed_on")
        )
        .filter("fails", ~(pl.col("fails") & pl.col("is_confirmed")).cum_max().over("stock"))
        .select(
            "code",
            "row",
            "period_end",
            "multiple",
            date="failed_on",
            since="disclosed_on",
            kind=pl.lit("other_security"),
            item=pl.lit("shares_outstanding"),
        )
    )
