"""Making `quant_scores`, the user's metrics included: for a run, or for days never stored."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

import polars as pl

from meigara.filings.storing import withdrawal_days
from meigara.screening.filters import with_filters
from meigara.screening.formulas.own_metrics import own_metrics, scored_formulas
from meigara.screening.formulas.reading import with_formulas
from meigara.screening.run_settings import is_by_older_method
from meigara.screening.scores import scores
from meigara.screening.steps import compute_features, load_market
from meigara.screening.tables import BEFORE_SCORING, QUANT_SCORES, SCORE_COLUMNS
from meigara.storage import reused_codes
from meigara.storage.access import MarketContext

# Computing scores holds every feature of these days in memory.
_DAYS_AT_A_TIME = 125


def score(context: MarketContext, features: pl.DataFrame, days: Sequence[date]) -> None:
    """Stage the `quant_scores` of `days`. A metric that reads a total is not known yet."""
    rows = _scored(context, features, days)
    unscored = {
        name: metric.formula
        for name, metric in own_metrics(context.settings).items()
        if name not in rows.columns and not metric.formula.needs_night
    }
    rows = with_formulas(context, rows, unscored, days)
    context.store.daily.stage(QUANT_SCORES, context.market.id, days, rows)


def score_day(context: MarketContext, day: date) -> None:
    """Read the market, and stage one day's `quant_scores`."""
    score(context, compute_features(context, load_market(context, [day]), [day]), [day])


@contextmanager
def by_todays_method(context: MarketContext, day: date) -> Iterator[None]:
    """Within it, a day that an earlier version scored reads as this one would score it.

    A review of such a day would else lack the newer figures, and rest on unchecked ones. Nothing is
    stored. It is not for a night, whose staged rows it would drop.
    """
    if is_by_older_method(context.store, context.market.id, day):
        score_day(context, day)
    try:
        yield
    finally:
        context.store.daily.discard()


def unstored_scores(
    context: MarketContext, days: Sequence[date], columns: Sequence[str]
) -> pl.DataFrame:
    """Those `columns` of the `quant_scores` that a run would make for `days`. Nothing is stored."""
    return pl.concat(_computed(context, batch, columns) for batch in _batches(context, days))


def _scored(context: MarketContext, features: pl.DataFrame, days: Sequence[date]) -> pl.DataFrame:
    """`scores` of the `features` of `days`, with those of the user's metrics that are scored."""
    settings, filters = context.settings, context.market.settings.filters
    if own := scored_formulas(settings):
        features = with_formulas(context, with_filters(features, filters), own, days)
    return scores(features, settings.screening, filters)


def _batches(context: MarketContext, days: Sequence[date]) -> list[list[date]]:
    """A read of the data has one company for a code, so a change of company ends a batch.

    So does a report's withdrawal, which takes its figures away.
    """
    where, shift = (context.store, context.market.id), context.market.calendar.shift
    changes = [*(day for *_, day in reused_codes.changes(*where)), *withdrawal_days(*where)]
    cuts = {bisect_left(days, day) for day in changes}
    batches: list[list[date]] = []
    for at, day in enumerate(days):
        if not batches or at in cuts or day > shift(batches[-1][0], _DAYS_AT_A_TIME):
            batches.append([])
        batches[-1].append(day)
    return batches


def _computed(context: MarketContext, days: Sequence[date], columns: Sequence[str]) -> pl.DataFrame:
    """Scores are made only if asked for. A scored metric never asks, so looking back has an end."""
    features = compute_features(context, load_market(context, days), days)
    if BEFORE_SCORING.issuperset(columns):
        rows = with_filters(features, context.market.settings.filters)
    else:
        rows = _scored(context, features, days)
    return rows.select(pl.col(name).cast(SCORE_COLUMNS[name]) for name in columns)
