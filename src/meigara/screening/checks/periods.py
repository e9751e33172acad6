"""Periods that do not hold what their dates say, and reports that are missing or overdue.

The functions take reports of actual figures, with `row`, `stock` and `is_confirmed`.
"""

from datetime import date

import polars as pl

from meigara.market.fiscal import PERIOD_END_SLACK, QUARTER_DAYS
from meigara.screening.checks.findings import as_findings, before
from meigara.screening.statements import PERIOD_DAYS, QUARTER

_END, _SALES = pl.col("period_end"), pl.col("sales")
_QUARTERS = (PERIOD_DAYS / QUARTER_DAYS).round()
# How near to a whole number of quarters' sales a period must come to be taken for that many.
_FIT = 0.2
# Beyond these multiples of the year before, a company's sales are too unsteady to go by.
_STEADY = (0.75, 1.33)
_GRACE_DAYS, _LEAST_WAIT_DAYS = 30, 75


def negative_sales(reports: pl.DataFrame) -> pl.DataFrame:
    """They come of taking nine months from a year that was restated."""
    negative = reports.filter(_SALES < 0, ~pl.col("is_confirmed"))
    return as_findings(
        negative.with_columns(
            kind=pl.lit("negative_sales"), item=pl.lit("sales"), date="disclosed_on"
        )
    )


def wrong_lengths(reports: pl.DataFrame) -> pl.DataFrame:
    """Periods whose sales are those of another number of quarters, which is their `multiple`.

    Expected sales are the same period's a year before, times the growth that the previous report
    showed; or, without those, the previous year to date's per quarter. It is a `wrong_length` if
    a year to date fits fewer quarters, or a quarter fits four. Other misfits can be real, as after
    a disposal, and are an `odd_length`: sales to date that shrank, or ran a quarter ahead.
    """
    sales = (
        reports.filter(_SALES > 0, _QUARTERS.is_between(1, 4))
        .select(
            *("row", "stock", "code", "period_start", "period_end", "sales", "total_assets"),
            "is_confirmed",
            date="disclosed_on",
            quarters=_QUARTERS.cast(pl.Int32),
        )
        .with_columns(is_newest=_END.cum_max().over("stock") == _END)
        .sort("stock", "period_end", "quarters", "row")
    )
    # Only first disclosures of what was then the newest period are gone by. Each of them came
    # before any row of a later period, so no verdict rests on the future.
    is_first = pl.col("is_newest") & pl.struct("stock", _END, "quarters").is_first_distinct()
    sales = sales.with_columns(is_first=is_first).with_columns(
        year_before=_END - pl.duration(days=365), quarter_before=_END - pl.duration(days=45)
    )
    sales = sales.join_asof(
        sales.filter("is_first").select("stock", "quarters", year_before=_END, last_year=_SALES),
        on="year_before",
        by=["stock", "quarters"],
        strategy="nearest",
        tolerance=PERIOD_END_SLACK,
        check_sortedness=False,
    )
    previous = sales.filter("is_first").select(
        "stock",
        pl.col("period_start", "sales", "quarters", "total_assets").name.prefix("previous_"),
        quarter_before=_END,
        pace=_SALES / pl.col("last_year"),
    )
    sales = sales.join_asof(
        previous, on="quarter_before", by="stock", tolerance="250d", check_sortedness=False
    )

    quarters, pace, worth = pl.col("quarters"), pl.col("pace"), pl.col("multiple")
    goes_on = pl.col("period_start") == pl.col("previous_period_start")
    at_last_rate = _SALES / pl.col("previous_sales") * pl.col("previous_quarters")
    on_the_year = quarters * _SALES / (pl.col("last_year") * pace)
    fitted = worth.round()
    fits = ((worth - fitted).abs() <= _FIT) & pace.is_between(*_STEADY).fill_null(True)
    is_short = fits & (fitted >= 1) & (fitted < quarters) & (at_last_rate < quarters - 0.5)
    has_merged = (pl.col("total_assets") > 1.2 * pl.col("previous_total_assets")).fill_null(False)
    is_long = (
        fits
        & on_the_year.is_not_null()
        & fitted.is_between(quarters + 1, 4)
        & (at_last_rate > quarters + 0.5)
        & ~has_merged
    )
    is_exact = ((worth - fitted).abs() <= _FIT / 2) & pace.is_between(0.9, 1.1)
    kind = (
        pl.when(is_short | (is_long & (fitted == 4 * quarters)))
        .then(pl.lit("wrong_length"))
        .when((is_long & is_exact) | (goes_on & (pl.col("previous_sales") > _SALES)))
        .then(pl.lit("odd_length"))
    )
    found = sales.with_columns(
        multiple=pl.coalesce(on_the_year, pl.when(goes_on).then(at_last_rate))
    ).with_columns(kind=kind, item=pl.lit("flows"))
    return as_findings(found.filter(pl.col("kind").is_not_null(), ~pl.col("is_confirmed")))


def absent_reports(reports: pl.DataFrame) -> pl.DataFrame:
    """Findings on the report after `period_end`, by the company's own rhythm.

    It is `overdue` 30 days after the longest that its last four reports took, and 75 days after
    its period at the earliest. It is a `missing_report` once a quarterly reporter has disclosed a
    later period instead, until it comes or the next report does.
    """
    newest = reports.select("stock", "code", "is_confirmed", _END, date="disclosed_on").filter(
        before(_END.cum_max().over("stock")).fill_null(date.min) < _END
    )
    newest = newest.unique(["stock", "date"], keep="last", maintain_order=True)
    lengths = reports.group_by("stock", "period_end", date="disclosed_on").agg(
        length=PERIOD_DAYS.min()
    )
    newest = newest.join(lengths, ["stock", "period_end", "date"], maintain_order="left")

    def recent(value: pl.Expr) -> list[pl.Expr]:
        return [before(value, lag).alias(str(lag)) for lag in range(4)]

    step, took = (_END - before(_END)).dt.total_days(), (pl.col("date") - _END).dt.total_days()
    newest = newest.with_columns(
        step=step,
        rhythm=pl.min_horizontal(recent(pl.min_horizontal(step, "length"))),
        wait=pl.max_horizontal(recent(took)),
        until=before(pl.col("date"), -1),
    )
    wait = (pl.col("wait") + _GRACE_DAYS).clip(_LEAST_WAIT_DAYS, 2 * _LEAST_WAIT_DAYS)
    due = _END + pl.duration(days=pl.col("rhythm").clip(lower_bound=92) + wait)
    overdue = newest.with_columns(kind=pl.lit("overdue"), date=pl.max_horizontal(due, "date"))
    missing = newest.with_columns(kind=pl.lit("missing_report"), gap_end=_END).with_columns(
        period_end=before(_END), was_quarterly=before(pl.col("rhythm")) <= QUARTER[1]
    )
    missing = missing.filter("was_quarterly", pl.col("step") > QUARTER[1], ~pl.col("is_confirmed"))
    filled = (
        missing.join(reports.select("stock", end=_END, came="disclosed_on"), "stock")
        .filter(pl.col("end").is_between(_END, "gap_end", closed="none"))
        .group_by("stock", "date")
        .agg(pl.min("came"))
    )
    missing = missing.join(filled, ["stock", "date"], "left")
    return as_findings(overdue, missing.with_columns(until=pl.min_horizontal("until", "came")))
