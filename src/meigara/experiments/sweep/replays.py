"""Replays over a grid of settings.

A trial brings its settings and the market's data with it, and works in a temporary folder. So it
can run on any machine, and it neither changes the workspace nor sees a secret.
"""

import io
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from meigara.errors import DataError, InputError
from meigara.experiments.sweep.grid import Changes, differences, nested, read_grid
from meigara.experiments.sweep.judging import TrialRecord, compare, last_tuning_day
from meigara.experiments.sweep.page import sweep_page
from meigara.learning import rankings
from meigara.learning.periods import Sampling, gap
from meigara.learning.steps import with_outcomes
from meigara.learning.tables import LEARNING_HORIZON, SHADOW_SCORES
from meigara.night.copying import copy_market_data
from meigara.night.night import run_span
from meigara.night.replay import offline_settings, trading_days
from meigara.progress import progress
from meigara.render.page import Page
from meigara.render.wording import Wording
from meigara.settings.markets import MarketId
from meigara.storage.access import MarketContext, reading, writing
from meigara.storage.store import Store
from meigara.workspace import Workspace

_MARKET_TABLES = ("weights", "slots", "filters", "suspect")


@dataclass(frozen=True)
class Trial:
    """One replay: what it changes, and all the settings that result."""

    market: MarketId
    days: list[date]
    changes: Changes
    settings: dict[str, Any]


@dataclass(frozen=True)
class Sweep:
    """The trials, of which the first has the present settings, and how they are judged."""

    trials: list[Trial]
    held_out_from: date
    sampling: Sampling
    words: Wording

    def judge(self, records: Sequence[TrialRecord]) -> Page:
        """The result, from the records of the trials in their order."""
        comparison = compare(records, self.held_out_from, self.sampling)
        if comparison.results[0].tuning_ic.mean is None:
            raise DataError(
                "No trial ranked enough stocks before the held-out period. "
                "Choose an earlier --from, or a range in which stocks have 120 days of prices."
            )
        changes = [trial.changes for trial in self.trials]
        return sweep_page(changes, self.held_out_from, comparison, self.words)


def plan_sweep(
    workspace: Workspace, market: MarketId, grid: Path, first: date, held_out: date, last: date
) -> Sweep:
    """Check the grid and the periods. Combinations that come to the same settings run once."""
    days, calendar = trading_days(workspace, market, first, last), workspace.market(market).calendar
    sampling = Sampling(calendar, LEARNING_HORIZON, workspace.settings.learning.min_periods)
    held_out = held_out if calendar.is_open(held_out) else calendar.shift(held_out, 1)
    if (
        last_tuning_day(held_out, sampling) < days[0]
        or calendar.shift(held_out, LEARNING_HORIZON) > days[-1]
    ):
        raise InputError(
            f"--held-out needs over {LEARNING_HORIZON} trading days of the range on each side, "
            "for returns to mature. Move it, or widen --from and --to."
        )
    present = _settings_with(workspace, market, {}, grid)
    trials = [Trial(market, days, {}, present)]
    for changes in read_grid(grid):
        settings = _settings_with(workspace, market, changes, grid)
        if all(settings != trial.settings for trial in trials):
            trials.append(Trial(market, days, differences(settings, present), settings))
    if len(trials) == 1:
        raise InputError(f"{grid} holds only the present settings. Add other values.")
    return Sweep(trials, held_out, sampling, Wording(workspace.settings.report.language, "USD"))


def pack_market(workspace: Workspace, market: MarketId) -> bytes:
    """A store that holds the market's data and no runs, as a zip archive."""
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(packed, "w") as archive:
        with reading(workspace) as source, Store(Path(folder), writable=True) as copy:
            copy_market_data(source, copy, market)
        for path in Path(folder).rglob("*"):
            archive.write(path, path.relative_to(folder))
    return packed.getvalue()


def run_trial(trial: Trial, packed_market: bytes) -> TrialRecord:
    """Replay the trial's days, and measure the total that ranked each of them."""
    with tempfile.TemporaryDirectory() as home:
        workspace = Workspace.load(home, trial.settings)
        with zipfile.ZipFile(io.BytesIO(packed_market)) as archive:
            archive.extractall(workspace.data_dir)
        with writing(workspace, "sweep") as store:
            context = MarketContext(workspace, store, workspace.market(trial.market))
            run_span(context, trial.days, "replay", reported=())
            span = trial.days[0], trial.days[-1]
            shadow = store.daily.read(SHADOW_SCORES, trial.market, *span, part="rules")
            rows = with_outcomes(context, shadow, LEARNING_HORIZON)
    settings, is_learned = workspace.settings.learning, pl.col("ranked_by") == "learned"
    rows = rankings.measurable(rows, settings.min_stocks).with_columns(
        total=pl.when(is_learned).then("total_learned").otherwise("total_fixed")
    )
    record = rankings.record_of(rows, "total", settings)
    return TrialRecord(record.ic, gap(record.top_return, rankings.whole_return(rows)[0]))


def sweep_directly(workspace: Workspace, sweep: Sweep) -> Page:
    """Run the trials one after another in this process, and return the result."""
    packed, records = pack_market(workspace, sweep.trials[0].market), []
    with progress("Trials", len(sweep.trials)) as advance:
        for trial in sweep.trials:
            records.append(run_trial(trial, packed))
            advance(1)
    return sweep.judge(records)


def _settings_with(
    workspace: Workspace, market: MarketId, changes: Changes, grid: Path
) -> dict[str, Any]:
    tables = (*(f"markets.{market}.{name}" for name in _MARKET_TABLES), "screening", "rotation")
    for name in changes:
        if not name.startswith(tuple(f"{table}." for table in (*tables, "learning"))):
            raise InputError(f"{grid}: {name} cannot be swept. Vary {', '.join(tables)}, learning.")
    try:
        changed = Workspace.load(workspace.home, nested(changes | {"learning.enabled": True}))
    except InputError as error:
        raise InputError(f"{grid}: {str(error).split('. Mend')[0]}. Mend that value.") from None
    return offline_settings(changed.settings)
