"""Recast statements: twelve months never add periods from before a recast to those after it.

A company that sells a business gives last year's periods anew without it, one in each report. Until
the year is given anew too, `last year + this quarter - last year's quarter` is neither company's.
"""

from datetime import date

import polars as pl

from meigara.market.tables import FLOW_ITEMS

# A change under this share of the figure, or of its period's sales, is a reclassification.
_OF_FIGURE = 0.03
_OF_SALES = 0.005
_PERIOD = ("code", "period_start", "period_end")
_RECASTS = pl.Schema({"code": pl.String(), "item": pl.String(), "recast_on": pl.Date()})


def recasts(statements: pl.DataFrame) -> pl.DataFrame:
    """`code, item, recast_on`: each day from which a flow is given on a new basis.

    A recast is a report that changes an earlier period beside giving a new one. A correction on
    its own is none. Nor is a report that changes a figure given before the last recast, which only
    carries that recast on. `statements` are by code, in the order in which they apply.
    """
    end, disclosed = pl.col("period_end"), pl.col("disclosed_on")
    report = ("code", "disclosed_on", "disclosure_id")
    rows = (
        statements.filter(end <= disclosed)
        .select(*report, "period_start", end, *FLOW_ITEMS)
        .with_columns(is_new=pl.struct("code", end).is_first_distinct())
        .with_columns(is_comparative=end < end.filter("is_new").max().over(report))
        .filter((pl.col("is_comparative") & ~pl.col("is_new")).any().over(_PERIOD))
    )
    if rows.is_empty():
        return pl.DataFrame(schema=_RECASTS)
    amount, before = pl.col("amount"), pl.col("before")
    least = pl.max_horizontal(
        _OF_FIGURE * amount.abs(), _OF_FIGURE * before.abs(), _OF_SALES * pl.col("size")
    )
    changes = (
        rows.with_columns(size=pl.col("sales").forward_fill().over(_PERIOD))
        .unpivot(
            FLOW_ITEMS,
            index=(*_PERIOD, "disclosed_on", "is_comparative", "size"),
            variable_name="item",
            value_name="amount",
        )
        .filter(amount.is_not_nan())
        .with_columns(
            before=amount.shift().over(*_PERIOD, "item"),
            given_on=disclosed.shift().over(*_PERIOD, "item"),
        )
        .filter("is_comparative", (amount - before).abs() > least)
        .sort("disclosed_on")
    )
    latest: dict[tuple[str, str], date] = {}
    found = []
    for code, item, given_on, day in changes.select("code", "item", "given_on", disclosed).rows():
        if given_on >= latest.get((code, item), date.min) and given_on < day:
            latest[code, item] = day
            found.append((code, item, day))
    return pl.DataFrame(found, _RECASTS, orient="row")


def with_recast_bases(statements: pl.DataFrame) -> pl.DataFrame:
    """Add `<item>_basis` for each flow that was ever recast: how often, by a row that gives it."""
    for (item,), days in recasts(statements).group_by("item", maintain_order=True):
        counts = statements.select("code", "disclosed_on").join_asof(
            days.with_columns(basis=pl.cum_count("recast_on").over("code")),
            left_on="disclosed_on",
            right_on="recast_on",
            by="code",
            check_sortedness=False,
        )
        basis = pl.when(pl.col(item).is_not_null()).then(counts["basis"])
        statements = statements.with_columns(basis.alias(f"{item}_basis"))
    return statements


def on_latest_basis(rows: pl.DataFrame, views: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """Empty each flow that was disclosed before the last recast that its view knows of.

    `rows` have a `view`, `views` are `view, code, known_on`, and `found` is from `recasts`.
    """
    known = views.select("view", "code", "known_on").join(found, "code")
    known = known.filter(pl.col("recast_on") <= pl.col("known_on"))
    for (item,), of_item in known.group_by("item"):
        since = of_item.group_by("view").agg(pl.max("recast_on"))
        recast_on = pl.col("view").replace_strict(*since, default=date.min)
        rows = rows.with_columns(pl.when(pl.col("disclosed_on") >= recast_on).then(pl.col(item)))
    return rows
