from datetime import date, datetime

import pytest
from tests.support.live import live  # noqa: F401
from tests.support.loopback import Answer

from meigara import clock
from meigara.errors import InputError
from meigara.night.runner import StepError
from meigara.night.schedule.scheduled import run_scheduled
from meigara.night.schedule.timetable import Timetable
from meigara.workspace import Workspace

at = datetime.fromisoformat


@pytest.mark.parametrize(
    ("market", "moment", "due", "next_run"),
    [
        ("jp", "2026-02-13T00:50+09:00", "2026-02-10", "2026-02-13T01:00+09:00"),  # 11th: closed
        ("jp", "2026-02-13T00:59+09:00", "2026-02-12", "2026-02-14T01:00+09:00"),  # a fast clock
        ("jp", "2026-02-13T23:00+09:00", "2026-02-12", "2026-02-14T01:00+09:00"),
        ("jp", "2026-02-15T12:00+09:00", "2026-02-13", "2026-02-17T01:00+09:00"),
        ("jp", "2027-01-01T12:00+09:00", "2026-12-30", "2027-01-05T01:00+09:00"),
        ("us", "2026-03-07T04:00+00:00", "2026-03-06", "2026-03-10T03:00+00:00"),  # summer time
    ],
)
def test_what_is_due_and_when_the_next_day_will_be(workspace, market, moment, due, next_run):
    timetable = Timetable.of(workspace, market)
    assert str(timetable.latest_due(at(moment))) == due
    assert timetable.next_run(at(moment)) == at(next_run)


@pytest.mark.parametrize(("time", "cron"), [("01:00", "0 1 * * 2-6"), ("19:30", "30 19 * * 1-5")])
def test_a_time_before_the_close_is_on_the_next_day(home, time, cron):
    assert Timetable.of(Workspace.load(home, {"schedule": {"jp": time}}), "jp").cron == cron


@pytest.mark.parametrize("time", ["25:00", "01:00+09:00", "01:00:30", 1])
def test_a_time_that_is_not_hours_and_minutes_is_refused(home, time):
    with pytest.raises(InputError, match=r"schedule\.jp"):
        Workspace.load(home, {"schedule": {"jp": time}})


def test_a_scheduled_run_takes_no_day(meigara):
    assert meigara("run", "--scheduled", "--date", "2026-02-13").code == 2


def test_a_lock_that_is_never_freed_is_announced(home, sink):
    settings = {"schedule": {"lock_wait_hours": 0}, "notify": {"urls": [sink.url]}}
    workspace = Workspace.load(home, settings)
    with workspace.lock("sync"), pytest.raises(StepError, match="locked by `sync`"):
        run_scheduled(workspace, "jp")
    assert len(sink.of_kind("failed")) == 1


@pytest.fixture
def fetching(live, sink):  # noqa: F811
    """A workspace fed by J-Quants, whose Friday is due at 16:00: before anything is published."""
    live.serve("jp", stocks=10, days=4, last=date(2025, 5, 16))
    live.configure(
        more=f'schedule.jp = "16:00"\nschedule.retry_minutes = 90\nnotify.urls = ["{sink.url}"]'
    )
    live.set_time("2025-05-16T16:00+09:00")
    return live


def test_a_source_is_waited_for_until_it_has_published(fetching, sink):
    run_scheduled(Workspace.load(fetching.home), "jp")
    assert at("2025-05-16T18:00+09:00") < clock.now() < at("2025-05-16T21:00+09:00")
    assert sink.titles == ["Meigara digest: jp 2025-05-16"]


def test_a_source_that_stays_down_is_announced_once_at_the_deadline(fetching, sink):
    fetching.jquants.fail("/v2", Answer(503))
    with pytest.raises(StepError, match="ingest"):
        run_scheduled(Workspace.load(fetching.home), "jp")
    assert clock.now() >= at("2025-05-16T21:00+09:00")
    assert sink.titles == ["Meigara failed: jp 2025-05-16"]


def test_a_wrong_key_is_not_waited_for(fetching, sink):
    (fetching.home / ".env").write_text("JQUANTS_API_KEY=not-the-key", "utf-8")
    with pytest.raises(StepError, match="JQUANTS_API_KEY"):
        run_scheduled(Workspace.load(fetching.home), "jp")
    assert clock.now() < at("2025-05-16T16:10+09:00")
    assert "not-the-key" not in sink.received[0].body
