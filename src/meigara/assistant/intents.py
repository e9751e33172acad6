"""The record of actions begun, by which one runs once and all stay under the ceiling."""

import math
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from meigara import clock
from meigara.assistant import stored
from meigara.assistant.stored import Approval, Entry, Intent
from meigara.assistant.tools import ActionOutcome, PlannedAction, RefusalError
from meigara.errors import MeigaraError
from meigara.evaluation.costs import ledger
from meigara.settings.assistant import Profile
from meigara.storage.access import reading
from meigara.storage.store import Store
from meigara.workspace import Workspace

_PAID_FAILURE_STANDS = timedelta(minutes=10)


def recent(store: Store) -> list[Intent]:
    """The actions of the last 24 hours, oldest first."""
    return stored.intents(store, clock.now() - timedelta(hours=24))


def left_usd(store: Store, profile: Profile) -> float:
    """The ceiling less what recent actions spent. One that never ended counts at its greatest."""
    spent = math.fsum(intent.cost_usd for intent in recent(store))
    return max(0.0, round(profile.ceiling_usd - spent, 6))


def require_room(store: Store, profile: Profile, plan: PlannedAction) -> None:
    """Refuse an action whose greatest cost does not fit."""
    if plan.max_usd > (left := left_usd(store, profile)):
        raise RefusalError(
            "authorisation",
            f"It could spend ${plan.max_usd:.2f}, and ${left:.2f} is left of the profile's ceiling "
            f"of ${profile.ceiling_usd:.2f} in 24 hours.",
            "No approval lifts the ceiling. Read the stored results, or use escalate: the person "
            "can change assistant.ceiling_usd.",
        )


def earlier(workspace: Workspace, plan: PlannedAction) -> ActionOutcome | None:
    """What really came of the same action before, if that is the answer to this one.

    It must be the caller's turn to act, so that whoever left an intent running has died.
    """
    with reading(workspace) as store:
        same = [each for each in recent(store) if each.fingerprint == plan.fingerprint]
    last = same[-1] if same else None
    if last and last.status == "running":
        lost = ActionOutcome("failed", "It was interrupted, and the store shows no result of it.")
        last = settle(workspace, last, plan.found or lost, at_most=last.cost_usd)
    if plan.found:
        return plan.found
    # A caller who never saw the failure would otherwise pay for it again.
    if last and last.status == "failed" and last.cost_usd:
        until = last.started_at + _PAID_FAILURE_STANDS
        cost = f"It cost ${last.cost_usd:.2f}, and may be tried again from {until:%H:%M} UTC."
        return ActionOutcome("failed", f"{last.message} {cost}") if clock.now() < until else None
    return None


def begin(store: Store, call: Entry, plan: PlannedAction) -> Intent:
    """Write an intent down at its greatest cost."""
    intent = Intent(
        id=call.id,
        market=plan.arguments.get("market"),
        session=call.session,
        tool=plan.tool,
        fingerprint=plan.fingerprint,
        status="running",
        message="",
        cost_usd=plan.max_usd,
        last_call=ledger.last_call(store),
        started_at=clock.now(),
    )
    stored.save_intent(store, intent)
    return intent


def settle(
    workspace: Workspace,
    intent: Intent,
    outcome: ActionOutcome,
    *,
    at_most: float = math.inf,
    unused: Approval | None = None,
) -> Intent:
    """End an intent at what the ledger shows. If the store is busy, its greatest cost stands.

    `at_most` is for when a night may have spent since, which the ledger cannot tell apart.
    """
    ended = replace(intent, status=outcome.status, message=outcome.message)
    with suppress(MeigaraError), stored.noting(workspace.data_dir) as store:
        charged = stored.charged(store, intent) if intent.cost_usd else 0.0
        ended = replace(ended, cost_usd=min(charged, at_most))
        stored.save_intent(store, ended)
        if unused:
            stored.save_approval(store, unused)
    return ended
