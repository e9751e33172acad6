"""The same nights over a past range, by rules or imported scores, so that there is a record."""

from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

import tomlkit

from meigara import private
from meigara.errors import InputError
from meigara.evaluation import standing
from meigara.evaluation.imported import rows as imported
from meigara.evaluation.own_rubric import load_rubric
from meigara.night import planning
from meigara.night.copying import copy_market_data
from meigara.night.night import run_span
from meigara.pages.morning.steps import write_report
from meigara.progress import progress
from meigara.settings import RUBRIC_FILE, SETTINGS_FILE, Settings, defaults
from meigara.settings.backup import BackupSettings
from meigara.settings.markets import MarketId
from meigara.storage import runs, summaries
from meigara.storage.access import MarketContext, reading, writing
from meigara.storage.backups import backup
from meigara.workspace import Workspace


@dataclass(frozen=True)
class ReplayResult:
    """The days that a replay completed, and those it passed over with the cause."""

    home: Path
    completed: list[date]
    unranked: dict[date, str] = field(default_factory=dict)


def replay(
    workspace: Workspace,
    market: MarketId,
    first: date,
    last: date,
    into: Path | None = None,
    *,
    by_imported: bool = False,
) -> ReplayResult:
    """Run every trading day from `first` to `last`, in the workspace or in a copy of its data.

    `by_imported` ranks by the imported evaluations, each from the day after its date, and makes
    none. An interrupted replay goes on after its last commit when asked for again.
    """
    load_rubric(workspace.home)
    days = trading_days(workspace, market, first, last)
    if by_imported:
        _require_imported(workspace, market)
    target = _on_rules(workspace, into)
    with ExitStack() as stack:
        store = stack.enter_context(writing(target, f"replay --market {market}"))
        context = MarketContext(target, store, target.market(market), by_imported)
        days = _days_to_do(context, days)
        if target.home != workspace.home:
            _furnish(context, workspace)
        if not days:
            return ReplayResult(target.home, [])
        advance = stack.enter_context(progress(f"Replaying {market}", len(days)))
        unranked = run_span(context, days, "replay", days[-1:], advance)
        completed = [day for day in days if day not in unranked]
        if completed and days[-1] in unranked:
            with store.database.transaction():
                write_report(context, completed[-1])
        store.files.compact()
        summaries.store_all(store.files, market)
        backup.back_up(target, store, only_if_missing=False)
        return ReplayResult(target.home, completed, unranked)


def trading_days(workspace: Workspace, market: MarketId, first: date, last: date) -> list[date]:
    """The trading days of a range that can be replayed."""
    planning.refuse_future(workspace, market, last)
    days = workspace.market(market).calendar.days(first, last)
    if not days:
        raise InputError(f"{market} has no trading day from {first} to {last}. Check the range.")
    with reading(workspace) as store:
        known = MarketContext(workspace, store, workspace.market(market)).as_of(date.max)
        oldest, newest = known.first_price_day(), known.latest_priced_day()
    if oldest is None or newest is None or newest < days[0] or oldest > days[-1]:
        raise InputError(
            f"{market} has no prices from {first} to {last}. Load them with `meigara import` or "
            "`meigara sync`, or choose another range."
        )
    return [day for day in days if oldest <= day <= newest]


def _require_imported(workspace: Workspace, market: MarketId) -> None:
    with reading(workspace) as store:
        if not imported.count(store, market):
            raise InputError(
                f"{market} has no imported evaluations. Load them with "
                f"`meigara import --market {market} evaluations.csv`."
            )


def _on_rules(workspace: Workspace, into: Path | None) -> Workspace:
    """The workspace to write to. No model is ever asked about a past that it may remember."""
    settings = workspace.settings
    changes: dict[str, object] = {
        "evaluator": settings.evaluator.model_copy(update={"backend": "rules"})
    }
    target = replace(workspace, home=into.expanduser().resolve()) if into else workspace
    if target.home != workspace.home:
        changes["backup"] = BackupSettings(**defaults()["backup"])
    return replace(target, settings=settings.model_copy(update=changes))


def _days_to_do(context: MarketContext, days: list[date]) -> list[date]:
    """The days that are left, provided that they carry on from the workspace's latest run."""
    market, mend = context.market.id, "Replay into a new folder with --into DIR."
    if standing.has_evaluations(context.store, "model"):
        raise InputError(f"{context.workspace.home} holds a model's evaluations. {mend}")
    latest = runs.latest_completed(context.store, market)
    if latest is None:
        return days
    tried = {run.date: run for run in runs.between(context.store, market)}
    if (track := tried[latest].track) != context.track and tried[latest].kind == "replay":
        raise InputError(f"{context.workspace.home} holds a replay on the {track} track. {mend}")
    covered = [day for day in days if day <= latest]
    is_resumed = all(day in tried and tried[day].kind == "replay" for day in covered)
    if not is_resumed or days[-1] < latest or days[0] > context.market.calendar.shift(latest, 1):
        raise InputError(f"The range does not follow {market}'s latest run, of {latest}. {mend}")
    return days[len(covered) :]


def _furnish(context: MarketContext, origin: Workspace) -> None:
    """Give a replay's own folder the market's data, and the settings that shape its results."""
    if any(run.kind != "replay" for run in runs.between(context.store, context.market.id)):
        raise InputError(f"{context.workspace.home} has runs of its own. Name a new folder.")
    own_rubric, copy = origin.home / RUBRIC_FILE, context.workspace.home / RUBRIC_FILE
    if copy.exists() and load_rubric(copy.parent).label != load_rubric(origin.home).label:
        raise InputError(f"{context.workspace.home} has another {RUBRIC_FILE}. Name a new folder.")
    with reading(origin) as source:
        copy_market_data(source, context.store, context.market.id)
        if context.is_by_imported:
            imported.copy(source, context.store, context.market.id)
    if own_rubric.exists() and not copy.exists():
        private.replace(copy, own_rubric.read_bytes())
    settings_file = context.workspace.home / SETTINGS_FILE
    if not settings_file.exists():
        settings_file.write_text(
            tomlkit.dumps(offline_settings(context.settings)), encoding="utf-8"
        )


def offline_settings(settings: Settings) -> dict[str, Any]:
    """The settings that shape results, and none that could fetch, spend or send."""
    shaping = {
        "markets",
        "screening",
        "screens",
        "metrics",
        "rotation",
        "learning",
        "signals",
        "report",
    }
    kept = settings.model_dump(mode="json", include=shaping, exclude_none=True)
    for market in kept["markets"].values():
        market["source"] = "files"
    return kept | {"evaluator": {"backend": "rules"}}
