"""The night, step by step. `steps.py` lists the steps of each stage.

 1. Wait for the workspace's lock, and undo what a wrong clock left (`wrong_clock.py`).
 2. Fetch: collect replies that arrived since the last run, and what is new at the market's source.
 3. Decide what the day needs (`planning.py`). Trading days that were missed come first.
 4. Score: fetch filings, read the market as of the day, check it, and compute scores, signals and
    events.
 5. Evaluate: store who is chosen tonight, have them evaluated, and link rivals. Each success is
    committed by itself.
 6. Complete, in one transaction: record matured outcomes, learn from them, rank and set tiers,
    write the report, verify the lot, complete the day and queue its digest.
 7. Wrap up, whatever happened: send what is pending, tidy the files, and back up.

Nothing that costs money happens twice, because the selection is stored before the first request and
each reply as it arrives. Everything else is computed again after a crash, and shows only at the
commit of 6. A catch-up or a replay takes 4 to 6 through `run_span`, many days to a commit.
"""

import logging
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from itertools import pairwise, takewhile
from typing import Literal

from meigara import clock
from meigara.errors import InputError, LockedError, MeigaraError
from meigara.filings.storing import withdrawal_days
from meigara.night import planning, wrong_clock
from meigara.night.planning import Due, NotYetError
from meigara.night.runner import Runner, explain, run_directly
from meigara.night.step import Work
from meigara.night.steps import STEPS
from meigara.night.wrap_up import record_failure, wrap_up
from meigara.notify import messages
from meigara.pages.morning.steps import WrittenReport
from meigara.render.wording import ENGLISH
from meigara.settings.markets import MarketId
from meigara.storage import reused_codes, runs
from meigara.storage.access import MarketContext, writing
from meigara.storage.runs import Note, Run
from meigara.storage.store import Store
from meigara.workspace import Workspace

_log = logging.getLogger(__name__)
# Days that share one read of the data and one commit, and the rows of scores that they may hold.
# More would be faster, and need more memory.
_SPAN_DAYS, _SPAN_ROWS = 400, 500_000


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
        return _run_locked(context, day, force, due, runner)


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
    context: MarketContext, asked: date | None, force: bool, due: Due | None, runner: Runner
) -> NightResult:
    workspace, market = context.workspace, context.market.id
    day = due.day if due else asked or context.market.calendar.latest_closed(clock.now())
    work = Work(context, "night", day, runner=runner, force=force, is_day_asked=asked is not None)
    try:
        of_clock = _mind_the_clock(context, day)
        result = _carry_out(work, _fetch_and_plan(work, asked, due))
    except (InputError, NotYetError):
        wrap_up(work)
        raise
    except Exception as error:
        failure = explain(workspace, "complete", error)
        record_failure(work, failure)
        is_final = not (due and due.may_wait and failure.is_transient)
        if is_final:
            messages.announce_failure(
                workspace, context.store, market, work.day, failure.step, failure.cause
            )
        wrap_up(work)
        raise (failure if is_final else NotYetError(failure)) from None
    trouble = wrap_up(work)
    messages.heartbeat(workspace)
    return replace(result, remarks=result.remarks + of_clock + trouble)


def _mind_the_clock(context: MarketContext, day: date) -> tuple[str, ...]:
    """Queue a warning if the clock is or was wrong, and return it as a remark."""
    note = wrong_clock.recover(context) or wrong_clock.behind(context)
    if note is None:
        return ()
    warning = note.translated(context.words)
    messages.queue(context, day, "warning", warning)
    return (warning,)


def _fetch_and_plan(work: Work, asked: date | None, due: Due | None) -> planning.Plan:
    context = work.context
    planning.drop_runs_past_the_data(context)
    if due:
        work.needs_data = planning.is_behind(context, due.day)
    else:
        work.needs_data = not asked or planning.plan(context, asked, work.force).action == "night"
    work.take(STEPS["fetch"])
    if due:
        return work.call("guard", partial(planning.plan_due, context, due, work.unpublished))
    if asked:
        planning.refuse_unpriced(context, asked)
    return work.call("guard", partial(planning.plan, context, asked, work.force))


def _carry_out(work: Work, plan: planning.Plan) -> NightResult:
    context, market, day = work.context, work.context.market.id, plan.day
    work.day = day
    if plan.action == "wait":
        raise NotYetError(f"The data of {market} for {day} has not come yet.")
    if plan.action not in ("night", "rescore"):
        return _skip(context, plan)
    if plan.missed:
        work.call("catch up", partial(run_span, context, plan.missed, "catch_up", plan.missed))
    work.kind = "night" if plan.action == "night" else "rescore"
    work.days, work.reported = [day], [day]
    work.begin(day)
    runs.set_notes(context.store, market, day, "catch up", _catch_up_notes(context, day))
    if plan.notes or not work.force:
        runs.set_notes(context.store, market, day, "guard", plan.notes)

    work.take(STEPS["score"])
    work.take(STEPS["evaluate"])
    with context.store.database.transaction():
        runs.set_notes(context.store, market, day, runs.RERUN_FAILED, [])
        work.take(STEPS["complete"])

    warnings = (note for note in runs.notes(context.store, market, day) if note.level != "info")
    remarks = tuple(note.translated(context.words) for note in warnings)
    return NightResult(market, day, "completed", work.report, remarks)


def run_span(
    context: MarketContext,
    days: Sequence[date],
    kind: Literal["catch_up", "replay"],
    reported: Collection[date],
    advance: Callable[[int], None] = lambda count: None,
) -> dict[date, str]:
    """Complete consecutive days without a message, and with a report only for those `reported`.

    A replay selects and evaluates; a catch-up does not. A day whose data fails the check is
    recorded as failed and passed over. Returns those days with their causes.
    """
    steps = [*STEPS["score"], *STEPS["evaluate"], *STEPS["complete"]]
    work = Work(context, kind, days[0], reported=reported)
    for span in _spans(context, days):
        work.days = span
        with context.store.database.transaction():
            # The check may leave no day for the steps after it.
            work.take(step for step in steps if step.all_days and work.days)
            advance(len(span) - len(work.days))
            for day in work.days:
                work.day = day
                work.begin(day)
                work.take(step for step in steps if not step.all_days)
                advance(1)
    return work.unranked


def _spans(context: MarketContext, days: Sequence[date]) -> Iterator[list[date]]:
    """A read of the data has one company for a code, so a code's change of company cuts a span.

    The day of the change stands alone, since a span also reads the relations of its eve. A report's
    withdrawal cuts a span too.
    """
    where = context.store, context.market.id
    changes = [*(day for *_, day in reused_codes.changes(*where)), *withdrawal_days(*where)]
    places = {bisect_left(days, day) for day in changes if days[0] <= day <= days[-1]}
    stocks = context.as_of(days[-1]).listings()["code"].n_unique()
    length = min(_SPAN_DAYS, 1 + _SPAN_ROWS // max(stocks, 1))
    cuts = {*range(0, len(days), length), *places, *(place + 1 for place in places), len(days)}
    return (list(days[start:end]) for start, end in pairwise(sorted(cuts)))


def _skip(context: MarketContext, plan: planning.Plan) -> NightResult:
    market, day, now = context.market.id, plan.day, clock.now()
    if plan.action == "never_run":
        raise InputError(
            f"{day} was never completed, and later days of {market} have been. Add --force to "
            "score it, or use `meigara replay --into DIR` for whole nights."
        )
    if plan.action == "closed":
        why = ENGLISH("skip.closed", day=day)
        skipped = Run(market, day, "skipped", False, "night", context.track, now, now, cause=why)
        if day <= context.market.calendar.local_date(now):
            runs.record(context.store, skipped)
    elif plan.action == "no_new_data":
        messages.queue_worded(context, day, "warning", "no_new_data", plan.notes)
    elif plan.action == "already_done":
        messages.queue_worded(context, day, "skipped", "skipped", plan.notes)
    words = context.words
    remarks = words(f"skip.{plan.action}", day=day), *(x.translated(words) for x in plan.notes)
    return NightResult(market, day, "skipped", remarks=remarks)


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
