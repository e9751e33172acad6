"""The night's evaluation step, and the collecting of late replies."""

import logging
from collections.abc import Collection, Mapping
from contextlib import closing, suppress
from datetime import date

import polars as pl

from meigara.evaluation import backends, dossiers
from meigara.evaluation.backends import BatchBackend
from meigara.evaluation.by_rules import evaluate_by_rules
from meigara.evaluation.costs import accounts, ledger
from meigara.evaluation.messages import UnavailableError
from meigara.evaluation.requests import batches, batching
from meigara.evaluation.requests.model_night import ModelNight, refuse_if_too_old, role_set_for
from meigara.evaluation.rules_input import RulesInput
from meigara.evaluation.shortcomings import shortcomings
from meigara.evaluation.verdicts import Verdicts
from meigara.market.history import MarketHistory
from meigara.progress import progress
from meigara.rotation import selections
from meigara.storage import runs
from meigara.storage.access import MarketContext

_log = logging.getLogger(__name__)


def evaluate(
    context: MarketContext,
    day: date,
    history: MarketHistory,
    codes: Collection[str] | None = None,
    max_usd: float | None = None,
    *,
    is_day_asked: bool = True,
) -> None:
    """Settle every stock of the day's selection that is neither evaluated nor submitted.

    `codes` narrows that to some stocks, which are then never batched. `max_usd` limits what this
    call may spend, within the caps. Unless the user asked for this very day, no review is bought
    that would expire before it is known. Call it outside any transaction on the model track.
    """
    place = context.store, context.market.id, context.track, day
    if context.track == "rules":
        evaluate_by_rules(context, day, RulesInput(history, [day]), codes)
        return
    verdicts = Verdicts(context, context.track, day)
    batched = context.settings.evaluator.batch.enabled and codes is None
    accounts.put_right(context)
    chosen = selections.statuses(*place)
    chosen = {code: chosen[code] for code in chosen if codes is None or code in codes}
    _by_model(verdicts, history, chosen, max_usd, batched=batched, is_day_asked=is_day_asked)
    ledger.forget_old_replies(context.store)
    runs.set_notes(context.store, context.market.id, day, "evaluate", shortcomings(context, day))
    _warn_of_failures(context, day)


def collect_late_replies(context: MarketContext) -> None:
    """Store the replies of batches that have ended since an earlier run. It does not wait."""
    accounts.put_right(context)
    for batch in batches.still_out(context.store, context.market.id):
        # Without the key or a prompt, the batch stays out until they are back.
        with (
            suppress(UnavailableError),
            closing(backends.connect(context.workspace, "anthropic")) as backend,
        ):
            assert isinstance(backend, BatchBackend)
            if (replies := batching.replies_to(context.store, backend, batch)) is not None:
                # A first pass's retries get what its batch had reserved, and no more.
                max_usd, mark = 0 if batch.is_first_pass else None, batch.is_first_pass
                night = ModelNight(context, batch.date, backend, max_usd, is_first_pass=mark)
                night.collect(batch, replies)
                continue
        # Only after asking, since a clock that is ahead makes any batch look old.
        if batching.has_lapsed(batch):
            batching.give_up(context, batch)


def _by_model(
    verdicts: Verdicts,
    history: MarketHistory,
    chosen: Mapping[str, selections.Status],
    max_usd: float | None,
    *,
    batched: bool,
    is_day_asked: bool,
) -> None:
    context, day = verdicts.context, verdicts.day
    waiting = selections.still_to_evaluate(chosen)
    try:
        if not is_day_asked:
            refuse_if_too_old(context, day)
        role_set = role_set_for(context, day)
        backend = backends.connect(context.workspace, context.settings.evaluator.backend)
    except UnavailableError as error:
        for code in waiting:
            verdicts.settle(code, "left_out", error.cause, str(error))
        return
    run = runs.find(context.store, context.market.id, day)
    # A crash may have come between a stock's scoring and its extraction.
    is_resumed = run is not None and run.status != "completed"
    scored = [code for code, status in chosen.items() if status == "evaluated" and is_resumed]
    usable = []
    for dossier in dossiers.gather_for_model(context, day, history, scored + waiting):
        if dossier.figures:
            usable.append(dossier)
        elif dossier.code in waiting:
            verdicts.nothing_to_go_on(dossier.code)
    title = f"Evaluating {context.market.id} {day}"
    with closing(backend), progress(title, len(usable) - len(scored)) as advance:
        ModelNight(context, day, backend, max_usd, advance).evaluate(
            usable, role_set, batched=batched
        )


def _warn_of_failures(context: MarketContext, day: date) -> None:
    chosen = selections.of_day(context.store, context.market.id, "model", day)
    lost = chosen.filter(pl.col("status").is_in(["failed", "left_out"]))
    if lost.height and lost.height == chosen.height:
        _log.warning(
            "%s %s: none of the %d chosen stocks was evaluated. %s",
            *(context.market.id, day, lost.height, lost["message"][0]),
        )
