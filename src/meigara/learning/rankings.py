"""What following a ranking would have brought, day by day.

Stocks are placed before their returns are known, so one whose price went missing keeps its place
and is left out of the means.
"""

from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import polars as pl

from meigara.learning.ic import daily_ic
from meigara.learning.periods import Daily, by_day, mean
from meigara.rotation.tiers import tier_by_rank
from meigara.settings.learning import LearningSettings

QUINTILE_ENDS = (0.2, 0.4, 0.6, 0.8)
_EXCESS = pl.col("excess_return")


@dataclass(frozen=True)
class Record:
    """A ranking's figures by day. A hit is an excess return above 0."""

    ic: Daily
    top_return: Daily
    hit_rate: Daily
    top_codes: dict[date, list[str]]


def measurable(rows: pl.DataFrame, min_stocks: int) -> pl.DataFrame:
    """The rows of those days on which enough stocks have an `excess_return`."""
    return rows.filter(_EXCESS.count().over("date") >= min_stocks)


def record_of(rows: pl.DataFrame, score: str, settings: LearningSettings) -> Record:
    """The record of ranking `date, code, excess_return` rows by their `score` column."""
    top = _daily(_ranked(rows, score).filter(pl.col("rank") <= settings.top_n), "date")
    return Record(
        ic=by_day(daily_ic(rows, [score], settings.min_stocks), "ic"),
        top_return=by_day(top, "excess_return"),
        hit_rate=by_day(top, "hit_rate"),
        top_codes=dict(top.select("date", "code").iter_rows()),
    )


def whole_return(rows: pl.DataFrame) -> tuple[Daily, Daily]:
    """The mean excess return and hit rate of all the rows: what a ranking has to beat."""
    daily = _daily(rows, "date")
    return by_day(daily, "excess_return"), by_day(daily, "hit_rate")


def group_returns(rows: pl.DataFrame, score: str, ends: tuple[float, ...]) -> list[Daily]:
    """The mean excess return of each group, best first. Groups end at these shares of the ranks."""
    group = tier_by_rank(pl.col("rank"), pl.len().over("date"), ends)
    daily = _daily(_ranked(rows, score).with_columns(group=group), "date", "group")
    return [by_day(daily.filter(group=n + 1), "excess_return") for n in range(len(ends) + 1)]


def turnover(record: Record, periods: list[date]) -> float | None:
    """The mean share of the top stocks that were new since the period before."""
    tops = [set(record.top_codes[day]) for day in periods]
    return mean([len(now - before) / len(now) for before, now in pairwise(tops)])


def _ranked(rows: pl.DataFrame, score: str) -> pl.DataFrame:
    return (
        rows.select("date", "code", score, _EXCESS)
        .sort("date", score, "code", descending=[False, True, False])
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("date"))
    )


def _daily(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    # Rounded, since a parallel sum's last bits vary and equal rankings must come out equal.
    return (
        rows.group_by(keys)
        .agg("code", _EXCESS.mean().round(12), hit_rate=(_EXCESS > 0).mean())
        .sort(keys)
    )
