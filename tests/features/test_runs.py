import logging
import shutil
from contextlib import ExitStack
from datetime import date, datetime

import polars as pl
import pytest
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.clocks import simulated_clock
from tests.support.markets import LAST, invent, load_market
from tests.support.views import results, rows

from meigara import clock
from meigara.market.tables import PRICES
from meigara.night.night import run_night
from meigara.sources.market_data import upsert
from meigara.storage import runs
from meigara.storage.access import writing
from meigara.workspace import Workspace

scenarios("runs.feature")


@pytest.fixture(scope="module")
def two_nights(tmp_path_factory):
    home = tmp_path_factory.mktemp("two-nights")
    (home / "meigara.toml").write_text('evaluator.backend = "rules"', encoding="utf-8")
    workspace = Workspace.load(home)
    load_market(workspace)
    for day in (4, 5):
        run_night(workspace, "jp", date(2026, 2, day))
    return home, results(workspace)


@given("架空の市場で 2026-02-04 と 2026-02-05 の実行が済んでいる", target_fixture="before")
def _(two_nights, home):
    shutil.copytree(two_nights[0], home)
    assert two_nights[1]["tiers"]
    return two_nights[1]


@when(parsers.re(r"(?P<day>[\d-]+) を(?P<forced>強制)?実行する"), target_fixture="ran")
def _(meigara, day, forced):
    return meigara("run", "--direct", "--date", day, *["--force"] * bool(forced))


@when(parsers.parse("{day} の株価を訂正して強制実行する"))
def _(meigara, workspace, day):
    bars = invent().prices.filter(date=date.fromisoformat(day)).head(20)
    with writing(workspace, "test") as store:
        upsert(store, "jp", PRICES, bars.with_columns(pl.col("open", "high", "low", "close") * 1.2))
    assert meigara("run", "--direct", "--date", day, "--force").code == 0


@given(parsers.parse("1銘柄だけ {day} の株価がある"))
def _(workspace, day):
    bar = invent().prices.filter(date=LAST).head(1).with_columns(date=date.fromisoformat(day))
    with writing(workspace, "test") as store:
        upsert(store, "jp", PRICES, bar)


@given(parsers.parse("{one} と {other} にデータ不足で失敗した記録がある"))
def _(workspace, one, other):
    with writing(workspace, "test") as store:
        for day in map(date.fromisoformat, (one, other)):
            runs.record(store, runs.Run("jp", day, "running", False, "night", "rules", clock.now()))
            runs.fail(store, "jp", day, "check data", "Coverage is too low.")


@when(parsers.parse("別のプロセスが終わる前に {day} の実行を始める"), target_fixture="ran")
def _(meigara, workspace, day, monkeypatch):
    with ExitStack() as other:
        other.enter_context(workspace.lock("sync"))
        # The other process ends once the run has said that it waits.
        ending = [lambda record: other.close() or True]
        monkeypatch.setattr(logging.getLogger("meigara.night.night"), "filters", ending)
        return meigara("run", "--direct", "--date", day)


@then("誰を待っているかが伝えられた")
def _(caplog):
    assert "locked by `sync`" in caplog.text and "gives up after 6 hours" in caplog.text


@when(parsers.parse("別のプロセスがロックを持ち続ける間に {day} を実行する"), target_fixture="ran")
def _(meigara, workspace, day, monkeypatch):
    monkeypatch.setenv("MEIGARA_SCHEDULE__LOCK_WAIT_HOURS", "0.00002")
    with workspace.lock("sync"):
        return meigara("run", "--direct", "--date", day)


@when(parsers.parse("{day} の夜に日付を指定せず実行する"), target_fixture="ran")
def _(meigara, day):
    with simulated_clock(datetime.fromisoformat(f"{day}T22:00+09:00")):
        return meigara("run", "--direct")


@then(parsers.parse("出力は「{words}」を含み、終了コードは {code:d} である"))
def _(ran, words, code):
    assert words in ran.out + ran.err
    assert ran.code == code


@then("保存された結果は変わらない")
def _(workspace, before):
    assert results(workspace) == before


@then(parsers.parse("変わるのは {views} だけである"))
def _(workspace, before, views):
    changed = [name for name, now in results(workspace).items() if now != before[name]]
    assert changed == views.split(", ")


@then(parsers.parse("{day} のレポートは {count:d} 版ある"))
def _(workspace, day, count):
    assert rows(workspace, f"SELECT count(*) FROM reports WHERE date = '{day}'") == [(count,)]


@then(parsers.parse("{what}日は {days} 日である"))
def _(workspace, what, days):
    source = {
        "完了した": "runs WHERE status = 'completed'",
        "記録のある": "runs",
        "評価対象を選んだ": "selections",
    }[what]
    found = rows(workspace, f"SELECT DISTINCT day(date) FROM {source} ORDER BY 1")
    assert ", ".join(str(day) for (day,) in found) == days
