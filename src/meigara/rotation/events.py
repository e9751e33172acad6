"""News that earns a stock an early look: results, forecast revisions and large price moves."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.market.fiscal import PERIOD_END_SLACK
from meigara.rotation.results.findings import PROFITS, RESULTS
from meigara.rotation.tables import EVENT_COLUMNS
from meigara.screening.definitions import CARRY_DAYS
from meigara.settings.rotation import EventSettings

_USUAL_VALUE_DAYS = 20
_YEAR = pl.duration(days=365)


def find_events(
    news: pl.DataFrame,
    statements: pl.DataFrame,
    bars: pl.DataFrame,
    days: Sequence[date],
    calendar: TradingCalendar,
    settings: EventSettings,
) -> pl.DataFrame:
    """The events of consecutive trading `days`, as `EVENT_COLUMNS`.

    Each is judged from data up to its own date. `news` is that among `statements`, dated by the
    night that tells it.
    """
    news = news.filter(pl.col("date").is_between(days[0], days[-1]))
    disclosures = pl.concat([_results(news, statements), _revisions(news, settings.min_revision)])
    recent = bars.filter(pl.col("date") >= calendar.shift(days[0], -_USUAL_VALUE_DAYS))
    moves = _price_moves(recent, settings).filter(pl.col("date").is_between(days[0], days[-1]))
    events = pl.concat([disclosures, moves]).with_columns(origin=None)
    return events.cast(EVENT_COLUMNS).sort("date", "code", "kind", "change")


def _change(new: pl.Expr, old: pl.Expr) -> pl.Expr:
    """`(new − old) / abs(old)`, rounded so that a change exactly on a limit reaches it."""
    return pl.when(old != 0).then((new - old) / old.abs()).round(10)


def _results(news: pl.DataFrame, statements: pl.DataFrame) -> pl.DataFrame:
    """New results, with net income's change on the year.

    Where one disclosure gives both a quarter and the year to date, the longest period that has a
    comparison counts.
    """
    end, start, disclosed = pl.col("period_end"), pl.col("period_start"), pl.col("disclosed_on")
    results = news.filter(subject=RESULTS)
    profits = statements.select(
        "code", disclosed, start, end, "net_income", order=pl.int_range(pl.len())
    ).drop_nulls("net_income")
    changes = (
        profits.join(results, ["code", "disclosed_on", "period_end"], how="semi")
        .join(profits, "code", suffix="_old")
        .filter(
            pl.col("disclosed_on_old") <= disclosed,
            (end - pl.col("period_end_old") - _YEAR).abs() <= PERIOD_END_SLACK,
            (start - pl.col("period_start_old") - _YEAR).abs() <= PERIOD_END_SLACK,
        )
        .sort(start, "order", "order_old", descending=[False, True, True])
        .group_by("code", disclosed)
        .agg(change=_change(pl.col("net_income"), pl.col("net_income_old")).first())
    )
    return results.join(changes, ["code", "disclosed_on"], how="left").select(
        "date", "code", kind=pl.lit("results"), change="change"
    )


def _revisions(news: pl.DataFrame, least: float) -> pl.DataFrame:
    """Days on which a profit forecast moved enough. Of several, the largest in money sizes it.

    A forecast that leaves zero, or is first given as a loss, has no percentage but counts.
    """
    new, old = pl.col("new"), pl.col("old")
    is_large = (_change(new, old).abs() >= least) | (old == 0) | (old.is_null() & (new < 0))
    return (
        news.filter(pl.col("subject").is_in(PROFITS), new.is_not_null(), is_large)
        .sort(old.is_null(), -(new - old).abs(), "subject")
        .unique(["code", "disclosed_on"], keep="first")
        .select("date", "code", kind=pl.lit("revision"), change=_change(new, old))
    )


def _price_moves(bars: pl.DataFrame, settings: EventSettings) -> pl.DataFrame:
    """Large moves on a multiple of the median traded value of the 20 days before."""
    close, value = pl.col("adj_close"), pl.col("traded_value")
    previous = close.forward_fill(CARRY_DAYS).shift().over("code", "stretch")
    moved = bars.select("date", "code", value, change=_change(close, previous))
    is_large = pl.col("change").abs() >= settings.min_price_move
    usual = value.rolling_median(_USUAL_VALUE_DAYS).shift().over("code")
    return (
        moved.filter(is_large.any().over("code"))
        .filter(is_large, value >= settings.min_traded_value_multiple * usual)
        .select("date", "code", kind=pl.lit("price_move"), change="change")
    )
