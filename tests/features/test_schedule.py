import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime

import polars as pl
import pytest
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.clocks import simulated_clock
from tests.support.crashes import state_of
from tests.support.markets import invent
from tests.support.unattended import FOUR_SLOTS, copy_of, outside_world
from tests.support.views import rows

from meigara import clock
from meigara.market.tables import PRICES
from meigara.night.schedule.scheduled import run_scheduled
from meigara.sources.market_data import upsert
from meigara.storage.access import writing

scenarios("schedule.feature")
FIRST = date(2026, 1, 28)


def in_tokyo(moment):
    return datetime.fromisoformat(f"{moment}+09:00")


def market():
    return invent(stocks=20, days=145)


def deliver(workspace, day, share=1):
    """Import the market up to `day`, with only a share of that day's prices."""
    day, prices = date.fromisoformat(str(day)), market().prices
    last = prices.filter(date=day)
    prices = pl.concat([prices.filter(pl.col("date") < day), last.head(int(share * last.height))])
    with writing(workspace, "import") as store:
        for table, stored in (market().tables() | {PRICES: prices}).items():
            upsert(store, "jp", table, stored)


@pytest.fixture(scope="module")
def outside():
    with outside_world() as world:
        yield world


@pytest.fixture(scope="module")
def first_night(outside, tmp_path_factory):
    workspace = outside.workspace(tmp_path_factory.mktemp("first-night"), FOUR_SLOTS)
    deliver(workspace, FIRST)
    with simulated_clock(in_tokyo("2026-01-29 01:00")):
        run_scheduled(workspace, "jp")
    return workspace


@pytest.fixture
def time():
    with simulated_clock(in_tokyo("2026-01-29 09:00")) as simulated:
        yield simulated


@given("2026-01-28 の夜まで、予定どおり実行されている", target_fixture="workspace")
def _(first_night, outside, home, time):
    outside.forget()
    return copy_of(first_night, home)


@given(parsers.parse("株価は {day} まで届いている"))
@when(parsers.parse("株価が {day} まで届く"))
def _(workspace, day):
    deliver(workspace, day)


@given(parsers.parse("{day} の株価は半分だけ届いている"))
def _(workspace, day):
    deliver(workspace, day, share=0.5)


@given(parsers.parse("{day} の株価は {hour} に取り込まれる"))
def _(workspace, monkeypatch, day, hour):
    sleep = clock.sleep

    def while_it_sleeps(seconds):
        before = clock.now()
        sleep(seconds)
        if before < in_tokyo(f"2026-01-30 {hour}") <= clock.now():
            deliver(workspace, day)  # refused, if the run had kept the lock

    monkeypatch.setattr(clock, "sleep", while_it_sleeps)


@when(parsers.parse("{moment} に、予定の実行が始まる"))
def _(meigara, time, moment):
    time.now = in_tokyo(moment)
    ran = meigara("run", "--scheduled", "--direct")
    assert ran.code == 0, ran.err


@when(parsers.parse("{moment} に、予定の実行が {count:d} つ同時に始まる"))
def _(workspace, time, moment, count):
    time.now = in_tokyo(moment)
    with ThreadPoolExecutor(count) as pool:
        ended = pool.map(run_scheduled, [workspace] * count, ["jp"] * count)
    assert sorted(result.status for result in ended) == ["completed"] + ["skipped"] * (count - 1)


@when("バックアップを取り、data フォルダーを消して復元する", target_fixture="undisturbed")
def _(meigara, workspace, tmp_path):
    undisturbed = copy_of(workspace, tmp_path / "undisturbed")
    archive = meigara("backup").out.splitlines()[-1]
    shutil.rmtree(workspace.data_dir)
    assert meigara("restore", archive).code == 0
    return undisturbed


@then("結果は、何も失わなかったワークスペースと同じである")
def _(workspace, undisturbed, outside):
    run_scheduled(undisturbed, "jp")
    assert state_of(workspace) == state_of(undisturbed)
    restored, other = outside.sink.received
    assert restored.body == other.body


@then(parsers.parse("{day} までの営業日はすべて完了している"))
def _(workspace, day):
    completed = rows(workspace, "SELECT date FROM runs WHERE status = 'completed' ORDER BY 1")
    assert completed == [(d,) for d in market().days if FIRST <= d <= date.fromisoformat(day)]


@then(parsers.parse("モデルに支払ったのは {day} の分だけである"))
def _(workspace, outside, day):
    assert len(outside.claude.sent("scorer")) == 4
    paid = rows(workspace, f"SELECT DISTINCT date FROM llm_calls WHERE date > '{FIRST}'")
    assert paid == [(date.fromisoformat(day),)]


@then(parsers.parse("届いた通知は {messages} である"))
def _(outside, messages):
    titles = [title.removeprefix("Meigara ").replace(": jp", "") for title in outside.sink.titles]
    assert titles == messages.split("、")


@then("通知は届かない")
def _(outside):
    assert outside.sink.titles == []


@then(parsers.parse("実行は {hour} に終わる"))
def _(hour):
    assert clock.now() == in_tokyo(f"2026-01-30 {hour}")
