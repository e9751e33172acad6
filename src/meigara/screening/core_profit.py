"""Net income without its one-off gains."""

import polars as pl

# No more of ordinary profit than this is left after tax, unless a one-off helped.
AFTER_TAX = 0.8
_FEWEST_QUARTERS = 4
_TIMES_USUAL, _POINTS_OVER_USUAL = 3, 0.2
# Calendar days between two quarters' ends: eight quarters at most, and about a year.
_EIGHT_QUARTERS, _A_YEAR = 760, (350, 380)


def capped(net_income: pl.Expr, ordinary_profit: pl.Expr) -> pl.Expr:
    """The lesser of net income and 0.8 x ordinary profit (1 x where that is a loss).

    It is net income where ordinary profit is unknown, and null where net income is.
    """
    cap = pl.min_horizontal(ordinary_profit * AFTER_TAX, ordinary_profit)
    return pl.when(net_income > cap).then(cap).otherwise(net_income)


def outlying_quarters(quarters: pl.DataFrame, by: str = "code") -> pl.DataFrame:
    """The outlying ones of single `quarters`, with their `usual_margin` and `one_off`.

    `quarters` has `by, period_end, sales, net_income`. A quarter's usual margin is the higher of
    two net margins: the median of the eight quarters before it (four at least, and positive), and
    that of the same quarter a year before. It is outlying if its own is over three times that, and
    20 points more. `one_off` is its net income less what its usual margin would have earned.
    """
    key, margin, usual = (by, "period_end"), pl.col("margin"), pl.col("usual_margin")
    known = quarters.filter(pl.col("sales") > 0, pl.col("net_income").is_not_null()).with_columns(
        margin=pl.col("net_income") / pl.col("sales")
    )
    days, median = (pl.col("period_end") - pl.col("earlier")).dt.total_days(), pl.col("median")
    margins = (
        known.filter(margin > _POINTS_OVER_USUAL)
        .select(key)
        .join(known.select(by, margin, earlier="period_end"), by)
        .filter(days.is_between(1, _EIGHT_QUARTERS))
        .with_columns(year_before=pl.when(days.is_between(*_A_YEAR)).then(margin))
        .group_by(key)
        .agg(pl.len(), pl.max("year_before"), median=margin.median())
        .filter(pl.col("len") >= _FEWEST_QUARTERS, median > 0)
        .select(*key, usual_margin=pl.max_horizontal(median, "year_before"))
    )
    return (
        known.join(margins, key, maintain_order="left")
        .filter(margin > _TIMES_USUAL * usual, margin > usual + _POINTS_OVER_USUAL)
        .with_columns(one_off=pl.col("net_income") - usual * pl.col("sales"))
        .drop("margin")
    )
