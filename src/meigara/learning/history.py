"""The stored days, shadow rows and breaks that the scorecard and the gate measure."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from meigara.errors import InputError
from meigara.learning import records
from meigara.learning.breaks import Break, universe_breaks, version_breaks
from meigara.learning.periods import Sampling
from meigara.learning.steps import TRACKS
from meigara.learning.tables import SHADOW_SCORES
from meigara.screening.tables import QUANT_SCORES
from meigara.settings.evaluator import Track
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.storage import runs
from meigara.storage.access import MarketContext
from meigara.storage.store import Store


def markets_with_runs(store: Store) -> Sequence[MarketId]:
    """The markets that have a completed day. With none, the first stands in, to be refused."""
    return [each for each in MARKET_IDS if runs.latest_completed(store, each)] or MARKET_IDS[:1]


def completed_days(context: MarketContext) -> list[date]:
    """The market's completed days, oldest first. There must be one."""
    market = context.market.id
    days = [run.date for run in runs.between(context.store, market) if run.status == "completed"]
    if not days:
        raise InputError(
            f"{market} has no completed run to measure. `meigara replay --market {market} "
            "--from DATE --to DATE` builds a record from stored history."
        )
    return days


def tracks_with_rows(context: MarketContext) -> list[Track]:
    """The tracks that have shadow rows, the configured one first."""
    daily, market = context.store.daily, context.market.id
    begun = (track for track in TRACKS if daily.latest_day(SHADOW_SCORES, market, part=track))
    return sorted(begun, key=lambda track: track != context.track)


def sampling_of(context: MarketContext, horizon: int) -> Sampling:
    """The market's non-overlapping periods of `horizon` days."""
    return Sampling(context.market.calendar, horizon, context.settings.learning.min_periods)


def passing_stocks(context: MarketContext, days: Sequence[date]) -> pl.DataFrame:
    """`date, code, quant_score` of the stocks that passed the filters."""
    columns = ("date", "code", "quant_score", "hard_pass")
    scores = context.store.daily.read(
        QUANT_SCORES, context.market.id, days[0], days[-1], columns=columns
    )
    return scores.filter(hard_pass=1).drop("hard_pass")


def shadow_history(context: MarketContext, track: Track, until: date) -> pl.DataFrame:
    """All of a track's shadow rows, by date."""
    return context.store.daily.read(SHADOW_SCORES, context.market.id, date.min, until, part=track)


def breaks_in_universe(context: MarketContext, passing: pl.DataFrame) -> list[Break]:
    """The days on which the passing stocks changed abruptly."""
    return universe_breaks(passing, context.settings.learning.universe_break, _reviewed(context))


def breaks_in_scoring(context: MarketContext, first: date) -> list[Break]:
    """The days after `first` on which the metrics, their weights or the formulas changed."""
    return records.changes_of_scoring(
        context.store, context.market.id, first, date.max, _reviewed(context)
    )


def breaks_in_versions(context: MarketContext, shadow: pl.DataFrame) -> list[Break]:
    """The days on which another model or prompt version began to score."""
    return version_breaks(shadow, _reviewed(context))


def breaks_in_outcomes(context: MarketContext) -> list[Break]:
    """The days on which outcomes were recomputed."""
    return [
        Break(day, "outcomes", str(first_day), returns, day in _reviewed(context))
        for day, first_day, returns in records.recomputations(
            context.store, context.market.id
        ).rows()
    ]


def _reviewed(context: MarketContext) -> tuple[date, ...]:
    return context.settings.learning.reviewed_breaks[context.market.id]
