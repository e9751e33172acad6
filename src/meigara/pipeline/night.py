"""The night, step by step.

 1. Lock the workspace, and collect replies that arrived since the last run (`evaluate`).
 2. Fetch what is new from the market's source (`ingest`).
 3. Decide what the day needs (`guard`). Trading days that were missed come first.
 4. Read the market as of the day, check it, and compute features and scores (`screen`, `check`).
 5. Find events, and store who is evaluated tonight (`rotate`).
 6. Evaluate them. Each success is committed by itself (`evaluate`). Link rivals (`relate`).
 7. In one transaction: record matured outcomes, learn from them (`learn`), rank and set tiers
    (`rotate`), write the report (`report`), verify the lot (`verify`), complete the day and queue
    its digest (`messages`).
 8. Whatever happened: send what is pending (`messages`) and back up (`backup`).

Nothing that costs money happens twice, because the selection is stored before step 6 and each
reply as it arrives. Everything else is computed again after a crash, and shows only at step 7's
commit. A catch-up or a replay runs the same steps through `run_span`, many days to a commit.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

import polars as pl

from meigara import clock
from meigara.errors import InputError, LockedError, MeigaraError, StoreError
from meigara.pipeline import backup, check, evaluate, guard, learn, messages, rotate, screen, verify
from meigara.pipeline.desk import Desk, writing
from meigara.pipeline.ingest import ingest
from meigara.pipeline.relate import link_relations
from meigara.pipeline.report import WrittenReport, write_report
from meigara.pipeline.screen import MarketData
from meigara.pipeline.steps import Runner, StepError, Steps, explain, run_directly
from meigara.settings.markets import MarketId
from meigara.storage import runs
from meigara.storage.runs import Note, Run
from meigara.storage.store import Store
from meigara.workspace import Workspace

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
    wait_seconds: float = 0,
) -> NightResult:
    """Run one market's night for `day`, or for its latest closed trading day that has data.

    The run is skipped if another process holds the workspace for longer than `wait_seconds`.
    Raises `InputError` for a day that cannot be run, and `StepError` once a failure has been
    recorded and announced.
    """
    if day:
        guard.refuse_future(workspace, market, day)
    with ExitStack() as stack:
        try:
            store = stack.enter_context(writing(workspace, f"run --market {market}", wait_seconds))
        except LockedError as locked:
            return NightResult(market, day, "skipped", remarks=(str(locked),))
        except (StoreError, OSError) as error:
            raise _fail(workspace, None, market, day, explain(workspace, "open", error)) from None
        desk = Desk(workspace, store, workspace.market(market))
        return _run_locked(desk, day, force, Steps(workspace, runner))


def _run_locked(desk: Desk, day: date | None, force: bool, step: Steps) -> NightResult:
    result = None
    try:
        step("collect", evaluate.collect_late_replies, desk)
        if day is None or guard.plan(desk, day, force).action == "night":
            step("ingest", ingest, desk, day or desk.market.calendar.latest_closed(clock.now()))
        plan = step("guard", guard.plan, desk, day, force)
        day = plan.day
        result = _carry_out(desk, plan, force, step)
    except InputError:
        raise
    except Exception as error:
        raise _fail(desk.workspace, desk.store, desk.market.id, day, error) from None
    finally:
        trouble = _wrap_up(desk, day, step, changed=bool(result and result.report))
    messages.heartbeat(desk.workspace)
    return replace(result, remarks=result.remarks + trouble)


def _carry_out(desk: Desk, plan: guard.Plan, force: bool, step: Steps) -> NightResult:
    market, day = desk.market.id, plan.day
    if plan.action not in ("night", "rescore"):
        return _skip(desk, plan)
    notes = list(plan.notes)
    if plan.missed:
        unranked = step("catch up", run_span, desk, plan.missed, "catch_up", plan.missed)
        notes += _catch_up_notes(plan.missed, unranked)
    _begin(desk, day, "night" if plan.action == "night" else "rescore", force)
    if notes or not force:
        runs.set_notes(desk.store, market, day, "guard", notes)

    data, faults = _screen(desk, [day], step)
    if faults:
        raise StepError("check data", faults[day])
    if plan.action == "night":
        events = step("events", rotate.gather_events, desk, data, [day])
        _evaluate(desk, day, data, events, step)

    with desk.store.database.transaction():
        if plan.action == "night":
            step("outcomes", learn.record_outcomes, desk, data, [day])
            _rank(desk, day, step)
        report = step("report", write_report, desk, day)
        step("verify", verify.require_sound, desk, day)
        step("complete", _complete, desk, day, force)
        if plan.action == "night":
            messages.queue(desk, day, "digest", report.digest, report.html_path)
    said = (note.message for note in runs.notes(desk.store, market, day) if note.level != "info")
    return NightResult(market, day, "completed", report, tuple(said))


def run_span(
    desk: Desk,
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
    step, market = Steps(desk.workspace), desk.market.id
    unranked: dict[date, str] = {}
    for start in range(0, len(days), _SPAN_DAYS):
        span = list(days[start : start + _SPAN_DAYS])
        with desk.store.database.transaction():
            data, faults = _screen(desk, span, step)
            for day, cause in faults.items():
                _begin(desk, day, kind)
                runs.fail(desk.store, market, day, "check data", cause)
            unranked |= faults
            advance(len(faults))
            if not (sound := [day for day in span if day not in faults]):
                continue
            events = step("events", rotate.gather_events, desk, data, sound)
            step("outcomes", learn.record_outcomes, desk, data, sound)
            for day in sound:
                _begin(desk, day, kind)
                if kind == "replay":
                    _evaluate(desk, day, data, events, step)
                else:
                    step("select", rotate.pass_over, desk, day)
                _rank(desk, day, step)
                if day in reported:
                    step("report", write_report, desk, day)
                    step("verify", verify.require_sound, desk, day)
                runs.complete(desk.store, market, day, forced=False)
                advance(1)
            step("complete", desk.store.daily.publish)
    return unranked


def _screen(desk: Desk, days: list[date], step: Steps) -> tuple[MarketData, dict[date, str]]:
    """Stage the scores of the days whose data is sound, and return the others' faults."""
    data = step("read data", screen.load_market, desk, days)
    faults = step("check data", check.check_data, desk, data, days)
    if sound := [day for day in days if day not in faults]:
        features = step("features", screen.compute_features, desk, data, sound)
        step("scores", screen.score, desk, features, sound)
    return data, faults


def _evaluate(desk: Desk, day: date, data: MarketData, events: pl.DataFrame, step: Steps) -> None:
    step("select", rotate.select, desk, day, events)
    step("evaluate", evaluate.evaluate, desk, day, data.history)
    rotate.admit_evaluations(desk, day)
    step("relations", link_relations, desk, day)


def _rank(desk: Desk, day: date, step: Steps) -> None:
    step("learn", learn.learn, desk, day)
    step("shadow", learn.record_shadow, desk, day)
    step("tiers", rotate.rank, desk, day, *learn.ranking_weights(desk, day))


def _begin(desk: Desk, day: date, kind: runs.Kind, force: bool = False) -> None:
    run = Run(desk.market.id, day, "running", force, kind, desk.track, clock.now())
    runs.record(desk.store, run)


def _complete(desk: Desk, day: date, force: bool) -> None:
    desk.store.daily.publish()
    runs.complete(desk.store, desk.market.id, day, forced=force)


def _skip(desk: Desk, plan: guard.Plan) -> NightResult:
    market, day, now = desk.market.id, plan.day, clock.now()
    if plan.action == "never_run":
        raise InputError(
            f"{day} was never completed, and later days of {market} have been. Add --force to "
            "score it, or use `meigara replay --into DIR` for whole nights."
        )
    remarks = tuple(note.message for note in plan.notes)
    if plan.action == "closed":
        why = f"The market is closed on {day}."
        skipped = Run(market, day, "skipped", False, "night", desk.track, now, now, cause=why)
        runs.record(desk.store, skipped)
    else:
        why = f"{day} is already completed. Add --force to run it again."
        messages.queue(desk, day, "skipped", " ".join((why, *remarks)))
    return NightResult(market, day, "skipped", remarks=(why, *remarks))


def _catch_up_notes(missed: Sequence[date], unranked: Collection[date]) -> Iterator[Note]:
    if count := len(missed) - len(unranked):
        message = f"Caught up {count} missed trading day{'s' * (count > 1)}, without evaluations."
        yield Note("caught_up", message, {"days": count}, "info")
    if unranked:
        figures = {"days": len(unranked), "first": min(unranked), "last": max(unranked)}
        message = "Missed days left unranked for want of data: {days}, from {first} to {last}."
        yield Note("days_unranked", message.format(**figures), figures)


def _fail(
    workspace: Workspace, store: Store | None, market: MarketId, day: date | None, error: Exception
) -> StepError:
    """Record a failure where the store still allows it, and announce it in any case."""
    failure = explain(workspace, "complete", error)
    if store:
        store.daily.discard()
        with suppress(MeigaraError):
            failed_on = day or workspace.market(market).calendar.latest_closed(clock.now())
            _begin(Desk(workspace, store, workspace.market(market)), failed_on, "night")
            runs.fail(store, market, failed_on, failure.step, failure.cause)
    messages.announce_failure(workspace, store, market, day, failure.step, failure.cause)
    return failure


def _wrap_up(desk: Desk, day: date | None, step: Steps, *, changed: bool) -> tuple[str, ...]:
    """Send and back up. Trouble here is told, but never undoes a completed day."""
    workspace, store = desk.workspace, desk.store
    try:
        step("notify", messages.send_pending, workspace, store)
        step("compact", store.files.compact)
        step("back up", backup.back_up, workspace, store, only_if_missing=not changed)
    except StepError as trouble:
        with suppress(MeigaraError):
            today = desk.market.calendar.local_date(clock.now())
            messages.queue(desk, day or today, "warning", str(trouble))
            messages.send_pending(workspace, store)
        return (str(trouble),)
    return ()
