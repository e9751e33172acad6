"""Read model: a company's record over the years, from its statements and prices."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from meigara.market.fiscal import PERIOD_END_SLACK
from meigara.market.history import MarketHistory
from meigara.rotation.results.news import forecast_changes
from meigara.screening.bars import adjusted_bars
from meigara.screening.definitions import growth, ratio
from meigara.screening.features import features
from meigara.screening.flows import flows_to_every_end, with_year_before
from meigara.screening.statements import IS_FULL_YEAR, QUARTER, YEAR, corrected

PROFITS = ("sales", "operating_profit", "ordinary_profit", "net_income")
FLOWS = (*PROFITS, "operating_cash_flow")
BALANCES = ("total_assets", "equity")
_BEFORE = tuple(f"{name}_before" for name in PROFITS)
_QUARTERS, _YEARS, _FORECAST_YEARS, _PEERS = 12, 6, 4, 5


@dataclass(frozen=True)
class Record:
    """Tables with the oldest row first.

    `years` and `quarters` have `period_end, first_disclosed_on`, the flows with the `<flow>_growth`
    of each on the year, and the balances. `forecasts` has `period_end, disclosed_on, is_result` and
    the profits as they then stood; a result's `<profit>_growth` is against the last forecast.
    `results_on` has every day on which results first came out, however long ago.
    """

    years: pl.DataFrame
    quarters: pl.DataFrame
    forecasts: pl.DataFrame
    results_on: set[date]


def record(statements: pl.DataFrame) -> Record:
    """The record in one company's statements, as corrected."""
    periods = corrected(statements)
    years = _on_the_year(_years(periods), periods)
    quarters = _on_the_year(flows_to_every_end(periods, QUARTER, FLOWS), periods)
    forecasts, results_on = _forecasts(statements, years), set(periods["first_disclosed_on"])
    return Record(years.tail(_YEARS), quarters.tail(_QUARTERS), forecasts, results_on)


def multiples(history: MarketHistory) -> pl.DataFrame:
    """One company's `date, per, pbr` for each week, as they could be known on that day."""
    days = history.market.calendar.days(history.first, history.last)[::-5][::-1]
    if history.prices.is_empty() or not days:
        return pl.DataFrame(schema={"date": pl.Date, "per": pl.Float64, "pbr": pl.Float64})
    return features(history, adjusted_bars(history), days).select(
        "date", per=ratio(pl.lit(1), "earnings_yield"), pbr=ratio(pl.lit(1), "book_to_price")
    )


def peers(day: pl.DataFrame, code: str, rivals: Sequence[str]) -> pl.DataFrame:
    """Of a day's scores, the company's row, its rivals', then its sector's nearest in size."""
    if not (own := next(day.filter(code=code).iter_rows(named=True), None)):
        return day.clear()
    size = pl.col("market_cap")
    distance = (size / own["market_cap"]).log().abs() if own["market_cap"] else -size
    alike = day.filter(pl.col("sector") == (own["sector"] or ""), size > 0, bool(own["sector"]))
    codes = [*dict.fromkeys((code, *rivals, *alike.sort(distance, "code")["code"]))]
    return pl.DataFrame({"code": codes}).join(day, "code", maintain_order="left").head(_PEERS + 1)


def _years(periods: pl.DataFrame) -> pl.DataFrame:
    """Fiscal years. Of a company that gives quarters alone, the years to its latest one."""
    years, end = flows_to_every_end(periods, YEAR, FLOWS), pl.col("period_end")
    if (reported := periods.filter(IS_FULL_YEAR)).height:
        return years.join(reported, "period_end", how="semi")
    years_before = (end.max() - end).dt.total_days() / 365.25
    is_anniversary = (years_before - years_before.round()).abs() * 365.25 <= PERIOD_END_SLACK.days
    return years.filter(is_anniversary, pl.col("period_start").is_not_null())


def _on_the_year(flows: pl.DataFrame, periods: pl.DataFrame) -> pl.DataFrame:
    end = pl.col("period_end")
    balances = periods.group_by(end).agg(
        pl.min("first_disclosed_on"), pl.col(BALANCES).last(ignore_nulls=True)
    )
    return (
        with_year_before(flows, FLOWS)
        .drop("code", "period_start")
        .with_columns(_change(name) for name in FLOWS)
        .join(balances, "period_end", maintain_order="left")
    )


def _change(name: str) -> pl.Expr:
    """A percentage says nothing where either figure is a loss."""
    new, old = pl.col(name), pl.col(f"{name}_before")
    return pl.when(new >= 0, old > 0).then(growth(new, old)).alias(f"{name}_growth")


def _forecasts(statements: pl.DataFrame, years: pl.DataFrame) -> pl.DataFrame:
    changes = forecast_changes(statements).filter(pl.col("subject").is_in(PROFITS))
    rows: list[dict[str, object]] = []
    for end in changes["period_end"].unique().sort().tail(_FORECAST_YEARS):
        standing: dict[str, float | None] = {}
        of_year = changes.filter(period_end=end).sort("disclosed_on")
        for (day,), lines in of_year.group_by("disclosed_on", maintain_order=True):
            standing |= dict(lines.select("subject", "new").iter_rows())
            rows.append({"period_end": end, "disclosed_on": day, "is_result": False, **standing})
        ended = years.filter(
            pl.col("period_end").is_between(end - PERIOD_END_SLACK, end + PERIOD_END_SLACK)
        )
        for result in ended.to_dicts():
            about = {"period_end": end, "disclosed_on": result["first_disclosed_on"]}
            forecast = {f"{name}_before": value for name, value in standing.items()}
            rows.append(result | dict.fromkeys(_BEFORE) | forecast | about | {"is_result": True})
    schema = {"period_end": date, "disclosed_on": date, "is_result": bool}
    schema |= dict.fromkeys((*PROFITS, *_BEFORE), float)
    return pl.DataFrame(rows, schema).with_columns(_change(name) for name in PROFITS)
