"""Gathering a market's scorecard from the store. It only reads."""

from collections.abc import Iterator, Sequence
from datetime import date

import polars as pl

from meigara.learning import records
from meigara.learning.breaks import scoring_breaks
from meigara.learning.history import (
    breaks_in_outcomes,
    breaks_in_scoring,
    breaks_in_universe,
    breaks_in_versions,
    completed_days,
    passing_stocks,
    sampling_of,
    shadow_history,
    tracks_with_rows,
)
from meigara.learning.periods import by_day
from meigara.learning.profit_calls.reading import read_skill
from meigara.learning.scorecard.figures import (
    OutcomeCounts,
    QuantCard,
    Scorecard,
    Scorer,
    SeriesKind,
    TrackCard,
)
from meigara.learning.scorecard.measures import Measures
from meigara.learning.scorecard.money import read_money
from meigara.learning.shadow import RANKED_TOTAL
from meigara.learning.steps import learner_on, with_outcomes
from meigara.learning.tables import HORIZONS, LEARNING_HORIZON, OUTCOMES, PARTS
from meigara.rotation.nights import nights_as_known
from meigara.screening import run_settings
from meigara.screening.formulas.own_metrics import own_metrics
from meigara.screening.formulas.reading import formula_values
from meigara.screening.scores import robust_z
from meigara.screening.tables import QUANT_SCORES
from meigara.settings.evaluator import Track
from meigara.settings.screening import PILLARS
from meigara.signals.readings import signals_at
from meigara.signals.tables import SIGNAL_TABLES
from meigara.storage.access import MarketContext

# Years of every stock's every metric would not fit a small machine's memory at once.
_DAYS_AT_ONCE = 60
_SHADOW_SERIES: dict[str, SeriesKind] = {
    **{f"{part}_score": "part" for part in PARTS},
    "total_fixed": "total",
    "total_learned": "total",
}


def read_scorecard(
    context: MarketContext, horizon: int = LEARNING_HORIZON, *, with_holdings: bool = False
) -> Scorecard:
    """The market's scorecard, with a card for each track that has shadow rows.

    One `with_holdings` weighs the model's bill against their value, and is for the owner alone.
    """
    days, settings = completed_days(context), context.settings.learning
    measures = Measures(sampling_of(context, horizon), settings)
    passing = passing_stocks(context, days)
    shadows = {each: shadow_history(context, each, days[-1]) for each in tracks_with_rows(context)}
    tracks = (_track_card(context, *each, days[-1], measures) for each in shadows.items())
    return Scorecard(
        market=context.market.id,
        first_day=days[0],
        last_day=days[-1],
        horizon=horizon,
        top_n=settings.top_n,
        min_periods=settings.min_periods,
        min_stocks=settings.min_stocks,
        quant=_quant_card(context, days, with_outcomes(context, passing, horizon), measures),
        tracks=tuple(tracks),
        coverage=tuple(_coverage(context, each) for each in HORIZONS),
        scoring_breaks=tuple(breaks_in_scoring(context, days[0])),
        universe_breaks=tuple(breaks_in_universe(context, passing)),
        outcome_breaks=tuple(breaks_in_outcomes(context)),
        imported_evaluations=records.imported_count(context.store, context.market.id),
        money=read_money(context, days[-1], passing, shadows, with_holdings=with_holdings),
        profit_calls=read_skill(context, days[-1]),
    )


def _days_of_change(context: MarketContext, subject: run_settings.Subject) -> list[date]:
    history = run_settings.history(context.store, context.market.id, subject)
    return [found.day for found in scoring_breaks(history, reviewed=())]


def _quant_card(
    context: MarketContext, days: Sequence[date], matured: pl.DataFrame, measures: Measures
) -> QuantCard:
    series: dict[str, SeriesKind] = {}
    ics = []
    for rows in _scores_in_batches(context, days, matured):
        kinds = {name: _kind(name) for name in rows.drop("date", "code", "excess_return").columns}
        ics.append(measures.daily_ic(rows, list(kinds)))
        series |= kinds
    return QuantCard(
        ics=measures.ic_table(pl.concat(ics), series, matured.height),
        contest=measures.contest(matured, ["quant_score"]),
        quintiles=measures.groups(matured, "quant_score"),
        stretches=measures.stretches(
            matured, "quant_score", days, _days_of_change(context, "scores")
        ),
    )


def _scores_in_batches(
    context: MarketContext, days: Sequence[date], matured: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    """The `matured` rows with every quant score, the user's metrics and the signals in shadow."""
    daily, market, key = context.store.daily, context.market.id, ["date", "code"]
    for start in range(0, len(days), _DAYS_AT_ONCE):
        span = days[start], days[start : start + _DAYS_AT_ONCE][-1]
        scores = daily.read(QUANT_SCORES, market, *span).select(*key, pl.col("^.*_score$"))
        rows = (
            matured.filter(pl.col("date").is_between(*span)).drop("quant_score").join(scores, key)
        )
        if own_metrics(context.settings):
            rows = rows.join(_own_scores(context, days[start : start + _DAYS_AT_ONCE]), key, "left")
        for signal in signals_at(context.settings, "shadow"):
            own = daily.read(SIGNAL_TABLES[signal.name], market, *span)
            named = pl.col(signal.scores).name.prefix(f"{signal.name}.")
            rows = rows.join(own.select(*key, named), key, "left")
        yield rows


def _own_scores(context: MarketContext, days: Sequence[date]) -> pl.DataFrame:
    """Each of the user's metrics as it would be scored, so a new one has the whole record."""
    screening, metrics = context.settings.screening, own_metrics(context.settings)
    formulas = {f"own {name}": metric.formula for name, metric in metrics.items()}
    rows = formula_values(context, formulas, days, nights=nights_as_known(context))
    z = robust_z(rows, list(formulas), screening.min_peers)
    lower = {name for name, metric in screening.metrics.items() if metric.lower_is_better}
    return rows.select("date", "code").with_columns(
        (z[f"own {name}"] * (-1 if name in lower else 1)).alias(name) for name in metrics
    )


def _kind(column: str) -> SeriesKind:
    name = column.removesuffix("_score")
    if "." in name:
        return "signal"
    if name == column:
        return "own"
    return "total" if name == "quant" else "pillar" if name in PILLARS else "metric"


def _track_card(
    context: MarketContext, track: Track, shadow: pl.DataFrame, day: date, measures: Measures
) -> TrackCard:
    store, market = context.store, context.market.id
    rows = with_outcomes(context, shadow, measures.sampling.horizon).with_columns(
        total=RANKED_TOTAL
    )
    updates = records.updates(store, market, track).with_columns(date="applied_on")
    ics = measures.daily_ic(rows, list(_SHADOW_SERIES))
    days = shadow["date"].unique().sort().to_list()
    return TrackCard(
        track=track,
        as_ranked=measures.contest(rows, ["total"]).rankings[0],
        ics=measures.ic_table(ics, _SHADOW_SERIES, rows.height),
        contest=measures.contest(rows, ("total_fixed", "total_learned")),
        learned_gain=measures.gain(rows, "total_learned", "total_fixed"),
        tiers=measures.groups(rows, "total", context.settings.rotation.tier_ends),
        quintiles=measures.groups(rows, "total"),
        stretches=measures.stretches(rows, "total", days, _days_of_change(context, "totals")),
        learner=learner_on(context, track, day),
        weights={part: by_day(updates, part) for part in PARTS},
        breaks=tuple(breaks_in_versions(context, shadow)),
        fee=measures.fee(rows, records.spent_usd(store, market)) if track == "model" else None,
        scorers=_scorers(shadow),
    )


def _scorers(shadow: pl.DataFrame) -> tuple[Scorer, ...]:
    found = shadow.group_by("model", "prompt_version").agg(
        first_day=pl.min("date"),
        last_day=pl.max("date"),
        stocks=pl.n_unique("code"),
        share=pl.len() / shadow.height,
    )
    return tuple(Scorer(*row) for row in found.sort("first_day", "model", "prompt_version").rows())


def _coverage(context: MarketContext, horizon: int) -> OutcomeCounts:
    days = records.matured(context.store, context.market.id).filter(horizon=horizon)
    outcomes = context.store.daily.read(
        OUTCOMES,
        context.market.id,
        date.min,
        date.max,
        part=horizon,
        columns=("code", "is_delisted", "has_dividends"),
    )
    stocks, missing, delisted = days.select("stocks", "missing", "delisted").sum().row(0)
    companies = outcomes.filter("is_delisted")["code"].n_unique()
    counted = outcomes.filter("has_dividends").height
    return OutcomeCounts(horizon, days.height, stocks, missing, delisted, companies, counted)
