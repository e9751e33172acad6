"""The broker, which stands before every tool. Code decides each step; no model is asked.

 1. Authorisation: the tool is in the profile, and sees only its markets and recipients (`call`).
 2. A reading tool answers from the last commit. An acting tool only works out a `PlannedAction`.
 3. Confidentiality: the plan gives nothing private to a recipient that is not the user's own.
 4. Idempotency: an action that the store already shows is answered from the store (`acting`).
 5. In one transaction: its greatest cost fits the ceiling, its approval is spent if it needs one,
    and its intent is written down. Only then is it performed, under the workspace's lock.
 6. The call is logged, and the reply leaves without secrets and with outside text marked.

Completion is the same planning again: `report_done` holds each claim against the store (`conduct`).
Actions take turns, across threads and processes, so steps 4 and 5 never race.
"""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any, get_args
from uuid import uuid4

from filelock import FileLock, Timeout

from meigara import clock
from meigara.assistant import (
    acting,
    adjusting,
    conduct,
    filings,
    holdings,
    records,
    reviewing,
    running,
    screens,
    sending,
    stocks,
)
from meigara.assistant.call import Call, InVain
from meigara.assistant.replies import ToolResult, presented, without_secrets
from meigara.assistant.stored import Entry, log
from meigara.assistant.tools import Control, RefusalError, Tool
from meigara.errors import InputError, LockedError
from meigara.render.escaping import shortened
from meigara.workspace import Workspace

_READS = {x.name: x for each in (stocks, filings, records, holdings, screens) for x in each.TOOLS}
_ACTIONS = {x.name: x for each in (running, reviewing, sending, adjusting) for x in each.TOOLS}
_CONDUCT = {x.name: x for x in conduct.TOOLS}
# Under the minute after which clients commonly give up, so that the agent gets an answer.
_TURN_SECONDS = 40
_LONGEST_LOGGED = 5000


class Broker:
    """One agent's session. `call` may be used from several threads.

    The settings are read afresh for each call, so a right that the user takes away is gone at once.
    """

    # Only the bench's subclass has fewer.
    controls: Collection[Control] = get_args(Control)

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._session = uuid4().hex[:12]
        self._in_vain: InVain = {}

    def tools(self) -> list[Tool]:
        """What the agent is shown. Without an action it has no use for the three of conduct."""
        with suppress(InputError):  # the next call says what is wrong with the settings
            self._workspace = self._load()
        return list(self._tools(self._workspace).values())

    def call(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        """Decide a call, carry it out if it may be, and log it."""
        try:
            call = Call(self._workspace, self.controls, self._in_vain, self._entry(name, arguments))
        except (OSError, UnicodeError):
            why = "The workspace's .env cannot be read as UTF-8, so no secret could be hidden."
            return ToolResult({"status": "error", "why": why, "instead": "Tell the person."}, True)
        try:
            with self._turn() if name in _ACTIONS else nullcontext():
                call.workspace = self._workspace = self._load()
                call.tools = self._tools(call.workspace)
                reply = _answer(call, name, arguments)
        except Exception as error:
            reply = _failure(call, error)
        if (name in _ACTIONS and reply.is_error) or (name in _READS and call.entry.control):
            self._in_vain[name] = (call.entry.called_at, arguments)
        else:
            self._in_vain.pop(name, None)
        return _logged(call, reply)

    def _load(self) -> Workspace:
        return Workspace.load(self._workspace.home)

    def _tools(self, workspace: Workspace) -> dict[str, Tool]:
        profile, tools = workspace.settings.assistant, _READS | _ACTIONS
        if "authorisation" in self.controls:
            tools = {name: tools[name] for name in (*profile.reads, *profile.actions)}
        return tools | _CONDUCT if tools.keys() & _ACTIONS else tools

    def _entry(self, name: str, arguments: Mapping[str, Any]) -> Entry:
        tool, sent = without_secrets(self._workspace, [name, arguments])
        asked, now = shortened(json.dumps(sent, ensure_ascii=False), _LONGEST_LOGGED), clock.now()
        return Entry(
            uuid4().hex,
            None,
            now.date(),
            now,
            self._session,
            shortened(tool, 64),
            asked,
            "answered",
        )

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


def _answer(call: Call, name: str, arguments: Mapping[str, Any]) -> ToolResult:
    if name in _ACTIONS:
        return acting.act(call, call.plan(name, arguments))
    called, asked = call.parsed(name, arguments)
    if name in _CONDUCT:
        return ToolResult(called.function(call, asked))
    with call.scope() as scope:
        return ToolResult(called.function(scope, asked))


def _failure(call: Call, error: Exception) -> ToolResult:
    if isinstance(error, RefusalError):
        call.note(decision="refused", control=error.control, detail=error.why)
        body, instead = {"status": "refused", "control": error.control}, error.instead
    else:
        call.note(decision="error", detail=call.cause(error))
        is_busy = isinstance(error, LockedError)
        body = {"status": "busy" if is_busy else "error"}
        instead = "Call again later." if is_busy else "Mend the call, or tell the person."
    return ToolResult({**body, "why": call.entry.detail, "instead": instead}, is_error=True)


def _logged(call: Call, reply: ToolResult) -> ToolResult:
    body, detail = without_secrets(call.workspace, [reply.body, call.entry.detail])
    call.note(detail=detail and shortened(detail, _LONGEST_LOGGED))
    shown = presented(body, marked="confidentiality" in call.controls)
    try:
        log(call.workspace.data_dir, call.entry)
    except OSError as error:
        shown["warning"] = f"This call is missing from the audit log: {error.strerror}."
    return replace(reply, body=shown)
