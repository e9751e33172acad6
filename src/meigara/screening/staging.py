"""The step that stages a run's `quant_scores`, with a column for each of the user's metrics."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from meigara.screening.formulas.own_metrics import own_metrics
from meigara.screening.formulas.reading import scored, with_formulas
from meigara.screening.tables import QUANT_SCORES
from meigara.storage.access import MarketContext


def score(context: MarketContext, features: pl.DataFrame, days: Sequence[date]) -> None:
    """Stage the `quant_scores` of `days`. A metric that reads a total is not known yet."""
    rows = scored(context, features, days)
    unscored = {
        name: metric.formula
        for name, metric in own_metrics(context.settings).items()
        if name not in rows.columns and not metric.formula.needs_night
    }
    rows = with_formulas(context, rows, unscored, days)
    context.store.daily.stage(QUANT_SCORES, context.market.id, days, rows)
