"""`meigara run` with Prefect's temporary server. The tests share a workspace, and run in order."""

import signal
import sqlite3
from contextlib import closing
from threading import Event

import pytest
from tests.support.markets import LAST, load_market
from tests.support.unattended import (
    FOUR_SLOTS,
    console,
    keeping_every_reply,
    outside_world,
    process,
    require_local_only,
    wait_for,
)
from tests.support.views import rows

pytestmark = [pytest.mark.prefect, pytest.mark.slow]
SECONDS = 120


@pytest.fixture(scope="module")
def outside():
    with outside_world() as world:
        yield world


@pytest.fixture(scope="module")
def both(outside, tmp_path_factory):
    slots = FOUR_SLOTS, FOUR_SLOTS.replace("jp", "us")
    workspace = outside.workspace(tmp_path_factory.mktemp("plain"), *slots)
    for market in ("jp", "us"):
        load_market(workspace, market, stocks=20, days=130)
    return workspace


def in_prefect(workspace, sql):
    with closing(sqlite3.connect(workspace.home / ".prefect/prefect.db")) as database, database:
        return database.execute(sql).fetchall()


def test_two_markets_started_together_both_complete_behind_guarded_servers(both, outside):
    may_reply = Event()
    outside.claude.on_call = lambda call: may_reply.wait(SECONDS) and None
    run = "run", "--date", "2026-02-12", "--market"
    with process(both, *run, "jp") as jp, process(both, *run, "us") as us:
        wait_for(lambda: outside.claude.calls)
        for each in (jp, us):
            require_local_only(each)
        wait_for(lambda: len(in_prefect(both, "SELECT 1 FROM flow_run")) == 2)
        may_reply.set()
        assert (jp.wait(SECONDS), us.wait(SECONDS)) == (0, 0), console(both)

    assert "Traceback" not in console(both)
    assert rows(both, "SELECT count(*) FROM runs WHERE status = 'completed'") == [(2,)]
    assert in_prefect(both, "SELECT name, state_name FROM flow_run ORDER BY 1") == [
        ("jp 2026-02-12", "Completed"),
        ("us 2026-02-12", "Completed"),
    ]


def test_a_later_run_forgets_old_ones_and_keeps_its_replies_on_a_hangup(both, outside):
    for market, days in (("jp", 89), ("us", 91)):
        ended = f"datetime('now', '-{days} days')"
        in_prefect(both, f"UPDATE flow_run SET end_time = {ended} WHERE name LIKE '{market}%'")
    night = "run", "--date", LAST, "--market", "jp"
    with keeping_every_reply(both, outside), process(both, *night) as run:
        wait_for(lambda: outside.claude.calls)
        run.send_signal(signal.SIGHUP)
        assert run.wait(SECONDS) != 0

    assert in_prefect(both, "SELECT name, state_name FROM flow_run ORDER BY 1") == [
        ("jp 2026-02-12", "Completed"),
        ("jp 2026-02-13", "Crashed"),
    ]
    for table in ("artifact", "artifact_collection"):
        keys = in_prefect(both, f"SELECT key FROM {table} ORDER BY 1")
        assert keys == [("costs-jp",), ("report-jp",)]
