"""The pieces of news among statements, and the night on which each is told.

A piece of news is new results, or one line of a forecast that changed.
"""

from collections.abc import Sequence
from datetime import date

import polars as pl

from meigara.market.fiscal import PERIOD_END_SLACK
from meigara.market.tables import FLOW_ITEMS, FORECAST_ITEMS
from meigara.rotation.results.findings import RESULTS
from meigara.rotation.tables import NEWS_COLUMNS
from meigara.screening.forecasts import standing_forecasts

# Trading days for which a disclosure is still news when it reaches us.
LATE_DAYS = 20
# What makes two pieces of news the same, whichever document brought them.
_SAME = ("code", "subject", "period_end", "new")


def find_news(statements: pl.DataFrame, days: Sequence[date], eve: date) -> pl.DataFrame:
    """The `NEWS_COLUMNS` of the trading `days` after `eve`, each from what was known on its day.

    `date` is the first trading day on or after the disclosure.
    """
    disclosed, trading_days = pl.col("disclosed_on"), pl.lit(pl.Series(days))
    is_within = disclosed.is_between(eve, days[-1], closed="right")
    statements = statements.filter(is_within.any().over("code"))
    return (
        pl.concat([forecast_changes(statements), _results(statements)], how="diagonal")
        .filter(is_within)
        .with_columns(date=trading_days.gather(trading_days.search_sorted(disclosed)))
        .select(*NEWS_COLUMNS)
        .sort("disclosed_on", "code", "subject")
    )


def forecast_changes(statements: pl.DataFrame) -> pl.DataFrame:
    """Each change of a line of a year's standing forecast, in order of time within a line.

    `old` is null where none stood, and `new` where new results left the line blank.
    """
    items, year = [name.removeprefix("forecast_") for name in FORECAST_ITEMS], pl.col("period_end")
    standing = (
        standing_forecasts(statements)
        .lazy()
        # Results with no forecast at all name no year, and leave the open one blank.
        .with_columns(period_end=pl.col("forecast_year_end").forward_fill().over("code"))
        .filter(year > (pl.col("latest_end") + PERIOD_END_SLACK).fill_null(date.min))
    )
    same_year = (pl.col("code") == pl.col("code").shift()) & (year == year.shift())
    lines = (
        standing.select(
            "code",
            "disclosed_on",
            pl.lit(item).alias("subject"),
            year,
            old=pl.when(same_year).then(pl.col(f"forecast_{item}").shift()),
            new=f"forecast_{item}",
        )
        for item in items
    )
    return (
        pl.concat(lines).filter(pl.col("new").ne_missing(pl.col("old"))).collect(engine="in-memory")
    )


def disclosure_days(statements: pl.DataFrame) -> pl.DataFrame:
    """`code, disclosed_on, is_results` of each day on which a company disclosed any figure."""
    key = ["code", "disclosed_on"]
    days = statements.select(key).unique().join(_results(statements), key, how="left")
    return days.select(*key, is_results=pl.col("subject").is_not_null())


def told_on(
    news: pl.DataFrame,
    days: Sequence[date],
    told: pl.DataFrame,
    watched_since: date,
    same: Sequence[str] = _SAME,
) -> pl.DataFrame:
    """Give each piece of news, whose `date` is its own trading day, the day on which it is told.

    1. What an earlier night has `told` keeps that night.
    2. What is older than `watched_since` keeps its own day: no night was there to miss it.
    3. All else goes to the first of `days` that is not before its own. So news that was delivered
       late joins the next night, and only that one.
    """
    own, nights = pl.col("date"), pl.lit(pl.Series(days))
    news = news.with_row_index("row")
    earlier = (
        news.join(told.select(*same, night="date"), same, nulls_equal=True)
        .filter(pl.col("night") >= own)
        .group_by("row")
        .agg(pl.min("night"))
    )
    next_night = nights.gather(nights.search_sorted(own))
    untold = pl.when(own < watched_since).then(own).otherwise(next_night)
    return (
        news.join(earlier, "row", how="left", maintain_order="left")
        .with_columns(date=pl.coalesce("night", untold))
        .drop("row", "night")
    )


def _results(statements: pl.DataFrame) -> pl.DataFrame:
    """Disclosures that reach a later period than any before. A correction is no news."""
    end = pl.col("period_end")
    return (
        statements.filter(end.is_not_null(), pl.any_horizontal(pl.col(FLOW_ITEMS).is_not_null()))
        .filter(end <= pl.col("disclosed_on"))
        .group_by("code", "disclosed_on")
        .agg(end.max())
        .sort("code", "disclosed_on")
        .filter(end > end.cum_max().shift(fill_value=date.min).over("code"))
        .with_columns(subject=pl.lit(RESULTS))
    )
