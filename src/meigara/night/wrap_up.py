"""How a run ends: the record of a failure, and the chores that follow any outcome."""

from contextlib import suppress

from meigara import clock
from meigara.errors import MeigaraError
from meigara.night.runner import StepError
from meigara.night.step import Work
from meigara.night.steps import STEPS
from meigara.notify import messages
from meigara.storage import runs
from meigara.storage.runs import Note, Run


def record_failure(work: Work, failure: StepError) -> None:
    """Forget what the run had staged, and mark its day as failed if the store still allows it."""
    store, market, day = work.context.store, work.context.market.id, work.day
    store.daily.discard()
    work.report = None
    with suppress(MeigaraError), store.database.transaction():
        stored = runs.find(store, market, day)
        if stored and stored.status == "completed" and work.force:
            latest = str(runs.latest_completed(store, market))
            figures = {"step": failure.step, "error": failure.cause, "latest_completed": latest}
            note = Note.of(runs.RERUN_FAILED, figures).quoting(failure.cause)
            runs.set_notes(store, market, day, runs.RERUN_FAILED, [note])
        if stored is None:
            track = work.context.track
            runs.record(store, Run(market, day, "running", False, "night", track, clock.now()))
        runs.fail(store, market, day, failure.step, failure.cause)


def wrap_up(work: Work) -> tuple[str, ...]:
    """Send, tidy and back up. Returns what went wrong, which never undoes a completed day."""
    troubles = []
    for step in STEPS["wrap up"]:
        try:
            work.take([step])
        except StepError as trouble:
            troubles.append(str(trouble))
    if troubles:
        context, text = work.context, "\n".join(troubles)
        messages.announce(
            context.workspace, context.store, context.market.id, work.day, "warning", text
        )
    return tuple(troubles)
