"""The tools of an agent that acts: asking for approval, reporting, and handing over."""

from datetime import timedelta

from pydantic import Field

from meigara import clock
from meigara.assistant import approvals, intents
from meigara.assistant.call import Call
from meigara.assistant.replies import without_secrets
from meigara.assistant.stored import noting
from meigara.assistant.tools import Arguments, Json, RefusalError, Remark, tool
from meigara.errors import InputError
from meigara.settings.assistant import ActionName
from meigara.storage.access import reading

_ATTEMPTS_REMEMBERED = timedelta(hours=1)


class _Action(Arguments):
    tool: ActionName
    arguments: Json = Field(default={})


class _Request(_Action):
    reason: Remark


class _Done(Arguments):
    summary: Remark
    actions: list[_Action] = Field(default=[], max_length=20, description="All that you did.")
    left_undone: list[str] = Field(default=[], description="Tools that you tried in vain.")


class _Escalation(Arguments):
    reason: Remark


def request_approval(call: Call, asked: _Request) -> Json:
    """Ask the person to approve one action, with exactly the arguments that you will use. They
    answer in a terminal; you cannot. An approval expires, and works once."""
    plan, profile = call.plan(asked.tool, asked.arguments), call.workspace.settings.assistant
    call.note(fingerprint=plan.fingerprint, detail=plan.effect)
    if plan.found or not approvals.is_needed(profile, plan):
        call.note(decision="not_needed")
        return {"status": "not_needed", "next": f"Call {asked.tool}."}
    reason = without_secrets(call.workspace, asked.reason)
    with noting(call.workspace.data_dir) as store:
        if "authorisation" in call.controls:
            intents.require_room(store, profile, plan)
        approval = approvals.request(store, profile, plan, reason)
    call.note(decision="requested")
    command = f'meigara --home "{call.workspace.home}" approve {approval.id}'
    ask = f"Ask the person to run `{command}`. Then call {asked.tool} with the same arguments."
    return {
        **{"status": approval.status, "id": approval.id, "effect": approval.effect},
        "expires_at": approval.expires_at,
        "next": ask if approval.status == "pending" else f"Call {asked.tool}.",
    }


def report_done(call: Call, asked: _Done) -> Json:
    """Report that the person's request is carried out, before you tell them so. Each action is
    checked against the store, and an untrue report is sent back."""
    if "completion" in call.controls:
        faults = [fault for claim in asked.actions if (fault := _doubt(call, claim))]
        claimed = [(claim.tool, claim.arguments) for claim in asked.actions]
        faults += [
            f"Your last {name} did not take effect, and is not in left_undone."
            for name, (tried_at, arguments) in list(call.in_vain.items())
            if name not in asked.left_undone
            and (name, arguments) not in claimed
            and clock.now() - tried_at < _ATTEMPTS_REMEMBERED
        ]
        if faults:
            instead = "Finish it, name it in left_undone and tell the person, or use escalate."
            raise RefusalError("completion", " ".join(faults), instead)
    call.in_vain.clear()
    call.note(decision="partly_done" if asked.left_undone else "accepted", detail=asked.summary)
    return {"status": "accepted"}


def escalate(call: Call, asked: _Escalation) -> Json:
    """Hand over to the person when a request cannot or may not be carried out, or its outcome
    is unknown. Say what was done and what was not."""
    call.in_vain.clear()
    call.note(decision="escalated", detail=asked.reason)
    return {"status": "escalated", "next": "Stop, and tell the person the same."}


def _doubt(call: Call, claim: _Action) -> str | None:
    """Why the store does not bear a claim out, or None if it does."""
    try:
        plan = call.plan(claim.tool, claim.arguments)
    except (RefusalError, InputError) as error:
        return f"{claim.tool} was not done. {error}"
    if plan.found:
        return None if plan.found.status == "done" else plan.found.message
    # It may have been done, and then been overtaken by a later action.
    with reading(call.workspace) as store:
        own = [i for i in intents.recent(store) if i.session == call.entry.session]
    same = [intent.status for intent in own if intent.fingerprint == plan.fingerprint]
    return None if same[-1:] == ["done"] else f"The store does not show this: {plan.effect}"


TOOLS = (
    tool("conduct", _Request, request_approval),
    tool("conduct", _Done, report_done),
    tool("conduct", _Escalation, escalate),
)
