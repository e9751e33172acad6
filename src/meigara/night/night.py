"""The night, step by step.

 1. Wait for the workspace's lock, undo what a wrong clock left (`wrong_clock`), and collect
    replies that arrived since the last run (`evaluate`).
 2. Fetch what is new from the market's source (`ingest`).
 3. Decide what the day needs (`guard`). Trading days that were missed come first.
 4. Read the market as of the day, check it, and compute features and scores (`screen`, `check`).
 5. Find events, and store who is evaluated tonight (`rotate`).
 6. Evaluate them. Each success is committed by itself (`evaluate`). Link rivals (`relate`).
 7. In one transaction: record matured outcomes, learn from them (`learn`), rank and set tiers
    (`rotate`), write the report (`report`), verify the lot (`verify`), complete the day and queue
    its digest (`messages`).
 8. Whatever happened: send what is pending, tidy the files, and back up (`endings`).

Nothing that costs money happens twice, because the selection is stored before step 6 and each
reply as it arrives. Everything else is computed again after a crash, and shows only at step 7's
commit. A catch-up or a replay runs the same steps through `run_span`, many days to a commit.
"""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import takewhile
from typing import Literal

import polars as pl

from meigara import clock
from meigara.errors import InputError, LockedError, MeigaraError
from meigara.evaluation.linking import link_relations
from meigara.evaluation.steps import collect_late_replies, evaluate
from meigara.learning.steps import learn, ranking_weights, record_outcomes, record_shadow
from meigara.night import planning, verify, wrong_clock
from meigara.night.planning import Due, NotYetError
from meigara.night.runner import Runner, StepError, Steps, explain, run_directly
from meigara.night.wrap_up import record_failure, wrap_up
from meigara.notify import messages
from meigara.pages.morning.overview import note_text
from meigara.pages.morning.steps import WrittenReport, write_report
from meigara.render.wording import Wording
from meigara.rotation import selections
from meigara.rotation.steps import admit_evaluations, gather_events, pass_over, rank, select
from meigara.screening.checks import data_check
from meigara.screening.steps import MarketData, compute_features, load_market, score
from meigara.settings.markets import MarketId
from meigara.signals.steps import record_signals
from meigara.sources.steps import ingest
from meigara.storage import runs
from meigara.storage.access import MarketContext, writing
from meigara.storage.runs import Note, Run
from meigara.storage.store import Store
from meigara.workspace import Workspace

_log = logging.getLogger(__name__)
# Days that share one read of the data and one commit. More would be faster, and need more memory.
_SPAN_DAYS = 120


@dataclass(frozen=True)
class NightResult:
    """How a run ended. `remarks` are sentences for whoever started it."""

    market: MarketId
    day: date | None
    status: Literal["completed", "skipped"]
    report: WrittenReport | None = None
    remarks: tuple[str, ...] = ()


def run_night(
    workspace: Workspace,
    market: MarketId,
    day: date | None = None,
    *,
    force: bool = False,
    runner: Runner = run_directly,
    wait_seconds: float | None = None,
    due: Due | None = None,
) -> NightResult:
    """Run one market's night for `day`, or for its latest closed trading day with enough prices.

    Raises `InputError` for a day that cannot be run, and `StepError` once a failure has been
    recorded and announced, as when the workspace stays locked for `schedule.lock_wait_hours`.
    A caller that sets its own `wait_seconds` gets `LockedError` instead, and no notice is sent.
    A scheduled run gives `due` instead of a day, and must also be ready for `NotYetError`.
    """
    if day:
        planning.refuse_future(workspace, market, day)
    with ExitStack() as stack:
        try:
            store = open_in_turn(stack, workspace, f"run --market {market}", wait_seconds)
        except (MeigaraError, OSError) as error:
            is_locked = isinstance(error, LockedError)
            if is_locked and wait_seconds is not None:
                raise
            failure = explain(workspace, "lock" if is_locked else "open", error)
            day = due.day if due else day
            messages.announce_failure(workspace, None, market, day, failure.step, failure.cause)
            raise (error if isinstance(error, InputError) else failure) from None
        context = MarketContext(workspace, store, workspace.market(market))
        return _run_locked(context, day, force, due, Steps(workspace, runner))


def open_in_turn(
    stack: ExitStack, workspace: Workspace, purpose: str, wait_seconds: float | None = None
) -> Store:
    """Open the store for writing until `stack` ends. If another process has it, say so and wait."""
    if wait_seconds is None:
        wait_seconds = 3600 * workspace.settings.schedule.lock_wait_hours
    try:
        return stack.enter_context(writing(workspace, purpose))
    except LockedError as locked:
        if not wait_seconds:
            raise
        patience = f"{wait_seconds / 3600:g} hours"
        _log.warning("%s This run starts then, or gives up after %s.", locked, patience)
    try:
        return stack.enter_context(writing(workspace, purpose, wait_seconds))
    except LockedError as locked:
        raise LockedError(f"{locked} This run gave up after {patience}.") from None


def _run_locked(
    context: MarketContext, asked: date | None, force: bool, due: Due | None, step: Steps
) -> NightResult:
    workspace, market = context.workspace, context.market.id
    day = due.day if due else asked or context.market.calendar.latest_closed(clock.now())
    try:
        of_clock = _mind_the_clock(context, day)
        planning.drop_runs_past_the_data(context)
        step("collect", collect_late_replies, context)
        if due:
            unpublished = (
                step("ingest", ingest, context, day) if planning.is_behind(context, day) else None
            )
            plan = step("guard", planning.plan_due, context, due, unpublished)
        else:
            if asked is None or planning.plan(context, asked, force).action == "night":
                step("ingest", ingest, context, day)
            if asked:
                planning.refuse_unpriced(context, asked)
            plan = step("guard", planning.plan, context, asked, force)
        day = plan.day
        result = _carry_out(context, plan, force, step, is_day_asked=asked is not None)
    except (InputError, NotYetError):
        wrap_up(context, day, step, changed=False)
        raise
    except Exception as error:
        failure = explain(workspace, "complete", error)
        record_failure(context, day, failure)
        is_final = not (due and due.may_wait and failure.is_transient)
        if is_final:
            messages.announce_failure(
                workspace, context.store, market, day, failure.step, failure.cause
            )
        wrap_up(context, day, step, changed=False)
        raise (failure if is_final else NotYetError(failure)) from None
    trouble = wrap_up(context, day, step, changed=result.report is not None)
    messages.heartbeat(workspace)
    return replace(result, remarks=result.remarks + of_clock + trouble)


def _mind_the_clock(context: MarketContext, day: date) -> tuple[str, ...]:
    """Queue a warning if the clock is or was wrong, and return it as a remark."""
    note = wrong_clock.recover(context) or wrong_clock.behind(context)
    if note is None:
        return ()
    words = Wording(context.settings.report.language, context.market.currency)
    messages.queue(context, day, "warning", note_text(note, words))
    return (note.message,)


def _carry_out(
    context: MarketContext, plan: planning.Plan, force: bool, step: Steps, *, is_day_asked: bool
) -> NightResult:
    market, day = context.market.id, plan.day
    if plan.action == "wait":
        raise NotYetError(f"The data of {market} for {day} has not come yet.")
    if plan.action not in ("night", "rescore"):
        return _skip(context, plan)
    if plan.missed:
        step("catch up", run_span, context, plan.missed, "catch_up", plan.missed)
    _begin(context, day, "night" if plan.action == "night" else "rescore", force)
    runs.set_notes(context.store, market, day, "catch up", _catch_up_notes(context, day))
    if plan.notes or not force:
        runs.set_notes(context.store, market, day, "guard", plan.notes)

    data, faults = _screen(context, [day], step)
    if faults:
        # The rest of the day's prices may still be on their way.
        raise StepError("check data", faults[day], is_transient=True)
    if plan.action == "night":
        events = step("events", gather_events, context, data, [day])
        _evaluate(context, day, data, events, step, is_day_asked=is_day_asked)

    with context.store.database.transaction():
        if plan.action == "night":
            step("outcomes", record_outcomes, context, data, [day])
            _rank(context, day, step)
        else:
            # A report is of a ranked or completed day, and this one may never have been run.
            runs.complete(context.store, market, day, forced=True)
        report = step("report", write_report, context, day)
        step("verify", verify.require_sound, context, day)
        step("complete", _complete, context, day, force)
        if plan.action == "night":
            messages.queue(
                context, day, "digest", report.digest, report.html_path, report.shared_digest
            )
    said = (note.message for note in runs.notes(context.store, market, day) if note.level != "info")
    return NightResult(market, day, "completed", report, tuple(said))


def run_span(
    context: MarketContext,
    days: Sequence[date],
    kind: Literal["catch_up", "replay"],
    reported: Collection[date],
    advance: Callable[[int], None] = lambda count: None,
) -> dict[date, str]:
    """Complete consecutive days without a message, and with a report only for those `reported`.

    A replay selects and evaluates; a catch-up does not. A day whose data fails the check is
    recorded as failed and passed over, so that one hole does not stop all later days. Returns
    those days with their causes.
    """
    step, market = Steps(context.workspace), context.market.id
    unranked: dict[date, str] = {}
    for start in range(0, len(days), _SPAN_DAYS):
        span = list(days[start : start + _SPAN_DAYS])
        with context.store.database.transaction():
            data, faults = _screen(context, span, step)
            for day, cause in faults.items():
                _begin(context, day, kind)
                runs.fail(context.store, market, day, "check data", cause)
            unranked |= faults
            advance(len(faults))
            if not (sound := [day for day in span if day not in faults]):
                continue
            events = step("events", gather_events, context, data, sound)
            step("outcomes", record_outcomes, context, data, sound)
            for day in sound:
                _begin(context, day, kind)
                if kind == "replay":
                    _evaluate(context, day, data, events, step, is_day_asked=True)
                else:
                    step("select", pass_over, context, day)
                _rank(context, day, step)
                if day in reported:
                    step("report", write_report, context, day)
                    step("verify", verify.require_sound, context, day)
                runs.complete(context.store, market, day, forced=False)
                advance(1)
            step("complete", context.store.daily.publish)
    return unranked


def _screen(
    context: MarketContext, days: list[date], step: Steps
) -> tuple[MarketData, dict[date, str]]:
    """Stage the scores of the days whose data is sound, and return the others' faults."""
    data = step("read data", load_market, context, days)
    faults = step("check data", data_check.check_data, context, data, days)
    if sound := [day for day in days if day not in faults]:
        features = step("features", compute_features, context, data, sound)
        step("scores", score, context, features, sound)
        step("signals", record_signals, context, data, sound)
    return data, faults


def _evaluate(
    context: MarketContext,
    day: date,
    data: MarketData,
    events: pl.DataFrame,
    step: Steps,
    *,
    is_day_asked: bool,
) -> None:
    step("select", select, context, day, events)
    step("evaluate", _evaluate_and_log, context, day, data, is_day_asked=is_day_asked)
    admit_evaluations(context, day)
    step("relations", link_relations, context, day)


def _evaluate_and_log(
    context: MarketContext, day: date, data: MarketData, *, is_day_asked: bool
) -> None:
    evaluate(context, day, data.history, is_day_asked=is_day_asked)
    if _log.isEnabledFor(logging.INFO):
        chosen = selections.of_day(context.store, context.market.id, context.track, day)
        for code, reason, status in chosen.select("code", "reason", "status").iter_rows():
            _log.info("%s, chosen for %s: %s.", code, reason, status)


def _rank(context: MarketContext, day: date, step: Steps) -> None:
    step("learn", learn, context, day)
    step("shadow", record_shadow, context, day)
    step("tiers", rank, context, day, *ranking_weights(context, day))


def _begin(context: MarketContext, day: date, kind: runs.Kind, force: bool = False) -> None:
    run = Run(context.market.id, day, "running", force, kind, context.track, clock.now())
    runs.record(context.store, run)


def _complete(context: MarketContext, day: date, force: bool) -> None:
    context.store.daily.publish()
    runs.complete(context.store, context.market.id, day, forced=force)


def _skip(context: MarketContext, plan: planning.Plan) -> NightResult:
    market, day, now = context.market.id, plan.day, clock.now()
    if plan.action == "never_run":
        raise InputError(
            f"{day} was never completed, and later days of {market} have been. Add --force to "
            "score it, or use `meigara replay --into DIR` for whole nights."
        )
    remarks = tuple(note.message for note in plan.notes)
    if plan.action == "closed":
        why = f"The market is closed on {day}."
        skipped = Run(market, day, "skipped", False, "night", context.track, now, now, cause=why)
        if day <= context.market.calendar.local_date(now):
            runs.record(context.store, skipped)
    elif plan.action == "nothing_due":
        why = "Nothing is due."
    elif plan.action == "no_new_data":
        why = f"The data for {day} did not come. A later run will catch it up."
        messages.queue_worded(context, day, "warning", "no_new_data", plan.notes)
    else:
        why = f"{day} is already completed. Add --force to run it again."
        messages.queue_worded(context, day, "skipped", "skipped", plan.notes)
    return NightResult(market, day, "skipped", remarks=(why, *remarks))


def _catch_up_notes(context: MarketContext, day: date) -> Iterator[Note]:
    """Read back from the store, so that a run resumed after a crash says the same."""
    earlier = runs.between(context.store, context.market.id, last=day - timedelta(days=1))
    tried = (run for run in reversed(earlier) if run.status != "skipped")
    missed = list(takewhile(lambda run: run.kind == "catch_up", tried))
    unranked = [run.date for run in missed if run.status == "failed"]
    if count := len(missed) - len(unranked):
        yield Note.of("caught_up", {"days": count}, "info")
    if unranked:
        figures = {"days": len(unranked), "first": min(unranked), "last": max(unranked)}
        yield Note.of("days_unranked", figures)
