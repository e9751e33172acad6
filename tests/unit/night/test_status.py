"""`status` and `doctor`, on copies of one workspace that has had a night."""

import os
import shlex
import shutil
from datetime import date, datetime
from types import SimpleNamespace

import pytest
from tests.support.clocks import simulated_clock
from tests.support.markets import load_market
from tests.support.message_sink import TOKEN
from tests.support.messages_server import KEY
from tests.support.unattended import FOUR_SLOTS, copy_of, outside_world
from tests.support.views import rows

from meigara.night.health.status import read_status
from meigara.night.night import run_night
from meigara.night.schedule import processes
from meigara.rotation.tables import QUEUE
from meigara.storage.access import reading, writing
from meigara.workspace import Workspace

MORNING = datetime.fromisoformat("2026-02-13T07:00+09:00")
THURSDAY = date(2026, 2, 12)


@pytest.fixture(scope="module")
def outside():
    with outside_world() as world:
        yield world


@pytest.fixture(scope="module")
def one_night(outside, tmp_path_factory):
    workspace = outside.workspace(tmp_path_factory.mktemp("one-night"), FOUR_SLOTS)
    load_market(workspace, stocks=20, days=130)
    with simulated_clock(MORNING):
        run_night(workspace, "jp", THURSDAY)
    return workspace, outside.claude.billed_usd


@pytest.fixture
def time():
    with simulated_clock(MORNING) as simulated:
        yield simulated


@pytest.fixture
def workspace(one_night, outside, home, time):
    outside.forget()
    return copy_of(one_night[0], home)


def status_of(workspace):
    with reading(workspace) as store:
        return read_status(Workspace.load(workspace.home), store)


def problems_of(workspace):
    return [problem.kind for problem in status_of(workspace).problems]


def change(workspace, statement):
    with writing(workspace, "test") as store:
        store.database.execute(statement)


def test_after_a_good_night_nothing_needs_attention(meigara, workspace, one_night):
    ((passing,),) = rows(workspace, "SELECT sum(hard_pass) FROM quant_scores")
    ran = meigara("status")
    for line in (
        "Last runs  2026-02-12 completed",
        "Next run   Sat 2026-02-14 01:00 JST",
        "Prices     to 2026-02-12, up to date",
        f"Backlog    {passing - 4} waiting",
        f"Budget  ${150 - one_night[1]:.2f} of $150.00",
        "Unsent  none",
        "Backup  Thu 2026-02-12 22:00 UTC",
        "Nothing needs attention.",
    ):
        assert line in ran.out


def test_a_due_day_that_was_not_run_and_old_prices(meigara, workspace, time):
    time.now = datetime.fromisoformat("2026-02-18T07:00+09:00")
    assert status_of(workspace).markets[0].data_age_days == 2
    assert problems_of(workspace) == ["not_run", "old_data"]
    assert "meigara import --market jp" in meigara("status").out


def test_a_forced_run_that_fails_is_a_problem_until_the_day_is_run_again(
    meigara, workspace, monkeypatch
):
    with monkeypatch.context() as broken:
        broken.setattr("meigara.pages.morning.steps.read_briefing", lambda _: 1 / 0)
        assert meigara("run", "--direct", "--force", "--market", "jp", "--date", THURSDAY).code == 1
    assert rows(workspace, "SELECT status FROM runs") == [("completed",)]
    assert "A forced run of 2026-02-12 failed at `report`" in meigara("status").out
    assert meigara("run", "--direct", "--force", "--market", "jp", "--date", THURSDAY).code == 0
    assert problems_of(workspace) == []
    assert rows(workspace, "FROM run_notes WHERE kind = 'rerun_failed'") == []


def test_status_counts_the_queue_that_a_stock_is_told_its_place_in(meigara, workspace):
    ((code,),) = rows(workspace, "SELECT arg_max(code, place) FROM queue WHERE line = 'discovery'")
    count = status_of(workspace).markets[0].backlog.lines["discovery"]
    assert f"Number {count} of {count} waiting for a first" in meigara("explain", code).out
    assert f" {count} for a first evaluation" in meigara("status").out


def test_a_run_is_interrupted_only_once_its_process_is_gone(workspace):
    change(workspace, "UPDATE runs SET status = 'running'")
    assert problems_of(workspace) == []
    os.utime(workspace.home / ".meigara.holder", (0, 0))  # by an earlier bearer of our number
    assert problems_of(workspace) == ["interrupted"]


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        ("UPDATE runs SET status = 'failed', step = 'ingest', cause = 'Down.'", "run_failed"),
        ("UPDATE runs SET finished_at = '2026-02-12T00:00Z'", "no_backup"),
        ("UPDATE notifications SET status = 'failed', is_due = 1", "unsent"),
        ("UPDATE llm_calls SET cost_usd = 13", "budget_low"),
    ],
)
def test_each_trouble_is_named(workspace, statement, kind):
    change(workspace, statement)
    assert problems_of(workspace) == [kind]


@pytest.mark.parametrize(("growth", "kinds"), [(4, []), (5, ["backlog_growing"])])
def test_a_backlog_grows_once_it_is_up_by_more_than_a_night(workspace, growth, kinds):
    earlier, waiting = date(2026, 1, 14), status_of(workspace).markets[0].backlog.due
    with writing(workspace, "test") as store:
        queue = store.daily.read(QUEUE, "jp", THURSDAY, part="model").filter(line="discovery")
        shorter = queue.drop_nulls("place").head(waiting - growth).with_columns(date=earlier)
        store.daily.stage(QUEUE, "jp", [earlier], shorter, "model")
        store.daily.publish()
    assert problems_of(workspace) == kinds


def test_a_card_that_a_killed_serve_left_stops_nothing(workspace):
    card = processes.prefect_home(workspace) / "serve.txt"
    card.parent.mkdir()
    card.write_text(f"http://127.0.0.1:1/api (process {os.getpid()})", "utf-8")
    os.utime(card, (0, 0))
    assert not status_of(workspace).is_serving
    with processes.serving(workspace, "http://127.0.0.1:2/api"):
        assert processes.served_api(workspace) == "http://127.0.0.1:2/api"


def test_the_doctor_passes_a_sound_workspace_without_a_request(meigara, workspace, outside):
    ran = meigara("doctor")
    assert (ran.code, {line.split()[0] for line in ran.out.splitlines()}) == (0, {"ok"})
    assert "claude-sonnet-5-6 is counted at $2 in and $10 out" in ran.out
    assert (outside.claude.calls, outside.sink.received) == ([], [])
    assert KEY not in ran.out


def test_the_doctor_sends_a_test_message_on_request(meigara, workspace, outside):
    assert meigara("doctor", "--send-test").code == 0
    assert outside.sink.titles == ["Meigara test"]
    outside.sink.script(403)
    ran = meigara("doctor", "--send-test")
    assert (ran.code, "HTTP 403" in ran.out, TOKEN in ran.out + ran.err) == (1, True, False)


@pytest.mark.parametrize(
    ("name", "value", "code", "words"),
    [
        ("MEIGARA_MARKETS__JP__SOURCE", "jquants", 1, "JQUANTS_API_KEY is not set"),
        ("MEIGARA_NOTIFY__URLS", '["nosuch://x"]', 1, "its URL cannot be used"),
        ("MEIGARA_EVALUATOR__SCORER__MODEL", "claude-new", 0, "claude-new has no price"),
        ("MEIGARA_EVALUATOR__WRITER__MODEL", "claude-new", 0, "claude-new has no price"),
        ("MEIGARA_EVALUATOR__WRITER__PROMPT_VERSION", "v9", 0, "Nights write no notes"),
        ("MEIGARA_NOTIFY_URLS", "[]", 2, "The nearest is MEIGARA_NOTIFY__URLS"),
        ("MEIGARA_SCHEDULE__PORT", "0", 2, "schedule.port"),
    ],
)
def test_the_doctor_finds_a_wrong_setting(
    meigara, workspace, monkeypatch, name, value, code, words
):
    monkeypatch.setenv(name, value)
    ran = meigara("doctor")
    assert (ran.code, words in ran.out + ran.err) == (code, True)


SPOILS = {
    "a changed file": lambda data: next(data.glob("parquet/tiers/*/*")).write_bytes(b"rot"),
    "a damaged database": lambda data: (data / "meigara.sqlite3").write_bytes(b"rot" * 999),
    "no data folder": shutil.rmtree,
}


@pytest.mark.parametrize("spoil", SPOILS)
def test_the_doctor_names_the_backup_that_mends_the_store(meigara, workspace, spoil):
    SPOILS[spoil](workspace.data_dir)
    ran = meigara("doctor")
    assert ran.code == 1
    assert meigara(*shlex.split(ran.out.split("Run `meigara ")[1].split("`")[0])).code == 0
    assert meigara("doctor").code == 0


def test_the_doctor_finds_a_disk_that_is_nearly_full(meigara, workspace, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=40e6))
    ran = meigara("doctor")
    assert (ran.code, "Only 40 MB is free" in ran.out) == (1, True)


@pytest.mark.parametrize("command", ["status", "doctor", "serve"])
def test_outside_a_workspace_they_say_how_to_make_one(meigara, home, command):
    ran = meigara(command)
    assert (ran.code, "meigara init" in ran.err, home.exists()) == (2, True, False)
