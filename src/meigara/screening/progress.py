"""Progress (進捗率) against the year's forecast, less the company's usual pace."""

from collections.abc import Callable

import polars as pl

from meigara.market.fiscal import QUARTER_DAYS
from meigara.screening.flows import Flows
from meigara.screening.statements import QUARTER, YEAR

_SLACK_DAYS = 20
_YEARS, _FEWEST_YEARS = 3, 2
_YEAR_TO_DATE = {1: QUARTER, 2: (160, 205), 3: (250, 295)}


def progress_gaps(
    views: pl.DataFrame, ends: pl.DataFrame, flows: Flows, series: Callable[[str], pl.Expr]
) -> pl.DataFrame:
    """`view, ahead_of_pace`, from the views' forecasts and each `view, period_end` that they hold.

    Progress is the year's operating profit so far over its forecast, or net income where no
    operating profit is forecast. Usual is the median share of the full year's that the company had
    by the same quarter, in the last three years. It needs two that ended in profit.
    """
    operating, net = pl.col("forecast_operating_profit"), pl.col("forecast_net_income")
    latest, quarter, back = pl.col("latest_end"), pl.col("quarter"), pl.col("back")
    asked = (
        views.select(
            "view",
            latest,
            series=pl.when(operating > 0)
            .then(series("operating_profit"))
            .otherwise(series("net_income")),
            forecast=pl.when(operating > 0).then(operating).when(net > 0).then(net),
            quarter=4 - _quarters(pl.col("forecast_year_end") - latest),
        )
        .filter(quarter.is_between(1, 3), pl.col("forecast").is_not_null())
        .join(ends, "view")
        .with_columns(back=_quarters(latest - pl.col("period_end")))
        .filter(back <= 4 * _YEARS)
        .with_columns(years_back=(back + 3) // 4)
    )

    def over(rows: pl.DataFrame, span: tuple[int, int]) -> pl.DataFrame:
        return rows.with_columns(flows.over(rows, span)["amount"]).drop_nulls("amount")

    so_far = pl.concat(
        over(asked.filter(back % 4 == 0, quarter == count), span)
        for count, span in _YEAR_TO_DATE.items()
    )
    years = over(asked.filter(back % 4 == quarter), YEAR).filter(pl.col("amount") > 0)
    usual = (
        so_far.join(years.select("view", "years_back", year="amount"), ["view", "years_back"])
        .group_by("view")
        .agg(pl.len(), usual=(pl.col("amount") / pl.col("year")).median())
        .filter(pl.col("len") >= _FEWEST_YEARS)
    )
    return (
        so_far.filter(pl.col("period_end") == latest)
        .join(usual, "view")
        .select("view", ahead_of_pace=pl.col("amount") / pl.col("forecast") - pl.col("usual"))
    )


def _quarters(span: pl.Expr) -> pl.Expr:
    """A span of time in quarters, or null if it is not about a whole number of them."""
    days = span.dt.total_days()
    count = (days / QUARTER_DAYS).round()
    return pl.when((days - count * QUARTER_DAYS).abs() <= _SLACK_DAYS).then(count.cast(pl.Int32))
