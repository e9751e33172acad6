from datetime import date, datetime, timedelta

import pytest
from tests.support.clocks import simulated_clock
from tests.support.jquants_server import master_row
from tests.support.live import Q2, kinds, live  # noqa: F401
from tests.support.markets import LAST, load_market

from meigara import clock
from meigara.assistant.stored import Approval, approvals, save_approval
from meigara.night.health.status import read_status
from meigara.night.night import run_night
from meigara.portfolio import watchlist
from meigara.storage import runs
from meigara.storage.access import reading, writing
from meigara.storage.backups import backup
from meigara.workspace import Workspace

EVENING = datetime.fromisoformat("2026-02-13T22:00+09:00")
YEAR = timedelta(days=365)


def test_a_report_filed_after_a_sync_ten_weeks_ahead_is_fetched(live):  # noqa: F811
    company = live.add_us("ZZA")
    live.sync("us", "2025-07-24")
    live.sync("us", "2025-10-02")
    assert kinds(live.sync("us", "2025-07-25")) == ["clock_was_ahead"]
    company.file("2025-07-28", "10-Q", ("Revenues", Q2, 12))
    assert kinds(live.sync("us", "2025-07-29")) == []
    assert live.features("us", "ZZA", "2025-07-29")["period_end"] == date(2025, 6, 30)


def test_a_stock_that_yahoo_did_not_know_then_is_asked_for_again(live):  # noqa: F811
    live.add_us("ZZA")
    closes = live.yahoo.closes.pop("ZZA")
    live.sync("us", "2025-10-02")
    live.yahoo.closes["ZZA"] = closes
    live.sync("us", "2025-07-25")
    assert max(live.closes("us", "ZZA")) == "2025-07-25"


def test_a_list_dated_ahead_does_not_come_into_force_later(live):  # noqa: F811
    live.add_us("ZZA"), live.add_us("ZZB")
    live.sync("us", "2025-07-24")
    brief = live.add_us("ZZC")
    live.sync("us", "2025-10-02")
    brief.tickers = []
    live.sync("us", "2025-07-25")
    assert live.universe("us", "2025-10-02") == ["ZZA", "ZZB"]


def test_tokyo_goes_on_from_its_last_real_day(live):  # noqa: F811
    live.jquants.list(master_row("99990"))
    live.jquants.trade("99990", "2025-05-07", "2025-05-16", 1000.0)
    live.sync("jp", "2025-07-25")
    live.jquants.trade("99990", "2025-05-19", "2025-05-19", 1010.0)
    live.sync("jp", "2025-05-19")
    assert live.closes("jp", "9999")["2025-05-19"] == 1010


@pytest.fixture
def workspace(home, sink):
    settings = {"evaluator": {"backend": "rules"}, "notify": {"urls": [sink.url]}}
    workspace = Workspace.load(home, settings)
    with simulated_clock(EVENING):
        load_market(workspace)
    return workspace


def problems(workspace):
    with reading(workspace) as store:
        return [problem.kind for problem in read_status(workspace, store).problems]


def latest_moment(workspace):
    """Of every column that holds a moment, in any table."""
    columns = """SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c
                 WHERE t.type = 'table' AND c.type = 'INSTANT'"""
    with reading(workspace) as store:
        found = [
            store.database.value(f"SELECT max({column}) FROM {table}")
            for table, column in store.database.rows(columns)
            if table != "evaluations"
        ]
    return datetime.fromisoformat(max(filter(None, found)))


def test_what_a_night_a_year_ahead_left_is_pointed_out_and_corrected(workspace, sink):
    with simulated_clock(EVENING + YEAR):
        run_night(workspace, "jp", date(2026, 2, 12))
        now = clock.now()
        asked = ("a", "jp", now.date(), "rerun_day", {}, "f", 1, "", "", "approved", now)
        approval = Approval(*asked, expires_at=now + timedelta(minutes=30))
        with writing(workspace, "test") as store:
            save_approval(store, approval)
            watchlist.add(store, "jp", ["9999"])
            runs.record(
                store, runs.Run("jp", date(2027, 2, 12), "failed", 0, "night", "rules", now)
            )
    with simulated_clock(EVENING):
        assert approval.standing == "expired"
        assert "future_times" in problems(workspace)
        assert "stored times reached 2027-02-13" in " ".join(run_night(workspace, "jp").remarks)
        assert problems(workspace) == []
        assert "clock" not in " ".join(run_night(workspace, "jp").remarks)
    assert len(sink.of_kind("warning")) == 1
    assert latest_moment(workspace) == EVENING
    with reading(workspace) as store:
        assert runs.between(store, "jp")[-1].date == LAST
        assert [each.status for each in approvals(store)] == ["void"]
        assert store.database.value("SELECT date FROM watchlist") == LAST
        assert backup.last_good_backup(workspace, store).manifest.created_at == EVENING


def test_a_clock_that_is_behind_is_named_and_corrects_nothing(workspace, sink):
    with simulated_clock(EVENING):
        run_night(workspace, "jp", date(2026, 2, 12))
        run_night(workspace, "jp")
    with simulated_clock(EVENING - timedelta(days=1)):
        assert "clock_behind" in problems(workspace)
        assert "clock is behind" in " ".join(run_night(workspace, "jp").remarks)
    assert len(sink.of_kind("warning")) == 1
    with reading(workspace) as store:
        assert runs.find(store, "jp", LAST).finished_at == EVENING
