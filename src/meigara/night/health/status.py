"""How a workspace is doing, as typed values. Reading it writes nothing and takes no lock."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

import polars as pl

from meigara import clock
from meigara.evaluation import standing
from meigara.evaluation.costs import ledger
from meigara.night import wrong_clock
from meigara.night.schedule import processes
from meigara.night.schedule.timetable import Timetable
from meigara.notify import outbox
from meigara.notify.outbox import Notification
from meigara.rotation.tables import QUEUE
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.sources.market_data import has_prices
from meigara.storage import future_times, runs
from meigara.storage.access import MarketContext
from meigara.storage.backups import backup
from meigara.storage.backups.folder import completed_runs
from meigara.storage.runs import Run
from meigara.storage.store import Store
from meigara.workspace import Workspace

_RUNS_SHOWN = 5
_BACKLOG_COMPARED_DAYS = 20
_MESSAGES_REMEMBERED = timedelta(days=7)


@dataclass(frozen=True)
class Problem:
    """Something that wants the user's attention, and what to do about it. `kind` is stable."""

    kind: str
    message: str
    mend: str
    market: MarketId | None = None


@dataclass(frozen=True)
class Backlog:
    """Stocks that were overdue or never evaluated, and still were after the night of `day`.

    It `is_growing` once it exceeds that of about 20 trading days before by over a night's slots.
    """

    day: date
    waiting: int
    earlier_day: date | None
    waiting_then: int | None
    is_growing: bool


@dataclass(frozen=True)
class MarketStatus:
    """One market. `due_day` is the latest trading day whose scheduled time has passed."""

    market: MarketId
    last_runs: tuple[Run, ...]  # newest first
    latest_completed: date | None
    due_day: date
    next_run_at: datetime  # in the exchange's time zone
    newest_prices: date | None
    data_age_days: int | None  # trading days from `newest_prices` to `due_day`
    backlog: Backlog | None


@dataclass(frozen=True)
class Budget:
    """The calendar month's spending in US dollars, unsettled reservations included."""

    spent_usd: float
    cap_usd: float
    left_usd: float


@dataclass(frozen=True)
class LastBackup:
    """The newest archive that reads back whole. It `is_current` if no run completed since."""

    path: Path
    taken_at: datetime
    is_current: bool


@dataclass(frozen=True)
class Status:
    """A workspace. `unsent` is what is due, or was queued within a week and may not have come."""

    markets: tuple[MarketStatus, ...]
    is_serving: bool
    budget: Budget
    unsent: tuple[Notification, ...]
    last_backup: LastBackup | None
    problems: tuple[Problem, ...]


def read_status(workspace: Workspace, store: Store) -> Status:
    """The state of each market that has a source or prices, and of what they share."""
    desks = [
        MarketContext(workspace, store, market)
        for market in map(workspace.market, MARKET_IDS)
        if market.settings.source != "files" or has_prices(store, market.id)
    ]
    markets = tuple(map(_market_status, desks))
    budget, unsent = _budget(workspace, store), _unsent(store)
    last_backup = _last_backup(workspace, store)
    problems = [*_shared_problems(workspace, markets, budget, last_backup), *_undelivered(unsent)]
    problems += _clock_problems(desks)
    for context, market in zip(desks, markets, strict=True):
        problems += [*_run_problems(context, market), *_evaluation_problems(context, market)]
    is_serving = processes.served_api(workspace) is not None
    return Status(markets, is_serving, budget, unsent, last_backup, tuple(problems))


def _market_status(context: MarketContext) -> MarketStatus:
    market, calendar, now = context.market.id, context.market.calendar, clock.now()
    timetable = Timetable.of(context.workspace, market)
    due = timetable.latest_due(now)
    newest = context.as_of(calendar.latest_closed(now)).latest_priced_day()
    return MarketStatus(
        market=market,
        last_runs=tuple(reversed(runs.between(context.store, market)[-_RUNS_SHOWN:])),
        latest_completed=runs.latest_completed(context.store, market),
        due_day=due,
        next_run_at=timetable.next_run(now),
        newest_prices=newest,
        data_age_days=calendar.days_between(newest, due) if newest else None,
        backlog=_backlog(context),
    )


def _backlog(context: MarketContext) -> Backlog | None:
    daily, market = context.store.daily, context.market
    day = daily.latest_day(QUEUE, market.id, part=context.track)
    if day is None:
        return None
    compared = market.calendar.shift(day, -_BACKLOG_COMPARED_DAYS)
    earlier = daily.latest_day(QUEUE, market.id, compared, context.track)
    waiting, then = _waiting(context, day), _waiting(context, earlier) if earlier else None
    is_growing = then is not None and waiting - then > market.settings.slots.total
    return Backlog(day, waiting, earlier, then, is_growing)


def _waiting(context: MarketContext, day: date) -> int:
    store, market = context.store, context.market.id
    queue = store.daily.read(QUEUE, market, day, part=context.track).drop_nulls("place")
    in_line = queue.filter(pl.col("line").is_in(["overdue", "discovery"]))["code"]
    return len(set(in_line) - standing.evaluated_codes(store, market, context.track, day))


def _budget(workspace: Workspace, store: Store) -> Budget:
    any_night = ledger.night_account("", clock.now().date(), workspace.settings.evaluator.budget)
    balance = ledger.balance(store, any_night)
    return Budget(balance.spent_this_month, balance.monthly_cap, balance.left_this_month)


def _unsent(store: Store) -> tuple[Notification, ...]:
    since = clock.now() - _MESSAGES_REMEMBERED
    return tuple(m for m in outbox.undelivered(store) if m.is_due or m.queued_at >= since)


def _last_backup(workspace: Workspace, store: Store) -> LastBackup | None:
    archive = backup.last_good_backup(workspace, store)
    if archive is None:
        return None
    is_current = archive.manifest.completed_runs == completed_runs(store.database)
    return LastBackup(archive.path, archive.manifest.created_at, is_current)


def _shared_problems(
    workspace: Workspace,
    markets: tuple[MarketStatus, ...],
    budget: Budget,
    last_backup: LastBackup | None,
) -> Iterator[Problem]:
    if not markets:
        mend = "Run `meigara import`, or set markets.<market>.source and run `meigara sync`."
        yield Problem("no_data", "No market has prices or a source.", mend)
    evaluator = workspace.settings.evaluator
    if evaluator.track == "model" and budget.left_usd < evaluator.budget.daily_usd:
        message = f"${budget.left_usd:.2f} is left this month, under one night's cap."
        mend = "Raise evaluator.budget.monthly_usd, or let evaluations wait for next month."
        yield Problem("budget_low", message, mend)
    has_results = any(market.latest_completed for market in markets)
    if has_results and not (last_backup and last_backup.is_current):
        yield Problem("no_backup", "No good backup has the latest run.", "Run `meigara backup`.")


def _clock_problems(desks: list[MarketContext]) -> Iterator[Problem]:
    if desks and (behind := wrong_clock.behind(desks[0])):
        yield Problem("clock_behind", behind.message, "Set the clock.")
        return
    found = (future_times.latest(context.store, context.market, clock.now()) for context in desks)
    if furthest := max(filter(None, found), default=None):
        message = f"Stored times reach {furthest}, which is ahead of this machine's clock."
        mend = "Check the clock. If it is right, the next run or sync corrects them."
        yield Problem("future_times", message, mend)


def _undelivered(unsent: tuple[Notification, ...]) -> Iterator[Problem]:
    stuck = {m.target: m.cause for m in unsent if m.is_due and m.status == "failed"}
    for target, cause in stuck.items():
        mend = "Check its URL with `meigara doctor --send-test`. Each run tries again."
        yield Problem("unsent", f"Messages do not reach {target}: {cause}.", mend)


def _run_problems(context: MarketContext, status: MarketStatus) -> Iterator[Problem]:
    market, newest, done = status.market, status.newest_prices, status.latest_completed
    run_it = f"`meigara run --market {market}`"
    last = next((run for run in status.last_runs if run.status != "skipped"), None)
    if last and last.status == "failed":
        message = f"The run of {last.date} failed at `{last.step}`. {last.cause}"
        yield Problem("run_failed", message, f"Mend that, then run {run_it}.", market)
    elif last and last.status == "running":
        if not processes.is_being_written(context.workspace):
            mend = f"The next run completes it, as does {run_it} now."
            yield Problem("interrupted", f"The run of {last.date} was interrupted.", mend, market)
    elif newest and (done or date.min) < (ready := min(newest, status.due_day)):
        mend = f"Run {run_it}, and keep `meigara serve` or another scheduler running."
        yield Problem("not_run", f"{ready} has prices, but has not been run.", mend, market)
    if newest is None or status.data_age_days:
        message = f"The newest prices are of {newest}" if newest else "There are no prices"
        fetch = "import" if context.market.settings.source == "files" else "sync"
        mend = f"Load them with `meigara {fetch} --market {market}`."
        yield Problem("old_data", f"{message}, and {status.due_day} is due.", mend, market)


def _evaluation_problems(context: MarketContext, status: MarketStatus) -> Iterator[Problem]:
    market, backlog = status.market, status.backlog
    if backlog is None:
        return
    for note in runs.notes(context.store, market, backlog.day):
        if note.kind == "left_out":
            mend = "`meigara doctor` checks the key, and `meigara costs` shows the caps."
            yield Problem("left_out", note.message, mend, market)
    if backlog.is_growing:
        message = (
            f"The backlog grew from {backlog.waiting_then:,} stocks on {backlog.earlier_day} to "
            f"{backlog.waiting:,}."
        )
        mend = f"Raise markets.{market}.slots and the budget, or tighten markets.{market}.filters."
        yield Problem("backlog_growing", message, mend, market)
