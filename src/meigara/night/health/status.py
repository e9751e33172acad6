"""How a workspace is doing, as typed values. Reading it writes nothing and takes no lock."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from pathlib import Path

import polars as pl

from meigara import clock
from meigara.evaluation.costs import ledger
from meigara.night import wrong_clock
from meigara.night.schedule import processes
from meigara.night.schedule.timetable import Timetable
from meigara.notify import outbox
from meigara.notify.outbox import Notification
from meigara.pages.queue import Coverage, coverage, still_waiting
from meigara.render.wording import ENGLISH, Wording
from meigara.rotation.tables import QUEUE
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.sources.market_data import has_prices
from meigara.storage import runs
from meigara.storage.access import MarketContext
from meigara.storage.backups import backup
from meigara.storage.backups.folder import completed_runs
from meigara.storage.runs import Note, Run
from meigara.storage.store import Store
from meigara.workspace import Workspace

_RUNS_SHOWN = 5
_BACKLOG_COMPARED_DAYS = 20
_MESSAGES_REMEMBERED = timedelta(days=7)


@dataclass(frozen=True)
class Problem:
    """Something that wants the user's attention. `kind` is stable, and names its words.

    `detail` is the stored error behind it, which is in English.
    """

    kind: str
    figures: Mapping[str, object] = field(default_factory=dict)
    market: MarketId | None = None
    detail: str | None = None

    @property
    def message(self) -> str:
        return ENGLISH.joined(self.worded(ENGLISH)[0], self.detail)

    @property
    def mend(self) -> str:
        return self.worded(ENGLISH)[1]

    def worded(self, words: Wording) -> tuple[str, str]:
        """What is wrong, and what to do about it."""
        figures = {"market": self.market, **self.figures}
        return words(f"problem.{self.kind}", **figures), words(f"mend.{self.kind}", **figures)


@dataclass(frozen=True)
class Backlog:
    """The stocks that still wait after the night of `day`, in all and by line.

    News comes in waves, so only those `due`, being overdue or never evaluated, show a trend. It
    `is_growing` once they exceed those of about 20 trading days before by over a night's slots.
    """

    day: date
    waiting: int
    lines: Mapping[str, int]
    due: int
    earlier_day: date | None
    due_then: int | None
    is_growing: bool
    coverage: Coverage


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
    contexts = _in_use(workspace, store)
    markets = tuple(map(_market_status, contexts))
    budget, unsent = _budget(workspace, store), _unsent(store)
    last_backup = _last_backup(workspace, store)
    problems = [*_shared_problems(workspace, markets, budget, last_backup), *_undelivered(unsent)]
    problems += _clock_problems(contexts)
    for context, market in zip(contexts, markets, strict=True):
        problems += [*_run_problems(context, market), *_evaluation_problems(context, market)]
    is_serving = processes.served_api(workspace) is not None
    return Status(markets, is_serving, budget, unsent, last_backup, tuple(problems))


def run_problems(workspace: Workspace, store: Store) -> list[Problem]:
    """Only the nights that failed or are missing, and old data. It is quicker to read."""
    contexts = _in_use(workspace, store)
    return [problem for each in contexts for problem in _run_problems(each, _timeliness(each))]


def _in_use(workspace: Workspace, store: Store) -> list[MarketContext]:
    return [
        MarketContext(workspace, store, market)
        for market in map(workspace.market, MARKET_IDS)
        if market.settings.source != "files" or has_prices(store, market.id)
    ]


def _market_status(context: MarketContext) -> MarketStatus:
    return replace(_timeliness(context), backlog=_backlog(context))


def _timeliness(context: MarketContext) -> MarketStatus:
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
        backlog=None,
    )


def _backlog(context: MarketContext) -> Backlog | None:
    """On the track of the latest completed day, as the stocks' own pages are."""
    store, market = context.store, context.market
    completed = [run for run in runs.between(store, market.id) if run.status == "completed"]
    track = completed[-1].track if completed else context.track
    day = store.daily.latest_day(QUEUE, market.id, part=track)
    if day is None:
        return None
    compared = market.calendar.shift(day, -_BACKLOG_COMPARED_DAYS)
    earlier = store.daily.latest_day(QUEUE, market.id, compared, track)
    queue = still_waiting(store, market.id, track, day).drop_nulls("place")
    due = _due(queue)
    then = _due(still_waiting(store, market.id, track, earlier)) if earlier else None
    is_growing = then is not None and due - then > market.settings.slots.total
    lines = dict(queue.select("line", "length").iter_rows())
    covered = coverage(store, market, track, day)
    return Backlog(day, queue["code"].n_unique(), lines, due, earlier, then, is_growing, covered)


def _due(queue: pl.DataFrame) -> int:
    in_line = pl.col("line").is_in(["overdue", "discovery"]) & pl.col("place").is_not_null()
    return queue.filter(in_line)["code"].n_unique()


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
        yield Problem("no_data")
    evaluator = workspace.settings.evaluator
    if evaluator.track == "model" and budget.left_usd < evaluator.budget.daily_usd:
        yield Problem("budget_low", {"left": budget.left_usd})
    has_results = any(market.latest_completed for market in markets)
    if has_results and not (last_backup and last_backup.is_current):
        yield Problem("no_backup")


def _clock_problems(contexts: list[MarketContext]) -> Iterator[Problem]:
    if contexts and (behind := wrong_clock.behind(contexts[0])):
        yield Problem("clock_behind", behind.figures)
        return
    found = map(wrong_clock.furthest_ahead, contexts)
    if furthest := max(filter(None, found), default=None):
        yield Problem("future_times", {"furthest": furthest})


def _undelivered(unsent: tuple[Notification, ...]) -> Iterator[Problem]:
    stuck = {m.target: m.cause for m in unsent if m.is_due and m.status == "failed"}
    for target, cause in stuck.items():
        yield Problem("unsent", {"target": target}, detail=f"The cause: {cause}.")


def _run_problems(context: MarketContext, status: MarketStatus) -> Iterator[Problem]:
    market, newest, done = status.market, status.newest_prices, status.latest_completed
    last = next((run for run in status.last_runs if run.status != "skipped"), None)
    if last and last.status == "failed":
        yield Problem("run_failed", {"day": last.date, "step": last.step}, market, last.cause)
    elif last and last.status == "running":
        if not processes.is_being_written(context.workspace):
            yield Problem("interrupted", {"day": last.date}, market)
    elif newest and (done or date.min) < (ready := min(newest, status.due_day)):
        yield Problem("not_run", {"day": ready}, market)
    yield from _failed_reruns(context)
    if newest is None or status.data_age_days:
        by_hand = context.market.settings.source == "files"
        fetch = f"import --market {market} FOLDER" if by_hand else f"sync --market {market}"
        yield Problem("old_data", {"newest": newest, "due": status.due_day, "fetch": fetch}, market)


def _failed_reruns(context: MarketContext) -> Iterator[Problem]:
    """A completed day stays completed, so the failure of a forced run is a note on it.

    It wants attention until that day is run again, or a later night is completed.
    """
    store, market = context.store, context.market.id
    latest = str(runs.latest_completed(store, market))
    for day, notes in runs.notes_by_day(store, market, runs.RERUN_FAILED).items():
        figures = notes[0].figures
        if figures["latest_completed"] == latest:
            yield Problem("rerun_failed", {"day": day, **figures}, market, figures["error"])


def _evaluation_problems(context: MarketContext, status: MarketStatus) -> Iterator[Problem]:
    market, backlog = status.market, status.backlog
    if backlog is None:
        return
    for note in runs.notes(context.store, market, backlog.day):
        if note.kind == "left_out":
            why = note.message.removeprefix(Note.of(note.kind, note.figures).message).strip()
            yield Problem("left_out", note.figures, market, why)
    if backlog.is_growing:
        figures = {"then": backlog.due_then, "day": backlog.earlier_day, "now": backlog.due}
        yield Problem("backlog_growing", figures, market)
