"""Dividends per share that seem to be on another share basis than the company's forecast."""

import polars as pl

from meigara.screening.checks.findings import as_findings, carried
from meigara.screening.statements import IS_FULL_YEAR, YEAR

# Two for one is the commonest split, and hardly a company pays twice what it last forecast.
_JUMP = 1.9
_DROP = 2.5
# A company that expects at least this share of its last profit has no cause to slash a dividend.
_PROFIT_HOLDS = 0.8
_PAID, _FORECAST = pl.col("dividend_per_share"), pl.col("forecast_dividend_per_share")


def off_basis(statements: pl.DataFrame, splits: pl.DataFrame) -> pl.DataFrame:
    """Findings on a year's dividend that is far above a forecast, with no split since it began.

    Against the last forecast for that same year it is a `dividend_jump`. Against one for the next
    year, while profit holds, it is a `dividend_drop`: there was a split, or a special dividend.
    """
    jumps = _without_split(_jumps(statements), splits)
    others = statements.with_columns(
        pl.when(~pl.col("row").is_in(jumps["row"].implode())).then(_PAID)
    )
    return as_findings(jumps, _without_split(_drops(others), splits))


def _jumps(statements: pl.DataFrame) -> pl.DataFrame:
    years = statements.filter(IS_FULL_YEAR, _PAID > 0, ~pl.col("is_confirmed"))
    promised = statements.filter(_FORECAST > 0).select(
        "code", period_end="forecast_year_end", earlier="row", promised=_FORECAST
    )
    return (
        years.select("row", "code", "period_start", "period_end", "disclosed_on", _PAID)
        .join(promised, ["code", "period_end"])
        .filter(pl.col("earlier") < pl.col("row"))
        .sort("earlier")
        .unique("row", keep="last")
        .with_columns(
            kind=pl.lit("dividend_jump"),
            item=pl.lit("dividend_per_share"),
            date="disclosed_on",
            multiple=_PAID / pl.col("promised"),
        )
        .filter(pl.col("multiple") >= _JUMP)
    )


def _drops(statements: pl.DataFrame) -> pl.DataFrame:
    last_year = (
        carried(pl.when(IS_FULL_YEAR, _PAID > 0).then(name)).alias(name)
        for name in ("period_start", "period_end", "net_income", "dividend_per_share")
    )
    year = ("code", "forecast_year_end")
    return (
        statements.with_columns(*last_year, profit=carried(pl.col("forecast_net_income")))
        .filter(
            (pl.col("forecast_year_end") - pl.col("period_end")).dt.total_days().is_between(*YEAR),
            _FORECAST.is_between(0, _PAID / _DROP, closed="right"),
            pl.col("profit") >= _PROFIT_HOLDS * pl.col("net_income").abs(),
        )
        .filter(pl.col("is_confirmed").cum_sum().over(year) == 0)
        .with_columns(
            kind=pl.lit("dividend_drop"),
            item=pl.lit("forecast_dividend_per_share"),
            date=pl.col("disclosed_on").first().over(year),
            since="disclosed_on",
            period_end=None,
            multiple=_FORECAST / _PAID,
        )
    )


def _without_split(found: pl.DataFrame, splits: pl.DataFrame) -> pl.DataFrame:
    explained = (
        found.select("row", "code", "period_start", "disclosed_on")
        .join(splits.filter(pl.col("split_ratio") != 1), "code")
        .filter(pl.col("date").is_between("period_start", "disclosed_on"))
    )
    return found.join(explained, "row", "anti")
