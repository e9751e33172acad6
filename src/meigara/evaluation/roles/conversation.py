"""One role's attempts at one task: what to send next, given the replies so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from meigara.evaluation.messages import (
    OUTAGES,
    Blocks,
    Fault,
    Origin,
    Remark,
    Reply,
    Request,
    Role,
    Setback,
)
from meigara.evaluation.roles import tasks
from meigara.evaluation.roles.forms import InvalidReplyError
from meigara.settings.evaluator import EvaluatorSettings

T = TypeVar("T")
# Reads a reply's text, given all replies so far. It raises InvalidReplyError for a bad one.
Judge = Callable[[str, Sequence[Reply]], T]

_MOST_PAUSES = 3
_LONGEST_WAIT_SECONDS = 120
_ENDLESS = "The search went on too long."
_CUT_OFF = "The reply was cut off at max_tokens."
_CONTEXT_FULL = "The prompt and the reply do not fit the model's context."


@dataclass(frozen=True)
class Answer(Generic[T]):
    """A valid reply, as read and as written."""

    result: T
    text: str
    origin: Origin


class Conversation(Generic[T]):
    """It does no I/O, so stored replies bring a new one to where an interrupted one stood."""

    def __init__(
        self,
        role: Role,
        code: str,
        task: str,
        judge: Judge[T],
        settings: EvaluatorSettings,
        searches: int = 0,
    ) -> None:
        self.role, self._code = role, code
        self.is_open = True
        self.answer: Answer[T] | None = None
        self.setback: Setback | None = None
        self.wait_seconds = 0.0
        self.replies: list[Reply] = []
        self._task, self._judge, self._settings, self._searches = task, judge, settings, searches
        self._paused: tuple[Blocks, ...] = ()
        self._refused: tuple[str, str] | None = None
        self._has_findings = False
        self.refusals = self._outages = 0

    @property
    def retries(self) -> int:
        """How many answers came after the first."""
        return max(0, sum(reply.stop_reason != "pause_turn" for reply in self.replies) - 1)

    def request(self) -> Request:
        """The next request. Once a search has brought findings, a retry does not search again."""
        task = self._task
        if self._refused:
            hits = (hit for reply in self.replies for hit in reply.hits or ())
            task = tasks.correction(task, *self._refused, hits)
        if self._has_findings or not self._searches:
            return Request(self.role, task, code=self._code)
        # A paused turn is taken up with its tool unchanged, whatever it has used of the allowance.
        return Request(self.role, task, self._searches, self._paused, self._code)

    def take(self, origin: Origin, reply: Reply) -> Remark:
        """Move on by one reply."""
        self.wait_seconds = 0
        if reply.fault:
            return self._take_fault(reply.fault)
        self.replies.append(reply)
        if reply.stop_reason == "pause_turn":
            return self._take_pause(reply)
        self._paused = ()
        if reply.stop_reason != "end_turn":
            return self._take_unfinished(reply)
        try:
            result = self._judge(reply.text, self.replies)
        except InvalidReplyError as error:
            return self._refuse(reply, error.status, str(error))
        self.answer, self.is_open = Answer(result, reply.text, origin), False
        return Remark("ok")

    def close(self, setback: Setback) -> None:
        """Send no more."""
        self.is_open, self.setback = False, setback

    def _refuse(self, reply: Reply, status: str, problem: str) -> Remark:
        self.refusals += 1
        if status != "max_tokens" or self._searches:
            self._refused = (reply.text, problem)
        has_searched = any(each.hits is None or each.hits for each in self.replies)
        self._has_findings |= has_searched and bool(reply.text)
        if self.refusals > self._settings.retries:
            self.close(Setback("invalid", problem))
        return Remark(status, problem)

    def _take_unfinished(self, reply: Reply) -> Remark:
        if reply.stop_reason == "refusal":
            why = f" (category: {reply.refusal_category:.40})" if reply.refusal_category else ""
            return self._give_up("refusal", f"The model declined to answer{why}.")
        if reply.stop_reason == "model_context_window_exceeded":
            return self._give_up("too_long", _CONTEXT_FULL)
        if reply.stop_reason != "max_tokens":
            problem = f"The reply ended early ({reply.stop_reason:.40})."
            return self._refuse(reply, "invalid", problem)
        # Thinking uses the limit up too, and asking for a shorter answer does not shorten that.
        own = self.role.settings
        self.role = replace(self.role, settings=own.with_room_for(own.max_tokens))
        if self.role.settings == own:
            self.close(Setback("invalid", _CUT_OFF))
        return self._refuse(reply, "max_tokens", _CUT_OFF)

    def _give_up(self, cause: str, message: str) -> Remark:
        """End on a reply that the same request would only be billed for again."""
        self.refusals += 1
        self.close(Setback(cause, message))
        return Remark(cause, message)

    def _take_pause(self, reply: Reply) -> Remark:
        if len(self._paused) < _MOST_PAUSES:
            self._paused += (reply.paused,)
            return Remark("paused")
        # Starting again would pay for every search again.
        self.close(Setback("invalid", _ENDLESS))
        return Remark("invalid", _ENDLESS)

    def _take_fault(self, fault: Fault) -> Remark:
        if fault.kind not in OUTAGES:
            self.close(Setback(fault.kind, fault.message))
        elif self._outages >= self._settings.outage_retries:
            self.close(Setback("outage", fault.message))
        else:
            backoff = self._settings.retry_wait_seconds * 2**self._outages
            asked = backoff if fault.retry_after_seconds is None else fault.retry_after_seconds
            self.wait_seconds = min(asked, _LONGEST_WAIT_SECONDS)
            self._outages += 1
        return Remark(fault.kind, fault.message)
