"""Killing a night with SIGKILL, and comparing what the next run leaves with an undisturbed one.

The night under test catches up one missed day, buys a model's evaluations, merges last month's
files, sends a digest and takes a backup.
"""

import multiprocessing
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from itertools import pairwise

from tests.support.clocks import simulated_clock
from tests.support.markets import load_market
from tests.support.unattended import copy_of
from tests.support.views import RESULTS, rows

from meigara.night.health.status import read_status
from meigara.night.night import run_night
from meigara.night.schedule.scheduled import run_scheduled
from meigara.storage.access import reading
from meigara.workspace import Workspace

NIGHT = datetime.fromisoformat("2026-02-03T01:00+09:00")
DAY, BEFORE = date(2026, 2, 2), (date(2026, 1, 28), date(2026, 1, 29))


@dataclass(frozen=True)
class Kill:
    step: str
    in_flight: int  # requests that had been reserved, and not settled
    bought_twice: int
    digests: int


def state_of(workspace):
    """Every result, and all that is said about the runs but their times."""
    more = {
        "runs": "date, status, kind, ranked_by",
        "run_notes": "*",
        "extractions": "*",
        "reports": "date, revision",
    }
    views = RESULTS | more
    # One query, since each takes a while to set up.
    parts = (f"SELECT '{v}', row::TEXT FROM (SELECT {views[v]} FROM {v}) AS row" for v in views)
    found = sorted(rows(workspace, " UNION ALL ".join(parts)))
    return {view: [row for name, row in found if name == view] for view in views}


def unlisted_files(workspace):
    with reading(workspace) as store:
        listed = store.database.rows(
            "SELECT path FROM files UNION SELECT html_path FROM reports "
            "UNION SELECT markdown_path FROM reports"
        )
    found = [*workspace.data_dir.glob("*/**/*"), *workspace.home.glob("backups/**/.unfinished*")]
    return {path for path in found if path.is_file()} - {workspace.data_dir / p for (p,) in listed}


class Crashes:
    """A workspace on the eve of the night, and what that night does when left alone."""

    def __init__(self, scratch, outside, *, stocks, slots):
        self.scratch, self.outside = scratch, outside
        self._processes = multiprocessing.get_context("forkserver")
        self._processes.set_forkserver_preload([__name__, "anthropic", "apprise"])
        self.eve = outside.workspace(
            scratch / "eve",
            f"markets.jp.slots = {{ event = 0, overdue = 0, discovery = {slots}, revival = 0 }}",
            # A reservation that a kill leaves open counts as spent, and must not crowd others out.
            "evaluator.budget.daily_usd = 20",
        )
        load_market(self.eve, stocks=stocks, days=140)
        for day in BEFORE:
            with simulated_clock(datetime.fromisoformat(f"{day}T22:00+09:00")):
                run_night(self.eve, "jp", day)
        outside.claude.delay = 0.02
        workspace, child, steps = self._start()
        marks = [(name, time.monotonic()) for name in iter(steps.recv, None)]
        marks.append(("", time.monotonic()))
        child.join()
        self.seconds = {name: end - start for (name, start), (_, end) in pairwise(marks)}
        self.expected, self.requests = state_of(workspace), len(outside.claude.calls)
        assert len(outside.sink.of_kind("digest")) == 1
        assert len(self.expected["evaluations"]) == slots * (len(BEFORE) + 1)

    def kill_in(self, step, fraction):
        """Kill the night that far into a step, run it again, and check. None if it ended first."""
        workspace, child, steps = self._start()
        while steps.recv() != step:
            pass
        time.sleep(fraction * self.seconds[step])
        child.kill()
        child.join()
        with suppress(EOFError):
            while True:
                step = steps.recv()
        return self._recover(workspace, step) if step else None

    def _start(self):
        self.outside.forget()
        self.outside.sink.script(*[lambda: time.sleep(0.05)] * 3)  # taken, not yet acknowledged
        shutil.rmtree(self.scratch / "night", ignore_errors=True)
        workspace = copy_of(self.eve, self.scratch / "night")
        steps, theirs = self._processes.Pipe(duplex=False)
        child = self._processes.Process(target=_night, args=(workspace.home, theirs))
        child.start()
        theirs.close()
        return workspace, child, steps

    def _recover(self, workspace, step):
        claude, tonight = self.outside.claude, f"WHERE date = '{DAY}'"
        stored = {code for (code,) in rows(workspace, f"SELECT code FROM evaluations {tonight}")}
        in_flight = len(rows(workspace, "SELECT 1 FROM llm_calls WHERE status = 'reserved'"))
        sent_before = len(claude.calls)
        with simulated_clock(NIGHT):
            run_scheduled(workspace, "jp")
            with reading(workspace) as store:
                assert read_status(workspace, store).last_backup.is_current, step

        found = state_of(workspace)
        assert [view for view in found if found[view] != self.expected[view]] == [], step
        assert not unlisted_files(workspace), step
        bought = {call.code for call in claude.calls[sent_before:] if call.role != "extractor"}
        assert not bought & stored, step
        bought_twice = len(claude.calls) - self.requests
        assert 0 <= bought_twice <= in_flight, step
        digests = len(self.outside.sink.of_kind("digest"))
        ((status,),) = rows(workspace, f"SELECT status FROM notifications {tonight}")
        assert (digests, status) in {(1, "sent"), (1, "unknown"), (0, "unknown")}, step
        return Kill(step, in_flight, bought_twice, digests)


def _night(home, steps):
    def runner(name, work, retry):
        steps.send(name)
        return work()

    with simulated_clock(NIGHT):
        run_scheduled(Workspace.load(home), "jp", runner)
    steps.send(None)
