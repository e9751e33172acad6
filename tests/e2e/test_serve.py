"""One real `meigara serve`, from its start to its end. The tests share it, and run in order."""

import io
import signal
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime
from threading import Timer
from zipfile import ZipFile
from zoneinfo import ZoneInfo

import httpx
import psutil
import pytest
from tests.support.browser import DESKTOP, browser, visit  # noqa: F401
from tests.support.markets import LAST, load_market
from tests.support.message_sink import TOKEN
from tests.support.messages_server import KEY
from tests.support.unattended import (
    FOUR_SLOTS,
    console,
    free_port,
    keeping_every_reply,
    outside_world,
    require_local_only,
    serving,
    wait_for,
)
from tests.support.views import rows

from meigara.errors import LockedError
from meigara.night.schedule import processes

pytestmark = [pytest.mark.prefect, pytest.mark.slow]
SECONDS = 120
SCHEDULED = f"jp {LAST} scheduled"


@pytest.fixture(scope="module")
def outside():
    with outside_world() as world:
        yield world


@pytest.fixture(scope="module")
def served(outside, tmp_path_factory):
    settings = FOUR_SLOTS, f"schedule.port = {free_port()}", "schedule.wait_hours = 0"
    workspace = outside.workspace(tmp_path_factory.mktemp("served"), *settings)
    load_market(workspace, stocks=20, days=130)
    # Both services fail once, the model by quoting the key, so that there are errors to log.
    outside.sink.script(500)
    outside.claude.script(lambda answer: answer | {"summary": f"The key is {KEY}", "moat": KEY})
    with serving(workspace) as running:
        running.ended(SCHEDULED)
        yield running


@pytest.fixture
def page(browser, served):  # noqa: F811
    with browser.new_context(**DESKTOP) as context:
        context.set_default_timeout(1000 * SECONDS)
        seen = visit(context, "about:blank")
        yield seen.page
    assert seen.outside_requests == []


def test_what_is_due_runs_at_the_start(served):
    assert rows(served.workspace, "SELECT date, status FROM runs") == [(LAST, "completed")]
    assert rows(served.workspace, "SELECT count(*) FROM evaluations") == [(4,)]
    assert processes.served_api(served.workspace) == f"{served.url}/api"


def test_later_runs_are_planned_for_the_night_after_each_weekday_in_tokyo(served):
    planned = wait_for(lambda: [run for run in served.listed("flow_runs") if run["auto_scheduled"]])
    for run in planned:
        start = datetime.fromisoformat(run["expected_start_time"])
        in_tokyo = start.astimezone(ZoneInfo("Asia/Tokyo"))
        assert f"{in_tokyo:%H:%M}" == "01:00"
        assert 2 <= in_tokyo.isoweekday() <= 6
        assert start > datetime.now(UTC) or run["state_type"] != "SCHEDULED"
        assert run["parameters"]["scheduled"] is True


def test_only_this_machine_and_its_own_pages_reach_the_server(served):
    require_local_only(served.process, served.workspace.settings.schedule.port)
    settings = httpx.get(f"{served.url}/api/admin/settings").json()
    assert settings["server"]["analytics_enabled"] is False
    assert settings["home"] == str(served.workspace.home / ".prefect")


def test_a_second_serve_is_turned_away(served):
    with (
        pytest.raises(LockedError, match="already running"),
        processes.serving(served.workspace, ""),
    ):
        pass


@pytest.mark.browser
def test_a_scheduled_run_shows_its_steps_logs_and_artifacts(served, page):
    page.goto(f"{served.url}/v2/runs/flow-run/{served.ended(SCHEDULED)['id']}")
    page.get_by_role("tab", name="Task Runs").click()
    page.get_by_role("link", name="back up", exact=True).click()
    page.get_by_text("and read it back").wait_for()

    page.get_by_role("link", name=SCHEDULED).first.click()
    page.get_by_role("tab", name="Artifacts").last.click()
    page.get_by_text("costs-jp").first.wait_for()
    page.get_by_text("report-jp").first.click()
    ((code,),) = rows(served.workspace, "SELECT code FROM tiers WHERE rank = 1")
    page.get_by_role("cell").filter(has_text=code).first.wait_for()


def force_in_the_form(served, page, day):
    (deployment,) = served.listed("deployments")
    # The other name of this machine, which the UI's own requests must then use too.
    address = served.url.replace("127.0.0.1", "localhost")
    page.goto(f"{address}/v2/deployments/deployment/{deployment['id']}/run")
    page.get_by_role("tab", name="str").click()
    page.get_by_role("tabpanel", name="str").get_by_role("textbox").fill(day)
    page.get_by_role("switch", name="force (Optional)").click()
    with page.expect_response("**/create_flow_run") as submitted:
        page.get_by_role("button", name="Submit").click()
    assert submitted.value.ok


@pytest.mark.browser
def test_the_form_forces_the_day_that_was_meant_and_refuses_one_that_is_none(served, outside, page):
    bought = len(outside.claude.calls)
    force_in_the_form(served, page, "2026-02-30")
    force_in_the_form(served, page, "2026/02/12")

    refused = served.ended("jp 2026-02-30 forced", "FAILED")
    assert "'2026-02-30' is not a date" in refused["state"]["message"]
    served.ended("jp 2026-02-12 forced")
    forced = rows(served.workspace, "SELECT day(date), status FROM runs WHERE forced")
    assert forced == [(12, "completed")]
    assert len(outside.claude.calls) == bought


def test_submit_waits_for_a_busy_database_and_cancel_for_the_replies(served, outside):
    workspace = served.workspace
    load_market(workspace, "us", stocks=20, days=130)
    database = workspace.home / ".prefect/prefect.db"
    with keeping_every_reply(workspace, outside):
        with closing(sqlite3.connect(database, SECONDS, check_same_thread=False)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            Timer(1.5, writer.commit).start()
            assert served.submit(market="us", day=str(LAST)).status_code == 201
        (run,) = (run for run in served.listed("flow_runs") if run["parameters"]["market"] == "us")

        wait_for(lambda: outside.claude.calls)
        cancel = {"state": {"type": "CANCELLING"}}
        httpx.post(f"{served.url}/api/flow_runs/{run['id']}/set_state", json=cancel, timeout=60)
        served.ended(f"us {LAST}", "CANCELLED")
    assert outside.sink.of_kind("failed") == []


def test_stopping_it_waits_for_the_replies_and_leaves_no_process(served, outside):
    logs = [log["message"] for log in served.listed("logs")]
    assert any("did not reach" in line for line in logs)
    with keeping_every_reply(served.workspace, outside):
        served.submit(market="us", day=str(LAST))
        wait_for(lambda: outside.claude.calls)
        started = served.process.children(recursive=True)
        for each in (signal.SIGHUP, signal.SIGTERM):
            served.process.send_signal(each)
            time.sleep(0.2)
        assert served.process.wait(SECONDS) == 0
    assert psutil.wait_procs(started, timeout=5)[1] == []


def test_it_has_left_no_secret_anywhere(served):
    workspace = served.workspace
    assert processes.served_api(workspace) is None
    assert "Traceback" not in console(workspace)
    files = dict(everything_in(workspace.home))
    assert {"prefect.db", "console.log", "meigara.sqlite3", f"{LAST}-r1.md"} <= {
        name.rpartition("/")[2] for name in files
    }
    for secret in (KEY, TOKEN):
        assert [name for name, content in files.items() if secret.encode() in content] == [".env"]


def everything_in(home):
    def unpacked(name, content):
        yield name, content
        if name.endswith(".zip"):
            archive = ZipFile(io.BytesIO(content))
            for member in archive.namelist():
                yield from unpacked(f"{name}/{member}", archive.read(member))

    for path in home.rglob("*"):
        if path.is_file():
            yield from unpacked(path.relative_to(home).as_posix(), path.read_bytes())
