"""One round of a first pass: some stocks evaluated, or sent off in a batch."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from meigara.evaluation import dossiers
from meigara.evaluation.backends import Backend, BatchBackend
from meigara.evaluation.messages import SHORTFALLS, Setback
from meigara.evaluation.requests import batches, batching
from meigara.evaluation.requests.model_night import ModelNight, role_set_for
from meigara.evaluation.rules_input import RulesInput
from meigara.evaluation.verdicts import Verdicts
from meigara.market.history import MarketHistory
from meigara.rotation import selections
from meigara.screening.tables import QUANT_SCORES
from meigara.storage.access import MarketContext


def by_rules(
    context: MarketContext, day: date, history: MarketHistory, codes: Sequence[str]
) -> None:
    """Evaluate all of `codes`, in one commit."""
    verdicts = Verdicts(context, "rules", day, is_first_pass=True)
    with context.store.database.transaction():
        _enter(context, day, codes)
        verdicts.by_rules(RulesInput(history, [day]).gather(context, day, codes))


def by_model(
    context: MarketContext,
    day: date,
    history: MarketHistory,
    codes: Sequence[str],
    backend: Backend,
    max_usd: float,
) -> tuple[dict[str, str], Setback | None]:
    """Evaluate `codes` in order, or send them off where the backend has batches.

    Returns those that did not fit, each with the cap that it met, and what stopped the round.
    """
    role_set, usable = role_set_for(context, day, is_first_pass=True), []
    _enter(context, day, codes)
    for dossier in dossiers.gather_for_model(context, day, history, codes):
        if dossier.figures:
            usable.append(dossier)
        else:
            Verdicts(context, "model", day).nothing_to_go_on(dossier.code)
    night = ModelNight(context, day, backend, max_usd, is_first_pass=True)
    night.send_off(usable, role_set)
    chosen = selections.of_day(context.store, context.market.id, "model", day, with_first_pass=True)
    unfit = chosen.filter(pl.col("code").is_in(list(codes)), pl.col("cause").is_in(SHORTFALLS))
    return dict(unfit.select("code", "cause").iter_rows()), night.stop


def collect(
    context: MarketContext, backend: BatchBackend, batch: batches.Batch, max_usd: float
) -> Setback | None:
    """Store a batch's replies if it has ended. Returns what stops the pass, if anything does."""
    replies = batching.replies_to(context.store, backend, batch)
    if replies is None:
        if batching.has_lapsed(batch):
            batching.give_up(context, batch)
        return None
    night = ModelNight(context, batch.date, backend, max_usd, is_first_pass=True)
    night.collect(batch, replies)
    return night.stop


def _enter(context: MarketContext, day: date, codes: Sequence[str]) -> None:
    """Add stocks to the day's selection as they would stand after a crash, since the day is over.

    One that the night had chosen in vain keeps its row.
    """
    store, place = context.store, (context.market.id, context.track, day)
    chosen = selections.of_day(store, *place, with_first_pass=True)
    scores = store.daily.read(QUANT_SCORES, context.market.id, day, columns=("code", "percentile"))
    added = (
        pl.DataFrame({"code": codes}, {"code": pl.String})
        .join(chosen, "code", how="anti", maintain_order="left")
        .join(scores, "code", maintain_order="left")
        .with_row_index("position", offset=max(chosen["position"], default=0) + 1)
        .with_columns(
            reason=pl.lit(selections.FIRST_PASS),
            status=pl.lit("left_out"),
            cause=pl.lit("interrupted"),
            message=pl.lit("The first pass was interrupted."),
        )
    )
    selections.add(store, *place, added.to_dicts())
