"""Runs that are killed, or whose disk fails them. `benchmarks/crashes.py` kills many more."""

import errno
import multiprocessing
import os
import random
import shutil
from datetime import date

import pytest
from tests.support.crashes import Crashes, state_of, unlisted_files
from tests.support.markets import LAST, load_market
from tests.support.unattended import FOUR_SLOTS, copy_of, outside_world
from tests.support.views import results, rows

from meigara.night import steps
from meigara.night.night import run_night
from meigara.night.runner import StepError
from meigara.storage.access import writing

PUBLISHED = ["quant_scores", "tiers", "shadow_scores"]


@pytest.fixture(scope="module")
def outside():
    with outside_world() as world:
        yield world


@pytest.mark.skipif("forkserver" not in multiprocessing.get_all_start_methods(), reason="no fork")
@pytest.mark.slow
def test_after_a_kill_the_next_run_ends_as_an_undisturbed_one(tmp_path, outside):
    crashes, draw = Crashes(tmp_path, outside, stocks=20, slots=4), random.Random(0)
    kills = [crashes.kill_in(step, draw.random()) for step in ("evaluate", "complete", "notify")]
    assert any(kills)


@pytest.fixture(scope="module")
def eve(outside, tmp_path_factory):
    settings = FOUR_SLOTS, 'evaluator.backend = "rules"'
    workspace = outside.workspace(tmp_path_factory.mktemp("eve"), *settings)
    load_market(workspace, stocks=20, days=130)
    run_night(workspace, "jp", date(2026, 2, 12))
    return workspace


@pytest.fixture(scope="module")
def undisturbed(eve, tmp_path_factory):
    workspace = copy_of(eve, tmp_path_factory.mktemp("undisturbed") / "home")
    run_night(workspace, "jp", LAST)
    return state_of(workspace)


@pytest.fixture
def workspace(eve, undisturbed, outside, home):
    outside.forget()
    return copy_of(eve, home)


def disk_full_from(step, monkeypatch, writes_left=0):
    """A runner in which, from a step on, no more than some further files can be written."""
    room = iter(range(writes_left))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def runner(name, work, retry):
        if name == step:
            monkeypatch.setattr(os, "fsync", fsync)
        return work()

    return runner


@pytest.mark.parametrize(("step", "writes_left"), [("report", 1), ("complete", 2)])
def test_a_full_disk_leaves_the_store_as_it_was(
    workspace, undisturbed, outside, monkeypatch, step, writes_left
):
    before = results(workspace, names=PUBLISHED)
    with pytest.raises(StepError, match="No space left"):
        run_night(workspace, "jp", LAST, runner=disk_full_from(step, monkeypatch, writes_left))
    assert results(workspace, names=PUBLISHED) == before
    assert not unlisted_files(workspace)
    (notice,) = outside.sink.received
    assert (notice.title, f'"{step}"' in notice.body) == (f"Meigara failed: jp {LAST}", True)

    monkeypatch.undo()
    run_night(workspace, "jp", LAST)
    assert state_of(workspace) == undisturbed


def test_a_database_that_can_take_no_more_fails_the_night_aloud(
    workspace, undisturbed, outside, monkeypatch
):
    write_report = steps.write_report

    def with_no_room(context, day):
        context.store.database.execute("PRAGMA max_page_count = 1")
        context.store.database.execute("UPDATE runs SET cause = hex(zeroblob(1e6))")
        return write_report(context, day)

    monkeypatch.setattr(steps, "write_report", with_no_room)
    with pytest.raises(StepError, match="disk is full"):
        run_night(workspace, "jp", LAST)
    assert outside.sink.titles == [f"Meigara failed: jp {LAST}"]

    monkeypatch.undo()
    run_night(workspace, "jp", LAST)
    assert state_of(workspace) == undisturbed


def test_a_failed_backup_is_a_warning_and_the_next_run_takes_it(workspace, outside, monkeypatch):
    result = run_night(workspace, "jp", LAST, runner=disk_full_from("back up", monkeypatch))
    assert result.status == "completed"
    assert outside.sink.titles == [f"Meigara {kind}: jp {LAST}" for kind in ("digest", "warning")]

    monkeypatch.undo()
    assert run_night(workspace, "jp", LAST).status == "skipped"
    assert len(list(workspace.home.glob("backups/*.zip"))) == 2


def test_a_lost_store_is_announced_and_not_begun_anew(meigara, workspace, outside):
    shutil.rmtree(workspace.data_dir)
    ran = meigara("run", "--direct", "--scheduled")
    assert (ran.code, "meigara restore" in ran.err, workspace.data_dir.exists()) == (1, True, False)
    assert len(outside.sink.of_kind("failed")) == 1


def test_abandoned_files_are_swept_and_those_merely_unknown_are_kept(workspace):
    with writing(workspace, "test") as store:
        for name in ("parquet/prices/jp/begun.parquet", "reports/jp/2026-02-12-r2.html"):
            store.leftovers.write(name, b"half")
    for name in ("parquet/prices/jp/unknown.parquet", "reports/jp/my notes.md"):
        (workspace.data_dir / name).write_bytes(b"whole")
    run_night(workspace, "jp", date(2026, 2, 12))
    assert {path.name for path in unlisted_files(workspace)} == {"unknown.parquet", "my notes.md"}


def test_a_reader_is_not_held_up_by_a_night_and_sees_none_of_it(workspace):
    seen = []

    def runner(name, work, retry):
        result = work()
        if name == "complete":  # written, but not committed
            seen.extend(rows(workspace, "SELECT max(date) FROM quant_scores"))
        return result

    run_night(workspace, "jp", LAST, runner=runner)
    assert seen == [(date(2026, 2, 12),)]
