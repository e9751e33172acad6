"""Taking a planned action: once, within the ceiling, and with its approval if it needs one."""

from meigara.assistant import approvals, intents
from meigara.assistant.call import Call
from meigara.assistant.replies import ToolResult
from meigara.assistant.stored import add_entry, noting
from meigara.assistant.tools import ActionOutcome, PlannedAction
from meigara.errors import InputError, LockedError


def act(call: Call, plan: PlannedAction) -> ToolResult:
    """Answer from the store if that shows the action already, and otherwise perform it."""
    call.note(fingerprint=plan.fingerprint)
    earlier = intents.earlier(call.workspace, plan) if "idempotency" in call.controls else None
    outcome = earlier or _perform(call, plan)
    if earlier:
        call.note(decision="repeat", control="idempotency", detail=outcome.message)
    body = {"status": outcome.status, "message": outcome.message, "is_repeat": bool(earlier)}
    body |= {"cost_usd": call.entry.cost_usd, **outcome.details}
    return ToolResult(body, is_error=outcome.status != "done")


def _perform(call: Call, plan: PlannedAction) -> ActionOutcome:
    workspace, approval = call.workspace, None
    profile = workspace.settings.assistant
    with noting(workspace.data_dir) as store:
        if "authorisation" in call.controls:
            intents.require_room(store, profile, plan)
        if "approval" in call.controls and approvals.is_needed(profile, plan):
            approval = approvals.use(store, plan)
        call.note(decision="running", detail=plan.effect)
        intent = intents.begin(store, call.entry, plan)
        add_entry(store, call.entry)
    try:
        outcome = plan.perform()
    except (LockedError, InputError) as error:
        # Nothing was changed, so the person need not be asked again.
        not_begun = ActionOutcome("failed", call.cause(error))
        intents.settle(workspace, intent, not_begun, at_most=0, unused=approval)
        raise
    except Exception as error:
        outcome = ActionOutcome("failed", call.cause(error))
    cost = intents.settle(workspace, intent, outcome).cost_usd
    call.note(decision=outcome.status, detail=outcome.message, cost_usd=cost)
    return outcome
