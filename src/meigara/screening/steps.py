"""The screening steps: read the market, and compute features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from math import nan

import polars as pl

from meigara.market.history import MarketHistory
from meigara.screening.bars import adjusted_bars, unsettled
from meigara.screening.checks.falls import split_sized_falls
from meigara.screening.checks.figures import blanked
from meigara.screening.checks.marking import marked
from meigara.screening.checks.reading import findings_in
from meigara.screening.features import LOOKBACK_DAYS, features
from meigara.screening.scores import require_known_metrics
from meigara.screening.suspects import LONGEST_HALT, NEW_LEVEL_DAYS
from meigara.storage.access import MarketContext

# Enough for most stocks to show that nothing older bears on which of their closes are believed.
_WARM_UP_DAYS = NEW_LEVEL_DAYS + 5


@dataclass(frozen=True)
class MarketData:
    """A market up to the last day of a run, and its bars as `adjusted_bars` describes them.

    The history's statements have null for each figure that the `findings` call unsound.
    """

    history: MarketHistory
    bars: pl.DataFrame
    findings: pl.DataFrame
    statements_as_given: pl.DataFrame


def load_market(context: MarketContext, days: Sequence[date]) -> MarketData:
    """Read all that `days` need, and check it."""
    require_known_metrics(context.settings.screening, context.settings.metrics)
    calendar, known = context.market.calendar, context.as_of(days[-1])
    history, bars = load_bars(context, days)
    falls = split_sized_falls(bars, history.confirmed, calendar)
    findings = pl.concat([findings_in(known, history), falls])
    sound = replace(history, statements=blanked(history.statements, findings))
    return MarketData(sound, bars, findings, history.statements)


def load_bars(context: MarketContext, days: Sequence[date]) -> tuple[MarketHistory, pl.DataFrame]:
    """The history as given, and its adjusted bars, from somewhat over a year before `days`."""
    calendar = context.market.calendar
    needed_from = calendar.shift(days[0], -LOOKBACK_DAYS)
    history = context.as_of(days[-1]).history(calendar.shift(needed_from, -_WARM_UP_DAYS))
    return history, adjusted_bars(history, _earlier_bars(context, history, needed_from))


def compute_features(
    context: MarketContext, data: MarketData, days: Sequence[date]
) -> pl.DataFrame:
    """The features of every stock listed on each of `days`, and its `doubts`."""
    history = replace(
        data.history, statements=blanked(data.statements_as_given, data.findings, nan)
    )
    return marked(features(history, data.bars, days), data.findings, context.market.calendar)


def _earlier_bars(
    context: MarketContext, history: MarketHistory, needed_from: date
) -> list[pl.DataFrame]:
    """Read back, a year at a time, for the few stocks that were halted, wild or not yet listed."""
    calendar, first, day = context.market.calendar, history.first, pl.col("date")
    warm_up = history.prices.filter(day < needed_from)
    codes = unsettled(history, warm_up, history.prices["code"].rle().struct.field("value"))
    earlier: list[pl.DataFrame] = []
    while len(codes):
        last, first = calendar.shift(first, -1), calendar.shift(first, -LONGEST_HALT - 1)
        earlier.insert(0, context.as_of(last).prices(first, codes.to_list()))
        codes = unsettled(
            history, earlier[0], earlier[0].filter(pl.col("close") > 0)["code"].unique()
        )
    return earlier
