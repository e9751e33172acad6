"""`first-pass`: its price, and the rounds that carry it out.

1. Find the day: the latest completed one or, before any night, the one that the first would run.
2. Take the workspace's lock, and store the replies of the batches that have ended.
3. Find who still waits, and evaluate the next few or send them off in a batch.
4. Free the lock, so that a night that has come due goes first. Then begin again from 1.
5. With nothing more to send, wait for a batch to end, without the lock.

All that a round needs is read from the store, so a pass that was killed goes on when run again, and
a night in between does no harm.
"""

import math
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import date, timedelta

import polars as pl

from meigara import clock
from meigara.errors import DataError
from meigara.evaluation import backends, estimates, timing
from meigara.evaluation.backends import Backend, BatchBackend
from meigara.evaluation.costs import accounts, ledger
from meigara.evaluation.first_pass import rounds
from meigara.evaluation.first_pass.limit import Limit
from meigara.evaluation.first_pass.page import Outcome, Quote
from meigara.evaluation.first_pass.waiting import Waiting, waiting_on
from meigara.evaluation.messages import Setback
from meigara.evaluation.requests import batches
from meigara.evaluation.requests.batches import Batch
from meigara.market.history import MarketHistory
from meigara.night import planning
from meigara.night.night import open_in_turn
from meigara.progress import progress
from meigara.screening.checks.data_check import DataFaults
from meigara.screening.checks.reading import sound_history
from meigara.screening.run_settings import is_by_older_method
from meigara.screening.staging import score
from meigara.screening.steps import compute_features, load_market
from meigara.screening.tables import QUANT_SCORES
from meigara.settings.markets import MarketId
from meigara.storage import runs
from meigara.storage.access import MarketContext, reading
from meigara.storage.backups import backup
from meigara.workspace import Workspace

# Stocks in a round, for each request that may be under way at once. A night waits for one round.
_DIRECT_TURNS, _BATCH_TURNS = 4, 10
# Long enough for a process that waits for the lock to take it.
_SECONDS_BETWEEN_ROUNDS = 0.2
_MOST_PRICED = 200


@dataclass
class FirstPass:
    """One market's pass: `quote` it, then `run` it."""

    workspace: Workspace
    market: MarketId
    _day: date = date.min
    _history: MarketHistory = field(init=False)
    _unstored_scores: pl.DataFrame | None = None

    def quote(self) -> Quote:
        """Who waits, and their likely cost, from an even sample of them. It only reads."""
        with reading(self.workspace) as store:
            context = MarketContext(self.workspace, store, self.workspace.market(self.market))
            waiting, day = self.waiting(context), self._day
            if context.track == "rules" or not waiting.codes:
                return Quote(self.market, day, waiting, context.track == "rules")
            sample = waiting.codes[:: math.ceil(len(waiting.codes) / _MOST_PRICED)]
            cost = estimates.estimate(
                context, day, self._history, sample, is_day_asked=False, is_first_pass=True
            )
        return Quote(
            self.market,
            day,
            waiting,
            is_free=False,
            likely_usd=cost.likely_usd * len(waiting.codes) / len(sample),
            is_batched=cost.batched,
            days_behind=timing.days_behind(context.market.calendar, day, clock.now()),
            obstacle=cost.obstacle,
            reserved_each_usd=cost.greatest_usd / len(sample),
        )

    def run(self, limit: Limit) -> Outcome:
        """Evaluate until nobody waits, a limit is met, or no batch has ended for `wait_minutes`."""
        settings = self.workspace.settings.evaluator
        with ExitStack() as stack:
            if settings.track == "rules":
                context = self.locked(stack)
                before = self.waiting(context)
                rounds.by_rules(context, self._day, self._history, before.codes)
                return self._outcome(context, before, 0, None)
            backend = stack.enter_context(
                closing(backends.connect(self.workspace, settings.backend))
            )
            with ExitStack() as turn:
                context = self.locked(turn)
                accounts.put_right(context)
                before, last_call = self.waiting(context), ledger.last_call(context.store)
            paid = _PaidRounds(self, backend, limit)
            with progress(
                f"First pass of {self.market}", len(before.codes) + before.out
            ) as advance:
                paid.run(before, advance)
            context = self.locked(stack)
            spent = ledger.spent_on_first_passes(context.store, {self.market: last_call})
            return self._outcome(context, before, spent, paid.stop or paid.shortfall)

    def locked(self, stack: ExitStack) -> MarketContext:
        """The market under the workspace's lock, until `stack` ends."""
        store = open_in_turn(stack, self.workspace, f"first-pass --market {self.market}")
        return MarketContext(self.workspace, store, self.workspace.market(self.market))

    def waiting(self, context: MarketContext) -> Waiting:
        """Who waits as of the latest day.

        A day that no night has scored, or only one of an earlier version, is scored in memory.
        """
        completed = runs.latest_completed(context.store, self.market)
        day = completed or planning.plan(context, None, force=False).day
        if day != self._day:
            self._day, self._unstored_scores = day, None
            self._history = sound_history(context.as_of(day), day)
        if not completed or is_by_older_method(context.store, self.market, day):
            if self._unstored_scores is None:
                self._unstored_scores = _scored(context, day)
            context.store.daily.stage(QUANT_SCORES, self.market, [day], self._unstored_scores)
        return waiting_on(context, day, self._history)

    @property
    def basis(self) -> tuple[date, MarketHistory]:
        """The day that `waiting` last found, and the market as of it."""
        return self._day, self._history

    def _outcome(
        self, context: MarketContext, before: Waiting, spent: float, stop: Setback | None
    ) -> Outcome:
        after = self.waiting(context)
        evaluated = max(0, after.current - before.current)
        backup.back_up(self.workspace, context.store, only_if_missing=not evaluated)
        return Outcome(
            self.market, self._day, evaluated, spent, after, stop if after.codes else None
        )


@dataclass
class _PaidRounds:
    """The rounds of one call. It asks a stock once, so that no failure is paid for twice."""

    first_pass: FirstPass
    backend: Backend
    limit: Limit
    stop: Setback | None = None
    shortfall: Setback | None = None
    _asked: set[str] = field(default_factory=set)

    def run(self, before: Waiting, advance: Callable[[int], None]) -> None:
        settings = self.first_pass.workspace.settings.evaluator.batch
        patience, done = timedelta(minutes=settings.wait_minutes), before.current
        deadline = clock.now() + patience
        while True:
            with ExitStack() as stack:
                context = self.first_pass.locked(stack)
                has_collected = self._collect(context)
                waiting = self.first_pass.waiting(context)
                has_sent, out = self._send(context, waiting), self._out(context)
            advance(waiting.current - done)
            done = waiting.current
            if has_sent or has_collected:
                deadline = clock.now() + patience
            if has_sent:
                clock.sleep(_SECONDS_BETWEEN_ROUNDS)
                continue
            while out and clock.now() < deadline:
                clock.sleep(min(settings.poll_seconds, (deadline - clock.now()).total_seconds()))
                advance(0)
                if self._may_have_ended(out):
                    break
            else:
                if out:
                    self.shortfall = None  # it was their reservations that left no room
                return

    def _collect(self, context: MarketContext) -> bool:
        """Whether any batch had ended."""
        out = self._out(context)
        for batch in out:
            assert isinstance(self.backend, BatchBackend)
            stop = rounds.collect(context, self.backend, batch, self.limit.left(context.store))
            self.stop = self.stop or stop
        return len(self._out(context)) < len(out)

    def _send(self, context: MarketContext, waiting: Waiting) -> bool:
        """Whether any stock was evaluated, failed or sent off."""
        turns = _BATCH_TURNS if isinstance(self.backend, BatchBackend) else _DIRECT_TURNS
        codes = [code for code in waiting.codes if code not in self._asked]
        codes = codes[: turns * context.settings.evaluator.concurrency]
        if self.stop or not codes:
            return False
        unfit, self.stop = rounds.by_model(
            context, *self.first_pass.basis, codes, self.backend, self.limit.left(context.store)
        )
        self._asked.update(code for code in codes if code not in unfit)
        self.shortfall = next((Setback(cause, "") for cause in unfit.values()), None)
        # Once the limit is near, what fits next is what a batch gives back of its reservation.
        return len(unfit) < len(codes) and not (unfit and self._out(context))

    def _out(self, context: MarketContext) -> list[Batch]:
        if not isinstance(self.backend, BatchBackend):
            return []
        return [x for x in batches.still_out(context.store, context.market.id) if x.is_first_pass]

    def _may_have_ended(self, out: list[Batch]) -> bool:
        """One whose id was lost can be looked for only under the lock."""
        backend = self.backend
        assert isinstance(backend, BatchBackend)
        return any(not batch.id or backend.collect(batch.id) is not None for batch in out)


def _scored(context: MarketContext, day: date) -> pl.DataFrame:
    data = load_market(context, [day])
    if fault := DataFaults.of(data, [day]).coverage[0].fault(context.market):
        raise DataError(fault)
    score(context, compute_features(context, data, [day]), [day])
    return context.store.daily.read(QUANT_SCORES, context.market.id, day)
