"""The steps that talk to a model. A night on `rules`, and a replay, never load that code."""

from meigara.evaluation.costs import accounts
from meigara.evaluation.requests import batches
from meigara.night.runner import explain
from meigara.night.step import Work
from meigara.storage import runs


def collect(work: Work) -> None:
    """Make the ledger true, and store the replies of batches that have ended."""
    accounts.put_right(work.context)
    if batches.still_out(work.context.store, work.context.market.id):
        from meigara.evaluation.steps import collect_late_replies

        collect_late_replies(work.context)


def writes_notes(work: Work) -> bool:
    """Whether this run may write any."""
    if work.kind != "night" or work.context.track != "model":
        return False
    return work.context.settings.evaluator.notes.per_night > 0


def write_notes(work: Work) -> None:
    """Whatever goes wrong here, the evaluations and the report still follow."""
    from meigara.evaluation.notes import nightly

    context, day, events = work.context, work.day, work.rotation.pending_table(work.day)
    try:
        nightly.write(context, day, work.data.history, events, is_day_asked=work.is_day_asked)
    except Exception as error:
        cause = str(explain(context.workspace, "notes", error))
        note = runs.Note.of("notes_broken", {}).quoting(cause)
        runs.set_notes(context.store, context.market.id, day, nightly.STEP, [note])


def evaluate(work: Work) -> None:
    """Have the model evaluate the day's selection."""
    from meigara.evaluation import steps

    steps.evaluate(work.context, work.day, work.data.history, is_day_asked=work.is_day_asked)
