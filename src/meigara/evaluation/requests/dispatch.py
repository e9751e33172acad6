"""Driving reviews through a backend, within the caps.

Worker threads only send. The calling thread reserves each request before it goes, and stores each
reply in one transaction with whatever follows from it.
"""

import logging
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from meigara import clock
from meigara.evaluation.backends import Backend
from meigara.evaluation.costs import ledger, pricing, spending_copy
from meigara.evaluation.costs.ledger import Account, Call
from meigara.evaluation.messages import FATAL, Reply, Request, Setback
from meigara.evaluation.requests import stopping
from meigara.evaluation.roles.conversation import Conversation
from meigara.evaluation.roles.review import Review
from meigara.storage.store import Store
from meigara.workspace import Workspace

_log = logging.getLogger(__name__)


@dataclass
class Dispatcher:
    """One account's requests, and the stop rule over them.

    `on_decided` is called when a review's scoring ends, well or badly, and `on_extracted` when its
    relations are known. Both run inside the transaction that stores the reply.
    """

    workspace: Workspace
    store: Store
    backend: Backend
    account: Account
    on_decided: Callable[[Review], None]
    on_extracted: Callable[[Review], None] = lambda _: None
    stop: Setback | None = None
    _failures_in_a_row: int = 0
    _has_warmed_up: bool = False
    _under_way: list[Review] = field(default_factory=list)
    _in_flight: dict[Future[Reply], tuple[Review, Call]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._largest_result = ledger.largest_search_result(self.store, self.backend.name)
        self._geo_factor = ledger.geo_factor(self.store, self.backend.name)

    def run(self, waiting: deque[Review], *, batched: bool = False) -> list[Review]:
        """Take reviews from `waiting` to their end.

        With `batched`, stop each before its first scoring request and return those. Reviews that
        may fit once that batch has settled then stay in `waiting`.
        """
        held: list[Review] = []
        with ThreadPoolExecutor(self.workspace.settings.evaluator.concurrency) as pool:
            has_work = True
            # It comes round again only if a signal's own handler lets the program go on.
            while has_work:
                with stopping.postponed(self._say_stopping) as signals:
                    try:
                        while has_work and not signals:
                            has_work = self._step(pool, waiting, held, batched=batched)
                    finally:
                        # Whatever ended the loop, what is in flight is being paid for.
                        while self._in_flight:
                            self._await_a_reply()
        while waiting and (self.stop or not held):
            self.leave_out(waiting.popleft())
        return held

    def reserve(self, review: Review, request: Request, *, batched: bool = False) -> Call | None:
        """Give a request its row in the ledger, unless it does not fit or could only fail."""
        if self.stop and self.stop.cause in FATAL:
            return None
        usd = self._greatest(review, [request], batched=batched)
        market, code, origin = review.dossier.market, review.dossier.code, request.role.origin
        return ledger.reserve(
            self.store, self.account, market, code, self.backend.name, origin, usd
        )

    def receive(self, review: Review, call: Call, reply: Reply, *, batched: bool = False) -> None:
        """Store a reply, its cost and its consequences, all or none."""
        reply = ledger.cleaned(reply, self.workspace.redact)
        cost, was_decided = call.reserved_usd, review.is_decided
        if reply.usage:
            tariff = review.role_set.tariff
            cost = tariff.cost(call.origin.model, reply.usage, batched=batched)
        if reply.fault and reply.fault.kind in FATAL:
            self.stop = Setback(reply.fault.kind, reply.fault.message)
        with self.store.database.transaction():
            ledger.settle(self.store, call, reply, review.take(call.origin, reply), cost)
            if review.is_decided and not was_decided:
                self.decide(review)
            elif review.extraction:
                self.on_extracted(review)
        # Failing this, the copy keeps the reservation until the next run. No reply may be lost.
        with suppress(OSError):
            spending_copy.add(self.store, [call])
        if reply.usage and reply.usage.inference_geo:
            self._geo_factor = pricing.geo_factor(reply.usage.inference_geo)
        if reply.usage and reply.usage.searches:
            self._largest_result = ledger.largest_search_result(self.store, self.backend.name)

    def leave_out(self, review: Review) -> None:
        """End a review because the night has stopped or, failing that, for want of budget."""
        was_decided = review.is_decided
        review.halt(self.stop or self._shortfall())
        if not was_decided:
            self.decide(review)

    def decide(self, review: Review) -> None:
        """Pass on a scoring that has ended, and count it for the stop rule."""
        with self.store.database.transaction():
            self.on_decided(review)
            if review.extraction:
                self.on_extracted(review)
        setback = review.scoring.setback
        if review.scoring.answer:
            self._failures_in_a_row = 0
        elif setback and setback.is_failure:
            self._failures_in_a_row += 1
            limit = self.workspace.settings.evaluator.stop_after_failures
            if self._failures_in_a_row >= limit and not self.stop:
                message = f"{limit} stocks in a row failed. The last: {setback.message}"
                self.stop = Setback("stopped", message)

    def _step(
        self, pool: ThreadPoolExecutor, waiting: deque[Review], held: list[Review], *, batched: bool
    ) -> bool:
        """Begin and send what can be, and take one reply. False when there is nothing to do."""
        while waiting and self._may_begin(waiting[0], held, batched=batched):
            self._under_way.append(waiting.popleft())
        if not self._under_way:
            return False
        blocked = []
        for review in self._idle():
            if not review.conversation:
                self._under_way.remove(review)
                self._has_warmed_up |= bool(review.scoring.answer)
            elif batched and _is_batchable(review):
                self._under_way.remove(review)
                held.append(review)
                self._has_warmed_up = True
            elif not self._send(pool, review, review.conversation):
                blocked.append(review)
        if not self._in_flight:
            for review in blocked:
                self.leave_out(review)
        elif not (waiting and self._may_begin(waiting[0], held, batched=batched)):
            self._await_a_reply()
        return True

    def _may_begin(self, review: Review, held: list[Review], *, batched: bool) -> bool:
        """A stock begins only if all those begun can still be scored, so no research is wasted."""
        width = self.workspace.settings.evaluator.concurrency if self._has_warmed_up else 1
        if self.stop or len(self._under_way) >= width:
            return False
        sent = [each for each, _ in self._in_flight.values()]
        needed = sum(
            self._greatest(each, each.requests_to_come()[each in sent :], batched=batched)
            for each in (review, *self._under_way, *held)
        )
        return needed <= ledger.balance(self.store, self.account).left

    def _greatest(self, review: Review, requests: Iterable[Request], *, batched: bool) -> float:
        role_set, factor = review.role_set, self.backend.reserve_factor * self._geo_factor
        return factor * sum(
            role_set.tariff.greatest(
                request,
                batched=batched and request.role is role_set.scorer,
                largest_result=self._largest_result,
            )
            for request in requests
        )

    def _idle(self) -> list[Review]:
        sent = [review for review, _ in self._in_flight.values()]
        return [review for review in self._under_way if review not in sent]

    def _send(
        self, pool: ThreadPoolExecutor, review: Review, conversation: Conversation[Any]
    ) -> bool:
        request = conversation.request()
        if call := self.reserve(review, request):
            spending_copy.add(self.store, [call])
            future = pool.submit(self._send_after, conversation.wait_seconds, request, call)
            self._in_flight[future] = (review, call)
        return call is not None

    def _send_after(self, seconds: float, request: Request, call: Call) -> Reply:
        clock.sleep(seconds)
        return self.backend.send(request, call.reserved_usd)

    def _await_a_reply(self) -> None:
        done = wait(self._in_flight, return_when=FIRST_COMPLETED).done
        for future in sorted(done, key=lambda each: self._in_flight[each][1].id):
            review, call = self._in_flight.pop(future)
            self.receive(review, call, future.result())

    def _say_stopping(self) -> None:
        _log.warning(
            "Stopping once the requests in flight (%d) are answered. They are paid for, and a "
            "kill or a second Ctrl-C would lose them.",
            len(self._in_flight),
        )

    def _shortfall(self) -> Setback:
        balance = ledger.balance(self.store, self.account)
        if balance.left_this_month < balance.cap - balance.spent:
            message = f"The month's cap of ${balance.monthly_cap:.2f} leaves no room for it."
            return Setback("monthly_budget", message)
        return Setback("budget", f"The cap of ${balance.cap:.2f} leaves no room for it.")


def _is_batchable(review: Review) -> bool:
    """Only a first scoring request waits for a batch. A corrective retry goes directly."""
    return not review.is_researching and review.scoring.is_open and not review.scoring.replies
