"""News that earns a stock an early look: results, forecast revisions and large price moves."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.market.tables import FLOW_ITEMS
from meigara.rotation.tables import EVENT_COLUMNS
from meigara.settings.rotation import EventSettings

_USUAL_VALUE_DAYS = 20
_CARRY_DAYS = 5
# How far the dates of "the same period a year before" may stray, as 52- and 53-week years do.
_SLACK = pl.duration(days=14)
_YEAR = pl.duration(days=365)


def find_events(
    statements: pl.DataFrame,
    bars: pl.DataFrame,
    days: Sequence[date],
    calendar: TradingCalendar,
    settings: EventSettings,
) -> pl.DataFrame:
    """The events of consecutive trading `days`, as `EVENT_COLUMNS`.

    Each is judged from data up to its own date. A disclosure on a closed day belongs to the next
    trading day.
    """
    eve = calendar.shift(days[0], -1)
    trading_days = pl.lit(pl.Series(days))
    disclosures = (
        pl.concat([_results(statements, eve), _revisions(statements, settings.min_revision)])
        .filter(pl.col("date").is_between(eve, days[-1], closed="right"))
        .with_columns(date=trading_days.gather(trading_days.search_sorted(pl.col("date"))))
    )
    recent = bars.filter(pl.col("date") >= calendar.shift(days[0], -_USUAL_VALUE_DAYS))
    moves = _price_moves(recent, settings).filter(pl.col("date").is_between(days[0], days[-1]))
    events = pl.concat([disclosures, moves]).with_columns(origin=None)
    return events.cast(EVENT_COLUMNS).sort("date", "code", "kind", "change")


def _change(new: pl.Expr, old: pl.Expr) -> pl.Expr:
    """`(new − old) / abs(old)`, rounded so that a change exactly on a limit reaches it."""
    return pl.when(old != 0).then((new - old) / old.abs()).round(10)


def _results(statements: pl.DataFrame, after: date) -> pl.DataFrame:
    """Disclosures that reach a later period than any before, with net income's change on the year.

    A correction of a known period is no event. Where one disclosure gives both a quarter and the
    year to date, the longest period that has a comparison counts.
    """
    end, start, disclosed = pl.col("period_end"), pl.col("period_start"), pl.col("disclosed_on")
    reports = statements.filter(
        end.is_not_null(), pl.any_horizontal(pl.col(FLOW_ITEMS).is_not_null())
    ).select("code", disclosed, start, end, "net_income", order=pl.int_range(pl.len()))
    firsts = (
        reports.group_by("code", disclosed)
        .agg(end.max())
        .sort("code", disclosed)
        .filter(end > end.cum_max().shift(fill_value=date.min).over("code"), disclosed > after)
    )
    profits = reports.drop_nulls("net_income")
    changes = (
        profits.join(firsts, ["code", "disclosed_on", "period_end"], how="semi")
        .join(profits, "code", suffix="_old")
        .filter(
            pl.col("disclosed_on_old") <= disclosed,
            (end - pl.col("period_end_old") - _YEAR).abs() <= _SLACK,
            (start - pl.col("period_start_old") - _YEAR).abs() <= _SLACK,
        )
        .sort(start, "order", "order_old", descending=[False, True, True])
        .group_by("code", disclosed)
        .agg(change=_change(pl.col("net_income"), pl.col("net_income_old")).first())
    )
    return firsts.join(changes, ["code", "disclosed_on"], how="left").select(
        date=disclosed, code="code", kind=pl.lit("results"), change="change"
    )


def _revisions(statements: pl.DataFrame, least: float) -> pl.DataFrame:
    """Days on which a year's forecast of net income, or else of operating profit, moved enough."""
    profits = ("forecast_net_income", "forecast_operating_profit")
    year = ("code", "forecast_year_end")
    standing = (
        statements.filter(pl.any_horizontal(pl.col(profits).is_not_null()))
        .group_by(*year, "disclosed_on", maintain_order=True)
        .agg(pl.col(profits).drop_nulls().last())
    )

    def is_revised(new: pl.Expr, old: pl.Expr) -> pl.Expr:
        # A forecast that leaves zero has no percentage, but is news all the same.
        return (_change(new, old).abs() >= least) | ((old == 0) & (new != 0))

    pairs = [(pl.col(name), pl.col(name).forward_fill().shift().over(year)) for name in profits]
    return (
        standing.select(
            date="disclosed_on",
            code="code",
            kind=pl.lit("revision"),
            change=pl.coalesce(pl.when(is_revised(*pair)).then(_change(*pair)) for pair in pairs),
            is_revised=pl.any_horizontal(is_revised(*pair) for pair in pairs),
        )
        .filter("is_revised")
        .drop("is_revised")
    )


def _price_moves(bars: pl.DataFrame, settings: EventSettings) -> pl.DataFrame:
    """Large moves on a multiple of the median traded value of the 20 days before."""
    close, value = pl.col("adj_close"), pl.col("traded_value")
    previous = close.forward_fill(_CARRY_DAYS).shift().over("code", "stretch")
    moved = bars.select("date", "code", value, change=_change(close, previous))
    is_large = pl.col("change").abs() >= settings.min_price_move
    usual = value.rolling_median(_USUAL_VALUE_DAYS).shift().over("code")
    return (
        moved.filter(is_large.any().over("code"))
        .filter(is_large, value >= settings.min_traded_value_multiple * usual)
        .select("date", "code", kind=pl.lit("price_move"), change="change")
    )
