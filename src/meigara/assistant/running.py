"""The actions that may spend: evaluating one stock, and running a day again."""

import math
from dataclasses import replace
from datetime import date, timedelta

import polars as pl
from pydantic import SecretStr

from meigara import clock
from meigara.assistant.stocks import described
from meigara.assistant.stored import intents
from meigara.assistant.tools import (
    ActionOutcome,
    Day,
    InMarket,
    OfStock,
    PlannedAction,
    Scope,
    fingerprint,
    outside,
    stored_day,
    tool,
)
from meigara.errors import InputError
from meigara.evaluation import estimates, evaluations, steps
from meigara.evaluation.costs import ledger
from meigara.evaluation.linking import link_relations
from meigara.evaluation.requests import batches
from meigara.evaluation.results import IMPORTED
from meigara.market.history import MarketHistory
from meigara.night import planning
from meigara.night.night import run_night
from meigara.rotation import selections
from meigara.screening.checks.reading import sound_history
from meigara.screening.staging import by_todays_method
from meigara.screening.tables import QUANT_SCORES
from meigara.settings.markets import MarketId
from meigara.storage import runs
from meigara.storage.access import MarketContext, writing
from meigara.workspace import Workspace

# Real requests cost about half their greatest, so this leaves room for the corrective retries.
_ROOM_FOR_RETRIES = 2
_SAME_RERUN_WITHIN = timedelta(hours=1)


class _Rerun(InMarket):
    date: Day | None = None


def evaluate_stock(scope: Scope, asked: OfStock) -> PlannedAction:
    """Have one stock evaluated for the latest completed day. It may cost money and take minutes.
    A stock is evaluated once a day at most, and the result enters the ranking with the next run."""
    context, stock = scope.find(asked.market, asked.stock)
    market, code, day = context.market.id, stock.company.code, stored_day(context).day
    found = _evaluation(context, day, code, is_new=False)
    max_usd = 0.0 if found else _price(context, day, code)
    judge = context.settings.evaluator.backend

    def perform() -> ActionOutcome:
        with writing(scope.workspace, "mcp evaluate_stock") as store:
            return _evaluate(replace(context, store=store), day, code, max_usd)

    return PlannedAction(
        "evaluate_stock",
        {"market": market, "stock": code, "date": str(day)},
        f"Evaluate {stock} for {day} by {judge}, spending at most ${max_usd:.2f}.",
        perform,
        found,
        max_usd,
    )


def rerun_day(scope: Scope, asked: _Rerun) -> PlannedAction:
    """Run a completed or failed day again, as `meigara run --force` does. On the latest day that
    pays for chosen stocks not yet evaluated, ranks anew, and sends the digest if it changed."""
    context = scope.context(asked.market)
    market, day = context.market.id, asked.date or stored_day(context).day
    run = runs.find(scope.store, market, day)
    if run is None or run.status == "skipped":
        raise InputError(f"{market} was never run for {day}. `status` lists the last runs.")
    is_night = planning.plan(context, day, force=True).action == "night"
    max_usd, arguments = _rerun_price(context, run, is_night), {"market": market, "date": str(day)}
    what = "evaluations, tiers, report and digest" if is_night else "quant scores and report"
    done = ActionOutcome("done", f"{market} {day} was run again.")
    is_repeat = _was_just_rerun(context, fingerprint("rerun_day", arguments), run)
    return PlannedAction(
        "rerun_day",
        arguments,
        f"Run {market} {day} again ({what}), spending at most ${max_usd:.2f}.",
        lambda: _rerun(scope.workspace, market, day, done),
        done if is_repeat else None,
        max_usd,
    )


def _price(context: MarketContext, day: date, code: str) -> float:
    """The most that the evaluation may spend. Raises if it cannot be made."""
    _require_free(context, day, code)
    if context.track == "rules":
        return 0.0
    with by_todays_method(context, day):
        history = _history(context, day)
        estimate = estimates.estimate(context, day, history, [code], is_day_asked=False)
    if estimate.obstacle:
        raise InputError(estimate.obstacle)
    if estimate.greatest_usd > estimate.left_usd:
        raise InputError(
            f"The budget leaves ${estimate.left_usd:.2f} for {context.market.id} {day}, and the "
            f"evaluation needs room for ${estimate.greatest_usd:.2f}. `costs` shows the caps."
        )
    return _whole_cents(min(estimate.left_usd, _ROOM_FOR_RETRIES * estimate.greatest_usd))


def _require_free(context: MarketContext, day: date, code: str) -> None:
    """Refuse what would mix the tracks, pay twice, or date an evaluation behind a newer day."""
    store, market, today = context.store, context.market.id, stored_day(context)
    later = [run for run in runs.between(store, market, day) if run.date > day]
    if begun := [run for run in later if run.status != "skipped"]:
        raise InputError(f"{market} {begun[-1].date} has been begun. Let that run complete first.")
    if today.run.track != context.track:
        raise InputError(
            f"{market} {day} was ranked on the {today.run.track} track, and evaluator.backend has "
            "changed since. Run that day again first."
        )
    if code not in today.scores["code"]:
        raise InputError(f"{code} was not listed on {day}, so it cannot be evaluated.")
    unsettled = selections.unsettled(store, market, context.track, before=date.max)
    if any(each.code == code and each.status == "submitted" for each in unsettled):
        raise InputError(f"A request for {code} is out in a batch. The next run collects it.")


def _evaluate(context: MarketContext, day: date, code: str, max_usd: float) -> ActionOutcome:
    """Add the stock to the day's selection and evaluate it. The day's ranking stays as it is."""
    # A first pass may have come between the plan and the lock.
    if made := _evaluation(context, day, code, is_new=False):
        return made
    _require_free(context, day, code)
    place = (context.store, context.market.id, context.track, day)
    chosen = selections.of_day(*place)
    if code not in chosen["code"]:
        scores = context.store.daily.read(QUANT_SCORES, context.market.id, day, codes=[code])
        position = max(chosen["position"], default=0) + 1
        row = scores.select("code", "percentile", reason=pl.lit("requested"), position=position)
        with context.store.database.transaction():
            selections.add(*place, row.to_dicts())
            # What is true after a crash, so that the completed day never has an open choice.
            selections.settle(*place, code, "left_out", "interrupted", "It was interrupted.")
    with by_todays_method(context, day):
        steps.evaluate(context, day, _history(context, day), [code], max_usd, is_day_asked=False)
    link_relations(context, day)
    if made := _evaluation(context, day, code, is_new=True):
        return made
    cause, message = selections.of_day(*place).filter(code=code).select("cause", "message").row(0)
    return ActionOutcome(
        "failed", f"{code} was not evaluated ({cause}).", {"why": outside(message)}
    )


def _evaluation(
    context: MarketContext, day: date, code: str, *, is_new: bool
) -> ActionOutcome | None:
    made = evaluations.of_stock(context.store, context.market.id, context.track, code, day)
    if not made or made[0].date != day or made[0].backend == IMPORTED:
        return None
    said = f"{code} is evaluated for {day}."
    if not is_new:
        said += " A stock is never evaluated twice for one day."
    before = made[1].business_score if made[1:] else None
    return ActionOutcome("done", said, {"evaluation": described(made[0]), "score_before": before})


def _history(context: MarketContext, day: date) -> MarketHistory:
    """An evaluation reads statements, listings and splits, which come whole, and no bars."""
    return sound_history(context.as_of(day), day)


def _rerun_price(context: MarketContext, run: runs.Run, is_night: bool) -> float:
    """All that the caps leave for each day on which the run could pay.

    Collecting a batch frees what was reserved for it, and retries may then spend that too.
    """
    store, market = context.store, context.market.id
    still_out = batches.still_out(store, market)
    days = {batch.date for batch in still_out}
    freed = sum(call.reserved_usd for each in still_out for call in batches.unanswered(store, each))
    statuses = set(selections.of_day(store, market, "model", run.date)["status"])
    # A day that never completed may still owe its extractions.
    is_paid_up = statuses == {"evaluated"} and run.status == "completed"
    if is_night and context.track == "model" and not is_paid_up:
        days.add(run.date)
    accounts = (
        ledger.night_account(market, each, context.settings.evaluator.budget) for each in days
    )
    return _whole_cents(freed + sum(ledger.balance(store, account).left for account in accounts))


def _was_just_rerun(context: MarketContext, action: str, run: runs.Run) -> bool:
    """Whether this rerun completed within the hour, and no action has changed anything since."""
    recent = intents(context.store, clock.now() - _SAME_RERUN_WITHIN)
    changes = [each for each in recent if each.status != "failed" and each.tool != "send_report"]
    if not changes or changes[-1].fingerprint != action or run.status != "completed":
        return False
    return run.finished_at is not None and run.finished_at >= changes[-1].started_at


def _confined(workspace: Workspace) -> Workspace:
    """An agent's run writes to nobody but the user, and is no sign of life to a monitor.

    It buys no notes, which were not in the price that was approved.
    """
    settings = workspace.settings
    own = {label: target for label, target in settings.notify.targets.items() if target.own}
    changes = {"targets": own, "heartbeat_url": SecretStr("")}
    notify = settings.notify.model_copy(update=changes)
    notes = settings.evaluator.notes.model_copy(update={"per_night": 0})
    evaluator = settings.evaluator.model_copy(update={"notes": notes})
    confined = settings.model_copy(update={"notify": notify, "evaluator": evaluator})
    return replace(workspace, settings=confined)


def _rerun(workspace: Workspace, market: MarketId, day: date, done: ActionOutcome) -> ActionOutcome:
    result = run_night(_confined(workspace), market, day, force=True, wait_seconds=0)
    return replace(done, details={"remarks": result.remarks})


def _whole_cents(usd: float) -> float:
    return math.ceil(round(usd * 100, 6)) / 100


TOOLS = (tool("act", OfStock, evaluate_stock), tool("act", _Rerun, rerun_day))
