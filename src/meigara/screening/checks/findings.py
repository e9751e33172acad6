"""What a finding about one stock is, whichever check made it."""

import polars as pl

# `date` is the disclosure or close that is in doubt, which is what `confirm` takes. The finding
# holds from `since` to the day before `until`. `item` is a field, `flows` or `amounts`, and `row`
# its place in the statements. `multiple` is what the kind's sentence says it is. For a figure
# that jumped, `earlier_from` is when the level before it began.
FINDING = pl.Schema(
    {
        "code": pl.String(),
        "kind": pl.String(),
        "item": pl.String(),
        "date": pl.Date(),
        "period_end": pl.Date(),
        "multiple": pl.Float64(),
        "since": pl.Date(),
        "until": pl.Date(),
        "row": pl.Int64(),
        "earlier_from": pl.Date(),
    }
)
# The kinds whose figure is not used. The others are lesser doubts.
IS_UNSOUND = pl.col("kind").is_in(
    (
        "share_jump",
        "other_security",
        "dividend_jump",
        "unit_slip",
        "negative_sales",
        "wrong_length",
        "unrecorded_split",
        "split_in_prices",
        "outdated",
    )
)


def as_findings(*parts: pl.DataFrame) -> pl.DataFrame:
    """The parts in one frame of `FINDING`. Absent columns are null, and `since` is the `date`."""
    known = (part.select(name for name in FINDING if name in part) for part in parts)
    rows = pl.concat([pl.DataFrame(schema=FINDING), *known], how="diagonal_relaxed").cast(FINDING)
    return rows.with_columns(pl.col("since").fill_null(pl.col("date")))


def before(value: pl.Expr, lag: int = 1) -> pl.Expr:
    """The value `lag` rows up, if that row is the same `stock`'s. It is faster than a window."""
    return pl.when(pl.col("stock").shift(lag) == pl.col("stock")).then(value.shift(lag))


def carried(value: pl.Expr) -> pl.Expr:
    """The `stock`'s last known value up to each row."""
    owner = pl.when(value.is_not_null()).then("stock").forward_fill()
    return pl.when(owner == pl.col("stock")).then(value.forward_fill())
