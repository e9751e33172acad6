"""What a signal has to supply in order to go through the stages."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from importlib.resources import files
from typing import Any

import polars as pl

from meigara.market.exchange import Market
from meigara.settings.report import Language
from meigara.signals.candles import CandleHistory, Frame

Words = Mapping[str, str]
# Each rule is some conditions, none of which may be false. One that is null does not apply.
Rules = Mapping[str, Sequence[pl.Expr]]


@dataclass(frozen=True)
class Chart:
    """One stock's lines by `date`. `labels` names each line, and `band` two to shade between."""

    title: str
    rows: pl.DataFrame
    labels: Mapping[str, str]
    band: tuple[str, str] | None = None


@dataclass(frozen=True)
class Case:
    """One stock up to one day, in plain values, for a calculation to be checked against.

    `trades` holds `high, low, close` as traded, for the believed days since the history's start.
    `splits` holds the factor by which each ex-date divides the prices before it.
    """

    market: Market
    day: date
    trades: Mapping[date, tuple[float | None, float | None, float]]
    splits: Mapping[date, float]


@dataclass(frozen=True)
class Signal:
    """A signal. Its rows have `date`, `code`, and the columns in `prices` and `states`.

    Attributes
    ----------
    prices, states
        Columns on their own day's share basis, and columns of small whole numbers.
    scores
        The columns, higher being better, whose IC the scorecard gives in shadow.
    reach
        How many periods of each frame it needs. Daily ones are limited to 200.
    compute
        The rows of some days.
    ranges, continuity
        Rules by name that no row may break. The latter see a row for every trading day of every
        stock, by code and date, with `prices` all on one share basis.
    work_out
        One row by a second calculation, which shares no code with `compute`.
    describe, charts
        A row in a few words, and one stock's charts up to the history's last day.
    """

    name: str
    prices: Sequence[str]
    states: Sequence[str]
    scores: Sequence[str]
    reach: Mapping[Frame, int]
    compute: Callable[[CandleHistory, Sequence[date]], pl.DataFrame]
    ranges: Rules
    continuity: Rules
    work_out: Callable[[Case], Mapping[str, float | None]]
    describe: Callable[[Mapping[str, Any], Words], str]
    charts: Callable[[CandleHistory, Words], list[Chart]] = lambda candle_history, words: []

    @property
    def schema(self) -> pl.Schema:
        return pl.Schema(
            {"date": pl.Date(), "code": pl.String()}
            | dict.fromkeys(self.prices, pl.Float64())
            | dict.fromkeys(self.states, pl.Int8())
        )

    @cached_property
    def wording(self) -> Mapping[Language, Words]:
        """The tables of its TOML file. Each has a `title`, and a name for each of `scores`."""
        text = (files(__package__) / f"{self.name}.toml").read_text(encoding="utf-8")
        tables: Any = tomllib.loads(text)
        return dict(tables)
