"""One day's evaluations by a model, sent directly or in batches."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from uuid import uuid4

from meigara import clock
from meigara.evaluation import evaluations, timing
from meigara.evaluation.backends import Backend, BatchBackend
from meigara.evaluation.costs import ledger, spending_copy
from meigara.evaluation.costs.ledger import Call
from meigara.evaluation.dossier import Dossier
from meigara.evaluation.messages import Reply, Setback, UnavailableError
from meigara.evaluation.reader.stored import reading_of
from meigara.evaluation.requests import batches, batching, limits
from meigara.evaluation.requests.batches import Batch
from meigara.evaluation.requests.dispatch import Dispatcher
from meigara.evaluation.roles import tasks
from meigara.evaluation.roles.review import Review
from meigara.evaluation.roles.role_set import RoleSet
from meigara.evaluation.verdicts import Provenance, Verdicts
from meigara.rotation import selections
from meigara.settings.evaluator import EvaluatorSettings
from meigara.storage.access import MarketContext

_SENT_UNDER = {"mode", "researcher", "scorer", "extractor", "analyst", "reader", "prices"}
_BACKEND_CHANGED = Setback("batch_lost", "The batch brought no valid reply for it.")


def role_set_for(
    context: MarketContext,
    day: date,
    settings: EvaluatorSettings | None = None,
    *,
    is_first_pass: bool = False,
) -> RoleSet:
    """The roles for a day. One far behind the clock gets no search, which would find its future.

    A first pass has none either, and so no research for an extractor to work from.
    """
    settings = limits.with_room(context.store, settings or context.settings.evaluator)
    behind = timing.days_behind(context.market.calendar, day, clock.now())
    role_set = RoleSet.load(
        context.workspace.home,
        settings,
        context.market,
        context.settings.report.language,
        may_search=behind <= settings.search.max_days_behind and not is_first_pass,
    )
    return replace(role_set, extractor=None) if is_first_pass else role_set


def refuse_if_too_old(context: MarketContext, day: date, *, is_first_pass: bool = False) -> None:
    """Raise if a review of the day would expire before it is known."""
    calendar = context.market.calendar
    expires_on = calendar.shift(day, context.settings.rotation.expires_after_days)
    if timing.known_from(calendar, day, clock.now()) >= expires_on:
        anyway = "" if is_first_pass else f", or buy them anyway with `--date {day} --force`"
        raise UnavailableError(
            "too_old",
            f"A review of {day} would have expired on {expires_on}, so none is bought. Load newer "
            f"prices and check the clock{anyway}.",
        )


def account_for(context: MarketContext, day: date, *, is_first_pass: bool) -> ledger.Account:
    """The account that a day's night, or its first pass, spends from."""
    named = ledger.first_pass_account if is_first_pass else ledger.night_account
    return named(context.market.id, day, context.settings.evaluator.budget)


class ModelNight:
    """Takes stocks of one day's selection to a stored evaluation, a failure or an open batch."""

    def __init__(
        self,
        context: MarketContext,
        day: date,
        backend: Backend,
        max_usd: float | None = None,
        advance: Callable[[int], None] = lambda _: None,
        *,
        is_first_pass: bool = False,
    ) -> None:
        self._context, self._day, self._backend, self._advance = context, day, backend, advance
        self._store, self._settings = context.store, context.settings.evaluator
        self._verdicts = Verdicts(context, "model", day, is_first_pass)
        self._is_first_pass = is_first_pass
        account = account_for(context, day, is_first_pass=is_first_pass)
        if max_usd is not None:
            ceiling = ledger.balance(context.store, account).spent + max_usd
            account = replace(account, cap_usd=min(account.cap_usd, ceiling))
        self._account = account
        self._dispatcher = Dispatcher(
            context.workspace, context.store, backend, account, self._keep, self._keep_relations
        )

    def evaluate(self, dossiers: Sequence[Dossier], role_set: RoleSet, *, batched: bool) -> None:
        """Review stocks in order, going on from any replies that an earlier run paid for."""
        waiting = deque(self._resumed(dossiers, role_set, reads=True))
        if not (batched and isinstance(self._backend, BatchBackend)):
            self._dispatcher.run(waiting)
            return
        deadline = clock.now() + timedelta(minutes=self._settings.batch.wait_minutes)
        # Those that did not fit beside a batch's reservations may fit once it has settled.
        while True:
            self._await_batches(self._backend, deadline)
            if not (held := self._dispatcher.run(waiting, batched=True)):
                return
            self._submit(self._backend, held)

    def send_off(self, dossiers: Sequence[Dossier], role_set: RoleSet) -> None:
        """Review stocks in order or, where there are batches, send one and do not wait for it."""
        if not isinstance(self._backend, BatchBackend):
            return self.evaluate(dossiers, role_set, batched=False)
        waiting = deque(self._resumed(dossiers, role_set, reads=True))
        held = self._dispatcher.run(waiting, batched=True)
        self._submit(self._backend, held)
        for review in waiting:
            self._dispatcher.leave_out(review)

    @property
    def stop(self) -> Setback | None:
        """What keeps any more stocks from being begun, if anything does."""
        return self._dispatcher.stop

    def collect(self, batch: Batch, replies: Mapping[str, Reply]) -> None:
        """Store an ended batch's replies. Retries and extraction then go directly.

        Once the user has turned to another backend, nothing more is bought from this one.
        """
        if self._settings.backend != self._backend.name:
            self._dispatcher.stop = _BACKEND_CHANGED
        then = batch.roles | {"backend": self._backend.name}
        sent_under = EvaluatorSettings.model_validate(self._settings.model_dump() | then)
        role_set = role_set_for(
            self._context, self._day, sent_under, is_first_pass=self._is_first_pass
        )
        unfinished = self._chosen("submitted") | self._chosen("evaluated")
        dossiers = [dossier for dossier in batch.dossiers if dossier.code in unfinished]
        reviews = {
            review.dossier.code: review for review in self._resumed(dossiers, role_set, reads=False)
        }
        for call in batches.unanswered(self._store, batch):
            reply = replies.get(batch.name_of(call)) or Reply(None, batching.NO_RESULT)
            self._dispatcher.receive(reviews[call.code], call, reply, batched=True)
        # Extractions cost little, so a retry that does not fit must not hold them up.
        self._dispatcher.run(deque(sorted(reviews.values(), key=lambda each: not each.is_decided)))
        batches.close(self._store, batch)

    def _chosen(self, status: selections.Status) -> set[str]:
        chosen = selections.of_day(
            self._store, self._context.market.id, "model", self._day, with_first_pass=True
        )
        return set(chosen.filter(status=status)["code"])

    def _resumed(
        self, dossiers: Sequence[Dossier], role_set: RoleSet, *, reads: bool
    ) -> list[Review]:
        """A batch's dossiers hold the notes that they were sent with, so it `reads` no more."""
        reviews = [
            Review(
                each, role_set, filings=reading_of(self._context, each, role_set) if reads else None
            )
            for each in dossiers
        ]
        evaluated = self._chosen("evaluated")
        for review in reviews:
            review.resume(ledger.reusable_replies(self._store, self._account, review.dossier.code))
            if review.dossier.code in evaluated:
                review.end_scoring()
            elif review.is_decided:
                self._dispatcher.decide(review)
        return reviews

    def _submit(self, backend: BatchBackend, held: Sequence[Review]) -> None:
        """Reserve and record a batch in one commit, and only then send it."""
        with self._store.database.transaction():
            calls = self._reserve(held)
            if not calls:
                return
            roles = self._settings.model_dump(include=_SENT_UNDER)
            dossiers = [review.dossier for review in calls]
            batch = Batch(
                uuid4().hex,
                self._context.market.id,
                self._day,
                clock.now(),
                roles,
                dossiers,
                is_first_pass=self._is_first_pass,
            )
            batches.add(self._store, batch, calls.values())
            for dossier in dossiers:
                self._verdicts.settle(dossier.code, "submitted")
        spending_copy.add(self._store, calls.values())
        outcome = backend.submit(
            {batch.name_of(call): review.scoring.request() for review, call in calls.items()}
        )
        if isinstance(outcome, str):
            batches.confirm(self._store, batch, outcome)
        elif outcome.usage and outcome.fault and outcome.fault.kind != "server_error":
            # Surely refused. After any other fault the service may have it, and it is looked for.
            if self._is_first_pass:
                # Going directly would double the price that was shown.
                self._dispatcher.stop = Setback("stopped", outcome.fault.message)
            self.collect(batch, batching.all_alike(self._store, batch, outcome))

    def _reserve(self, held: Sequence[Review]) -> dict[Review, Call]:
        calls = {}
        for review in held:
            if call := self._dispatcher.reserve(review, review.scoring.request(), batched=True):
                calls[review] = call
            else:
                self._dispatcher.leave_out(review)
        return calls

    def _await_batches(self, backend: BatchBackend, deadline: datetime) -> None:
        for batch in batches.still_out(self._store, self._context.market.id):
            if batch.date != self._day or batch.is_first_pass:
                continue
            while (replies := batching.replies_to(self._store, backend, batch)) is None:
                if (left := (deadline - clock.now()).total_seconds()) <= 0:
                    break
                clock.sleep(min(self._settings.batch.poll_seconds, left))
                self._advance(0)
            else:
                self.collect(batch, replies)

    def _keep(self, review: Review) -> None:
        dossier, answer, setback = review.dossier, review.scoring.answer, review.scoring.setback
        if answer:
            origin = answer.origin
            provenance = Provenance(
                backend=self._backend.name,
                model=origin.model,
                prompt_version=origin.prompt_version,
                retries=review.scoring.retries,
                given=tasks.package(dossier)
                | {
                    "outside_data": tasks.notes(review.web),
                    "filings": tasks.filing_notes(dossier),
                },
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
            place = (self._context.market.id, self._day, review.dossier.code)
            evaluations.add_extraction(self._store, *place, review.extraction)
