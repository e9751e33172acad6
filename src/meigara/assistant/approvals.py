"""Approvals: the agent asks, the person answers, and the broker uses the answer once.

`answer` is reached by `meigara approve` alone. No tool leads to it.
"""

import json
import secrets
from dataclasses import replace
from datetime import datetime, timedelta
from uuid import uuid4

from meigara import clock
from meigara.assistant.stored import (
    Approval,
    Entry,
    add_entry,
    approvals,
    entries,
    file_waiting,
    noting,
    save_approval,
)
from meigara.assistant.tools import PlannedAction, RefusalError
from meigara.errors import InputError
from meigara.settings.assistant import Profile
from meigara.storage.access import reading
from meigara.storage.store import Store
from meigara.workspace import Workspace

_MOST_PENDING = 20
_ESCALATIONS_SHOWN = timedelta(days=7)
_ASK = "Call request_approval with this tool and these arguments, or use escalate."
_NOT_USABLE = {
    "pending": (
        "Request {id} still waits for the person.",
        "Ask them to run `meigara approve {id}` and then call again, or use escalate.",
    ),
    "declined": ("The person declined request {id}.", "Leave it undone, and tell them so."),
    "used": ("Approval {id} was used, and works only once.", _ASK),
    "expired": ("Request {id} has expired.", _ASK),
    "void": ("Request {id} became void when a backup was restored.", _ASK),
    "approved": ("Approval {id} is for less money than this could now spend.", _ASK),
}


def is_needed(profile: Profile, plan: PlannedAction) -> bool:
    """Changing weights or a budget always needs one, and spending does above the threshold."""
    return plan.always_asks or plan.max_usd > profile.approval_above_usd


def request(store: Store, profile: Profile, plan: PlannedAction, reason: str) -> Approval:
    """Store a request, unless one for the same action is still open."""
    if latest := _open_request(store, plan):
        return latest
    if sum(each.standing == "pending" for each in approvals(store)) >= _MOST_PENDING:
        raise RefusalError(
            "approval",
            f"{_MOST_PENDING} requests already wait for the person.",
            "Ask them to answer those with `meigara approve`.",
        )
    for cheaper in approvals(store, plan.fingerprint):
        if cheaper.standing in ("pending", "approved"):
            save_approval(store, replace(cheaper, status="void"))
    now = clock.now()
    approval = Approval(
        id=secrets.token_hex(4),
        market=plan.arguments.get("market"),
        date=now.date(),
        tool=plan.tool,
        arguments=plan.arguments,
        fingerprint=plan.fingerprint,
        max_usd=plan.max_usd,
        effect=plan.effect,
        reason=reason,
        status="pending",
        requested_at=now,
        expires_at=_expiry(profile),
    )
    save_approval(store, approval)
    return approval


def use(store: Store, plan: PlannedAction) -> Approval:
    """Spend the approval of exactly this action, in the transaction that begins it."""
    approval = _open_request(store, plan)
    if approval and approval.status == "approved":
        save_approval(store, replace(approval, status="used"))
        return approval
    if earlier := approvals(store, plan.fingerprint):
        texts = _NOT_USABLE[earlier[-1].standing]
        raise RefusalError("approval", *(text.format(id=earlier[-1].id) for text in texts))
    why = f"The person has not approved this, with exactly these arguments: {plan.effect}"
    raise RefusalError("approval", why, _ASK)


def waiting(workspace: Workspace) -> tuple[list[Approval], list[Entry]]:
    """The requests that the person can still answer, and what agents lately handed over."""
    file_waiting(workspace.data_dir)
    with reading(workspace) as store:
        recent = entries(store, clock.now() - _ESCALATIONS_SHOWN)
        pending = [each for each in approvals(store) if each.standing == "pending"]
    return pending, [entry for entry in recent if entry.decision == "escalated"]


def answerable(store: Store, request_id: str) -> Approval:
    """A request that is pending, or approved and not yet used."""
    found = [each for each in approvals(store) if each.id == request_id.strip().lower()]
    if not found:
        raise InputError(f"There is no request {request_id!r}. `meigara approve` lists them.")
    if found[0].standing not in ("pending", "approved"):
        raise InputError(f"Request {found[0].id} is {found[0].standing}. The agent can ask again.")
    return found[0]


def answer(workspace: Workspace, request_id: str, *, approve: bool) -> Approval:
    """Record the person's answer. Declining also takes back an approval that is not yet used."""
    with noting(workspace.data_dir) as store:
        approval = replace(
            answerable(store, request_id),
            status="approved" if approve else "declined",
            expires_at=_expiry(workspace.settings.assistant),
        )
        save_approval(store, approval)
        now = clock.now()
        entry = Entry(
            id=uuid4().hex,
            market=approval.market,
            date=now.date(),
            called_at=now,
            session="person",
            tool="approve",
            arguments=json.dumps({"id": approval.id}),
            decision=approval.status,
            detail=approval.effect,
            fingerprint=approval.fingerprint,
        )
        add_entry(store, entry)
    return approval


def _open_request(store: Store, plan: PlannedAction) -> Approval | None:
    """Only the latest counts, so that a refusal is never undone by an older approval."""
    for latest in approvals(store, plan.fingerprint)[-1:]:
        if latest.standing in ("pending", "approved") and plan.max_usd <= latest.max_usd:
            return latest
    return None


def _expiry(profile: Profile) -> datetime:
    return clock.now() + timedelta(minutes=profile.approval_minutes)
