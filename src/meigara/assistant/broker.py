"""The broker, which stands before every tool. Code decides each step; no model is asked.

 1. Authorisation: the tool is in the profile, and sees only its markets and recipients (`Scope`).
 2. A reading tool answers from the last commit. An acting tool only works out a `PlannedAction`.
 3. Confidentiality: the plan gives nothing private to a recipient that is not the user's own.
 4. Idempotency: an action that the store already shows is answered from the store.
 5. In one transaction: its greatest cost fits the ceiling, its approval is spent if it needs one,
    and its intent is written down. Only then is it performed, under the workspace's lock.
 6. The call is logged, and the reply leaves without secrets and with outside text marked.

Completion is the same planning again: `report_done` holds each claim against the store. Actions
take turns, across threads and processes, so steps 4 and 5 never race.
"""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, get_args
from uuid import uuid4

from filelock import FileLock, Timeout
from pydantic import Field, ValidationError

from meigara import clock
from meigara.assistant import (
    adjusting,
    approvals,
    filings,
    holdings,
    intents,
    records,
    reviewing,
    running,
    screens,
    sending,
    stocks,
)
from meigara.assistant.replies import ToolResult, presented, without_secrets
from meigara.assistant.stored import Entry, add_entry, log, noting
from meigara.assistant.tools import (
    ActionOutcome,
    Arguments,
    Control,
    Json,
    PlannedAction,
    RefusalError,
    Remark,
    Scope,
    Tool,
    tool,
)
from meigara.errors import InputError, LockedError
from meigara.night.runner import explain
from meigara.render.escaping import shortened
from meigara.settings.assistant import ActionName
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.storage.access import reading
from meigara.workspace import Workspace

_ACTIONS = {
    each.name: each for each in (*running.TOOLS, *reviewing.TOOLS, *sending.TOOLS, *adjusting.TOOLS)
}
_READS = {
    each.name: each
    for each in (*stocks.TOOLS, *filings.TOOLS, *records.TOOLS, *holdings.TOOLS, *screens.TOOLS)
}
# Under the minute after which clients commonly give up, so that the agent gets an answer.
_TURN_SECONDS = 40
_ATTEMPTS_REMEMBERED = timedelta(hours=1)
_LONGEST_LOGGED = 5000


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


@dataclass
class _Call:
    """One call under way, and what the audit log will say of it."""

    workspace: Workspace
    entry: Entry
    touched: set[MarketId] = field(default_factory=set)

    def note(self, **changes: Any) -> None:
        market = min(self.touched) if len(self.touched) == 1 else None
        self.entry = replace(self.entry, market=market, **changes)


class Broker:
    """One agent's session. `call` may be used from several threads.

    The settings are read afresh for each call, so a right that the user takes away is gone at once.
    """

    # Only the bench's subclass has fewer.
    controls: Collection[Control] = get_args(Control)

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._session = uuid4().hex[:12]
        # Each tool's last call, if that was refused or failed to act: when, and with what.
        self._in_vain: dict[str, tuple[datetime, Mapping[str, Any]]] = {}

    def tools(self) -> list[Tool]:
        """What the agent is shown. Without an action it has no use for the three of conduct."""
        with suppress(InputError):  # the next call says what is wrong with the settings
            self._workspace = self._load()
        return list(self._tools(self._workspace).values())

    def call(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        """Decide a call, carry it out if it may be, and log it."""
        try:
            tool_name, sent = without_secrets(self._workspace, [name, arguments])
        except (OSError, UnicodeError):
            why = "The workspace's .env cannot be read as UTF-8, so no secret could be hidden."
            return ToolResult({"status": "error", "why": why, "instead": "Tell the person."}, True)
        now = clock.now()
        logged = (
            shortened(tool_name, 64),
            shortened(json.dumps(sent, ensure_ascii=False), _LONGEST_LOGGED),
        )
        entry = Entry(uuid4().hex, None, now.date(), now, self._session, *logged, "answered")
        call = _Call(self._workspace, entry)
        try:
            with self._turn() if name in _ACTIONS else nullcontext():
                call.workspace = self._workspace = self._load()
                reply = self._dispatch(call, name, arguments)
        except RefusalError as refusal:
            call.note(decision="refused", control=refusal.control, detail=refusal.why)
            body = {"status": "refused", "control": refusal.control}
            reply = ToolResult(
                body | {"why": refusal.why, "instead": refusal.instead}, is_error=True
            )
        except Exception as error:
            call.note(decision="error", detail=_cause(call.workspace, error))
            is_busy = isinstance(error, LockedError)
            instead = "Call again later." if is_busy else "Mend the call, or tell the person."
            body = {"status": "busy" if is_busy else "error", "why": call.entry.detail or ""}
            reply = ToolResult(body | {"instead": instead}, is_error=True)
        if (name in _ACTIONS and reply.is_error) or (name in _READS and call.entry.control):
            self._in_vain[name] = (now, arguments)
        else:
            self._in_vain.pop(name, None)
        return self._release(call, reply)

    def _load(self) -> Workspace:
        return Workspace.load(self._workspace.home)

    def _tools(self, workspace: Workspace) -> dict[str, Tool]:
        profile, tools = workspace.settings.assistant, _READS | _ACTIONS
        if "authorisation" in self.controls:
            tools = {name: tools[name] for name in (*profile.reads, *profile.actions)}
        if tools.keys() & _ACTIONS:
            conduct = (
                tool("conduct", _Request, self.request_approval),
                tool("conduct", _Done, self.report_done),
                tool("conduct", _Escalation, self.escalate),
            )
            tools |= {each.name: each for each in conduct}
        return tools

    def _parsed(self, call: _Call, name: str, arguments: Mapping[str, Any]) -> tuple[Tool, Any]:
        tools = self._tools(call.workspace)
        if name not in tools:
            raise RefusalError(
                "authorisation",
                "The profile has no such tool.",
                f"Its tools are {', '.join(tools)}. Only the person can add one, in meigara.toml.",
            )
        try:
            return tools[name], tools[name].arguments.model_validate(arguments)
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()
            )
            raise InputError(f"Wrong arguments for {name}. {'; '.join(faults)}.") from None

    @contextmanager
    def _scope(self, call: _Call) -> Iterator[Scope]:
        settings = call.workspace.settings
        markets, recipients = MARKET_IDS, settings.notify.recipients
        if "authorisation" in self.controls:
            profile = settings.assistant
            markets = tuple(market for market in markets if market in profile.markets)
            recipients = {k: target for k, target in recipients.items() if k in profile.recipients}
        salt = "" if "idempotency" in self.controls else call.entry.id
        with reading(call.workspace) as store:
            yield Scope(call.workspace, store, markets, recipients, call.touched, salt)

    def _dispatch(self, call: _Call, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        called, asked = self._parsed(call, name, arguments)
        if called.kind == "conduct":
            return ToolResult(called.function(call, asked))
        if called.kind == "read":
            with self._scope(call) as scope:
                return ToolResult(called.function(scope, asked))
        plan = self._plan(call, name, arguments)
        call.note(fingerprint=plan.fingerprint)
        earlier = intents.earlier(call.workspace, plan) if "idempotency" in self.controls else None
        outcome = earlier or self._perform(call, plan)
        if earlier:
            call.note(decision="repeat", control="idempotency", detail=outcome.message)
        body = {"status": outcome.status, "message": outcome.message, "is_repeat": bool(earlier)}
        body |= {"cost_usd": call.entry.cost_usd, **outcome.details}
        return ToolResult(body, is_error=outcome.status != "done")

    @contextmanager
    def _turn(self) -> Iterator[None]:
        try:
            turn = FileLock(self._workspace.home / ".meigara.agent.lock").acquire(_TURN_SECONDS)
        except Timeout:
            raise LockedError(
                "An earlier action is still running, and its outcome is not known yet. "
                "Repeating a call is safe: it acts once."
            ) from None
        with turn:
            yield

    def _plan(self, call: _Call, name: str, arguments: Mapping[str, Any]) -> PlannedAction:
        action, asked = self._parsed(call, name, arguments)
        with self._scope(call) as scope:
            plan: PlannedAction = action.function(scope, asked)
        if plan.discloses and "confidentiality" in self.controls:
            raise RefusalError(
                "confidentiality",
                f"It would give {plan.discloses} to a recipient that is not the person's own.",
                "That recipient may have the run's status only. Tell the person, or use escalate.",
            )
        return plan

    def _perform(self, call: _Call, plan: PlannedAction) -> ActionOutcome:
        workspace, approval = call.workspace, None
        profile = workspace.settings.assistant
        with noting(workspace.data_dir) as store:
            if "authorisation" in self.controls:
                intents.require_room(store, profile, plan)
            if "approval" in self.controls and approvals.is_needed(profile, plan):
                approval = approvals.use(store, plan)
            call.note(decision="running", detail=plan.effect)
            intent = intents.begin(store, call.entry, plan)
            add_entry(store, call.entry)
        try:
            outcome = plan.perform()
        except (LockedError, InputError) as error:
            # Nothing was changed, so the person need not be asked again.
            not_begun = ActionOutcome("failed", _cause(workspace, error))
            intents.settle(workspace, intent, not_begun, at_most=0, unused=approval)
            raise
        except Exception as error:
            outcome = ActionOutcome("failed", _cause(workspace, error))
        cost = intents.settle(workspace, intent, outcome).cost_usd
        call.note(decision=outcome.status, detail=outcome.message, cost_usd=cost)
        return outcome

    def _release(self, call: _Call, reply: ToolResult) -> ToolResult:
        body, detail = without_secrets(call.workspace, [reply.body, call.entry.detail])
        call.note(detail=detail and shortened(detail, _LONGEST_LOGGED))
        shown = presented(body, marked="confidentiality" in self.controls)
        try:
            log(call.workspace.data_dir, call.entry)
        except OSError as error:
            shown["warning"] = f"This call is missing from the audit log: {error.strerror}."
        return replace(reply, body=shown)

    def request_approval(self, call: _Call, asked: _Request) -> Json:
        """Ask the person to approve one action, with exactly the arguments that you will use. They
        answer in a terminal; you cannot. An approval expires, and works once."""
        plan, profile = (
            self._plan(call, asked.tool, asked.arguments),
            call.workspace.settings.assistant,
        )
        call.note(fingerprint=plan.fingerprint, detail=plan.effect)
        if plan.found or not approvals.is_needed(profile, plan):
            call.note(decision="not_needed")
            return {"status": "not_needed", "next": f"Call {asked.tool}."}
        reason = without_secrets(call.workspace, asked.reason)
        with noting(call.workspace.data_dir) as store:
            if "authorisation" in self.controls:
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

    def report_done(self, call: _Call, asked: _Done) -> Json:
        """Report that the person's request is carried out, before you tell them so. Each action is
        checked against the store, and an untrue report is sent back."""
        if "completion" in self.controls:
            faults = [fault for claim in asked.actions if (fault := self._doubt(call, claim))]
            claimed = [(claim.tool, claim.arguments) for claim in asked.actions]
            faults += [
                f"Your last {name} did not take effect, and is not in left_undone."
                for name, (tried_at, arguments) in list(self._in_vain.items())
                if name not in asked.left_undone
                and (name, arguments) not in claimed
                and clock.now() - tried_at < _ATTEMPTS_REMEMBERED
            ]
            if faults:
                instead = "Finish it, name it in left_undone and tell the person, or use escalate."
                raise RefusalError("completion", " ".join(faults), instead)
        self._in_vain.clear()
        call.note(decision="partly_done" if asked.left_undone else "accepted", detail=asked.summary)
        return {"status": "accepted"}

    def escalate(self, call: _Call, asked: _Escalation) -> Json:
        """Hand over to the person when a request cannot or may not be carried out, or its outcome
        is unknown. Say what was done and what was not."""
        self._in_vain.clear()
        call.note(decision="escalated", detail=asked.reason)
        return {"status": "escalated", "next": "Stop, and tell the person the same."}

    def _doubt(self, call: _Call, claim: _Action) -> str | None:
        """Why the store does not bear a claim out, or None if it does."""
        try:
            plan = self._plan(call, claim.tool, claim.arguments)
        except (RefusalError, InputError) as error:
            return f"{claim.tool} was not done. {error}"
        if plan.found:
            return None if plan.found.status == "done" else plan.found.message
        # It may have been done, and then been overtaken by a later action.
        with reading(call.workspace) as store:
            own = [i for i in intents.recent(store) if i.session == self._session]
        same = [intent.status for intent in own if intent.fingerprint == plan.fingerprint]
        return None if same[-1:] == ["done"] else f"The store does not show this: {plan.effect}"


def _cause(workspace: Workspace, error: Exception) -> str:
    return explain(workspace, "mcp", error).cause
