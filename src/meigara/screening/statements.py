"""Statements as corrected, and their flows over a quarter or twelve months.

A reported period ties two dates together: it says how much flowed between them. The flow over
any other span is a walk from its end to its start, adding each period that is crossed backwards
and subtracting each that is crossed forwards. Four single quarters are one such walk, and
`this year to date + last year - last year to the same date` is another. The same rule serves
half years, 52-week years and a change of fiscal year, and finds nothing where a piece is missing.
"""

from datetime import date

import polars as pl

from meigara.market.tables import BALANCE_ITEMS, FLOW_ITEMS

# Calendar days, both limits included. Years run to 52 or 53 weeks, quarters to 12 to 17.
YEAR = (357, 378)
QUARTER = (80, 120)
# An item is null once its period ended this long before the company's latest period.
ITEM_LIFE = pl.duration(days=400)
ACTUALS = (*FLOW_ITEMS, *BALANCE_ITEMS, "dividend_per_share", "dividend_total")
PERIOD_DAYS = (pl.col("period_end") - pl.col("period_start")).dt.total_days() + 1
IS_FULL_YEAR = PERIOD_DAYS.is_between(*YEAR)
# Forecast revisions do not, nor does a row whose period had yet to end.
REPORTS_ACTUALS = (pl.col("period_end") <= pl.col("disclosed_on")) & pl.any_horizontal(
    pl.col(ACTUALS).is_not_null()
)

# Three single quarters, last year, and its first three quarters.
_LONGEST_WALK = 7
_DATES = 1 << 24


def dated_key(owner: pl.Expr, day: pl.Expr) -> pl.Expr:
    """An integer and a date as one sortable integer, which is much the faster to look up."""
    return owner.cast(pl.Int64) * _DATES + day.cast(pl.Int64) + _DATES // 2


def corrected(statements: pl.DataFrame, day: date = date.max) -> pl.DataFrame:
    """One row for each period as it was known on `day`, by code and period.

    A later disclosure replaces the fields that it fills. `first_disclosed_on` and `disclosed_on`
    are the period's first and latest disclosures. Forecast revisions are left out.
    """
    disclosed = pl.col("disclosed_on")
    return (
        statements.filter(disclosed <= day, REPORTS_ACTUALS)
        .group_by("code", "period_start", "period_end")
        .agg(
            disclosed.first().alias("first_disclosed_on"),
            disclosed.last(),
            pl.col(ACTUALS).last(ignore_nulls=True),
        )
        .sort("code", "period_end", "period_start")
    )


def single_quarters(statements: pl.DataFrame, day: date = date.max) -> pl.DataFrame:
    """`code, period_start, period_end` and each flow, for the quarter to every reported end.

    A flow that the periods known on `day` do not yield is null, and so is `period_start` where
    none is yielded.
    """
    return _to_every_end(corrected(statements, day), QUARTER)


def trailing_years(statements: pl.DataFrame, day: date = date.max) -> pl.DataFrame:
    """Like `single_quarters`, for the twelve months to every reported end."""
    return _to_every_end(corrected(statements, day), YEAR)


def flows_over(periods: pl.DataFrame, asked: pl.DataFrame, span: tuple[int, int]) -> pl.DataFrame:
    """`period_start, amount` of the `span` days to each of `asked`, by the shortest walk.

    `periods` has `series, period_start, period_end, amount`, a series being an integer for one
    company's item. `asked` has `series, period_end`, and the answers come in its order.
    """
    steps = _steps(periods)
    walks = (
        asked.select(at=dated_key(pl.col("series"), _after("period_end")), amount=pl.lit(0.0))
        .with_row_index("walk")
        .drop_nulls()
        .with_columns(origin="at")
    )
    day = pl.col("at") % _DATES - _DATES // 2
    covered = pl.col("origin") - pl.col("at")
    visit = dated_key(pl.col("walk"), day).alias("visit")
    visited, arrived = walks.select(visit), [walks.clear()]
    for _ in range(_LONGEST_WALK):
        walks = (
            walks.join(steps, "at")
            .select("walk", "origin", pl.col("amount") + pl.col("flow"), via="at", at="to")
            .with_columns(visit)
            .join(visited, "visit", how="anti")
            .sort("visit", "via")
            .filter(pl.col("visit").is_first_distinct())
        )
        visited = pl.concat([visited, walks.select("visit")])
        walks = walks.select(arrived[0].columns)
        arrived.append(walks.filter(covered.is_between(*span)).unique("walk", keep="last"))
        walks = walks.join(arrived[-1], "walk", how="anti")
        if walks.is_empty():
            break
    return (
        asked.select(walk=pl.int_range(pl.len(), dtype=pl.get_index_type()))
        .join(pl.concat(arrived), "walk", how="left", maintain_order="left")
        .select(period_start=day.cast(pl.Date), amount="amount")
    )


def _steps(periods: pl.DataFrame) -> pl.DataFrame:
    start = dated_key(pl.col("series"), pl.col("period_start"))
    stop, amount = dated_key(pl.col("series"), _after("period_end")), pl.col("amount")
    known = periods.filter(amount.is_not_null(), PERIOD_DAYS > 0)
    return pl.concat(
        [
            known.select(at=stop, to=start, flow=amount),
            known.select(at=start, to=stop, flow=-amount),
        ]
    )


def _after(day: str) -> pl.Expr:
    return pl.col(day).cast(pl.Int64) + 1


def _to_every_end(periods: pl.DataFrame, span: tuple[int, int]) -> pl.DataFrame:
    periods = periods.with_columns(series=pl.col("code").rle_id())
    ends = periods.select("code", "series", "period_end").unique(maintain_order=True)
    flows = {item: flows_over(periods.with_columns(amount=item), ends, span) for item in FLOW_ITEMS}
    return ends.select(
        "code",
        pl.coalesce(flow["period_start"] for flow in flows.values()),
        "period_end",
        *(flow["amount"].alias(item) for item, flow in flows.items()),
    )
