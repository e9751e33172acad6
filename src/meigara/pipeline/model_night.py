"""One day's evaluations by a model, sent directly or in batches."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta

from meigara import clock
from meigara.evaluation import tasks, timing
from meigara.evaluation.backends import Backend, BatchBackend
from meigara.evaluation.dossier import Dossier
from meigara.evaluation.messages import FATAL, Fault, Reply, Request
from meigara.evaluation.review import Review
from meigara.evaluation.roles import Playbook
from meigara.pipeline.desk import Desk
from meigara.pipeline.dispatch import Dispatcher
from meigara.pipeline.verdicts import Provenance, Verdicts
from meigara.settings.evaluator import EvaluatorSettings
from meigara.storage import batches, evaluations, ledger, selections
from meigara.storage.batches import Batch
from meigara.storage.ledger import Call

_SENT_UNDER = {"mode", "researcher", "scorer", "extractor", "analyst", "prices"}
_UNCONFIRMED = Fault("batch_lost", "The service may have taken the batch, but gave no id for it.")
_NO_RESULT = Fault("batch_lost", "The service has no result for its request in the batch.")


def playbook_for(desk: Desk, day: date, settings: EvaluatorSettings | None = None) -> Playbook:
    """The roles for a run date. One far behind the clock gets no search: it would find the future."""
    settings = settings or desk.settings.evaluator
    behind = timing.days_behind(desk.market.calendar, day, clock.now())
    return Playbook.load(
        desk.workspace.home,
        settings,
        desk.market,
        desk.settings.report.language,
        may_search=behind <= settings.search.max_days_behind,
    )


class ModelNight:
    """Takes stocks of one day's selection to a stored evaluation, a failure or an open batch."""

    def __init__(
        self,
        desk: Desk,
        day: date,
        backend: Backend,
        max_usd: float | None = None,
        advance: Callable[[int], None] = lambda _: None,
    ) -> None:
        self._desk, self._day, self._backend, self._advance = desk, day, backend, advance
        self._store, self._settings = desk.store, desk.settings.evaluator
        self._verdicts = Verdicts(desk, "model", day)
        account = ledger.night_account(desk.market.id, day, self._settings.budget)
        if max_usd is not None:
            ceiling = ledger.balance(desk.store, account).spent + max_usd
            account = replace(account, cap_usd=min(account.cap_usd, ceiling))
        self._account = account
        self._dispatcher = Dispatcher(
            desk.workspace, desk.store, backend, account, self._keep, self._keep_relations
        )

    def evaluate(self, dossiers: Sequence[Dossier], playbook: Playbook, *, batched: bool) -> None:
        """Review stocks in order, going on from any replies that an earlier run paid for."""
        waiting = deque(self._resumed(dossiers, playbook))
        if not (batched and isinstance(self._backend, BatchBackend)):
            self._dispatcher.run(waiting)
            return
        deadline = clock.now() + timedelta(minutes=self._settings.batch.wait_minutes)
        while True:
            if held := self._dispatcher.run(waiting, batched=True):
                waiting.extendleft(reversed(self._submit(self._backend, held)))
            self._await_batches(self._backend, deadline)
            if not waiting:
                return

    def collect(self, batch: Batch, replies: Mapping[str, Reply]) -> None:
        """Store an ended batch's replies, and finish its reviews directly."""
        sent_under = EvaluatorSettings.model_validate(self._settings.model_dump() | batch.roles)
        playbook = playbook_for(self._desk, self._day, sent_under)
        chosen = selections.of_day(self._store, batch.market, "model", self._day)
        still_out = set(chosen.filter(status="submitted")["code"])
        dossiers = [dossier for dossier in batch.dossiers if dossier.code in still_out]
        reviews = {review.dossier.code: review for review in self._resumed(dossiers, playbook)}
        for call in batches.unanswered(self._store, batch):
            review = reviews.get(call.code)
            if review:
                reply = replies.get(_key(call)) or Reply(None, _NO_RESULT)
                self._dispatcher.receive(review, call, reply)
        self._dispatcher.run(deque(reviews.values()))
        batches.close(self._store, batch)

    def _resumed(self, dossiers: Sequence[Dossier], playbook: Playbook) -> list[Review]:
        reviews = [Review(dossier, playbook) for dossier in dossiers]
        for review in reviews:
            review.resume(ledger.reusable_replies(self._store, self._account, review.dossier.code))
            if review.is_decided:
                self._dispatcher.decide(review)
        return reviews

    def _submit(self, backend: BatchBackend, held: Sequence[Review]) -> list[Review]:
        """Send one batch. Returns the reviews to try again, if the service was out."""
        requests: dict[str, Request] = {}
        calls: dict[Review, Call] = {}
        stop = self._dispatcher.stop
        for review in held:
            request, is_stopped = review.scoring.request(), stop and stop.cause in FATAL
            if (
                call := None
                if is_stopped
                else self._dispatcher.reserve(review, request, batched=True)
            ):
                requests[_key(call)], calls[review] = request, call
            else:
                self._dispatcher.leave_out(review)
        if not calls:
            return []
        clock.sleep(max(review.scoring.wait_seconds for review in calls))
        outcome = backend.submit(requests)
        if isinstance(outcome, str):
            self._record(outcome, calls)
            return []
        # A batch that may exist is not sent a second time.
        reply = outcome if outcome.usage else replace(outcome, fault=_UNCONFIRMED)
        for review, call in calls.items():
            self._dispatcher.receive(review, call, reply)
        return [review for review in calls if not review.is_decided]

    def _record(self, batch_id: str, calls: Mapping[Review, Call]) -> None:
        roles = self._settings.model_dump(include=_SENT_UNDER)
        dossiers = [review.dossier for review in calls]
        batch = Batch(batch_id, self._desk.market.id, self._day, clock.now(), roles, dossiers)
        with self._store.database.transaction():
            batches.add(self._store, batch, calls.values())
            for dossier in dossiers:
                self._verdicts.settle(dossier.code, "submitted")

    def _await_batches(self, backend: BatchBackend, deadline: datetime) -> None:
        for batch in batches.still_out(self._store, self._desk.market.id):
            if batch.date != self._day:
                continue
            while (replies := backend.collect(batch.id)) is None and clock.now() < deadline:
                left = (deadline - clock.now()).total_seconds()
                clock.sleep(max(0, min(self._settings.batch.poll_seconds, left)))
                self._advance(0)
            if replies is not None:
                self.collect(batch, replies)

    def _keep(self, review: Review) -> None:
        dossier, answer, setback = review.dossier, review.scoring.answer, review.scoring.setback
        if answer:
            origin = answer.origin
            provenance = Provenance(
                backend=self._backend.name,
                model=origin.model,
                prompt_version=origin.prompt_version,
                retries=answer.retries,
                given=tasks.package(dossier) | {"outside_data": tasks.notes(review.reading)},
                reply=answer.text,
            )
            self._verdicts.keep(dossier, answer.result.assessment, provenance)
        elif setback:
            status: selections.Status = "failed" if setback.is_failure else "left_out"
            self._verdicts.settle(dossier.code, status, setback.cause, setback.message)
            has_notes = bool(review.research and review.research.answer)
            ledger.start_afresh(self._store, self._account, dossier.code, keep_research=has_notes)
        self._advance(1)

    def _keep_relations(self, review: Review) -> None:
        if review.extraction:
            place = (self._desk.market.id, self._day, review.dossier.code)
            evaluations.add_extraction(self._store, *place, review.extraction)


def _key(call: Call) -> str:
    return f"call-{call.id}"
