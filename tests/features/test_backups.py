import shutil
from datetime import UTC, date, datetime, time

import polars as pl
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.clocks import simulated_clock

from meigara.market.tables import PRICES
from meigara.sources.market_data import upsert
from meigara.storage.access import reading, writing
from meigara.storage.as_of import AsOf
from meigara.storage.backups.backup import back_up
from meigara.workspace import Workspace

scenarios("backups.feature")


def archives(workspace):
    """By the day in each one's name."""
    paths = sorted((workspace.home / "backups").glob("*.zip"))
    return [(date.fromisoformat(path.name[8:16]), path) for path in paths]


def stored_days(workspace):
    with reading(workspace) as store:
        return AsOf(store, workspace.market("jp"), date.max).prices()["date"].to_list()


@given(
    parsers.parse("日次{daily:d}、週次{weekly:d}、月次{monthly:d}の世代を残す設定である"),
    target_fixture="workspace",
)
def keeping(home, daily, weekly, monthly):
    keep = {"recent": 1, "daily": daily, "weekly": weekly, "monthly": monthly}
    return Workspace.load(home, {"backup": {"keep": keep}})


@when(parsers.parse("{first} から {last} まで、毎晩株価を取り込んでバックアップする"))
def nights(workspace, first, last):
    for day in workspace.market("jp").calendar.days(*map(date.fromisoformat, (first, last))):
        evening = datetime.combine(day, time(10), UTC)
        with simulated_clock(evening), writing(workspace, "test") as store:
            upsert(store, "jp", PRICES, pl.DataFrame({"code": "1A01", "date": day, "close": 500}))
            back_up(workspace, store, only_if_missing=False)


@when("途中で切れたバックアップを復元しようとする", target_fixture="refusal")
def restoring_a_cut_archive(workspace, meigara):
    _, oldest = archives(workspace)[0]
    oldest.write_bytes(oldest.read_bytes()[:-100])
    return meigara("restore", oldest)


@then(parsers.parse("残るのは {days} のバックアップである"))
def kept(workspace, days):
    assert [f"{day:%m-%d}" for day, _ in archives(workspace)] == days.split("、")


@then("どのバックアップからも、その晩の株価を復元できる")
def each_restores(workspace, meigara):
    calendar, first = workspace.market("jp").calendar, stored_days(workspace)[0]
    for day, path in archives(workspace):
        shutil.rmtree(workspace.data_dir)
        assert meigara("restore", path).code == 0
        assert stored_days(workspace) == calendar.days(first, day)


@then(parsers.parse("壊れていると告げられ、データは {day} のままである"))
def refused(workspace, refusal, day):
    assert (refusal.code, "damaged" in refusal.err) == (2, True)
    assert str(stored_days(workspace)[-1]) == day


@when("データベースが空になったあと、初期化しようとする", target_fixture="refusal")
def initialising_an_emptied_store(workspace, meigara):
    (workspace.data_dir / "meigara.sqlite3").write_bytes(b"")
    return meigara("init")


@then("最新のバックアップが名指しされ、株価のファイルは残っている")
def backup_is_named(workspace, refusal):
    assert (refusal.code, str(archives(workspace)[-1][1]) in refusal.err) == (1, True)
    assert pl.read_parquet(workspace.data_dir / "parquet/prices/jp")["date"].n_unique() == 2


@when(parsers.parse("{day} の株価を取り込んだあと、1月のファイルが壊れる"))
def later_work_then_damage(workspace, day):
    with writing(workspace, "test") as store:
        bar = {"code": "1A01", "date": date.fromisoformat(day), "close": 500}
        upsert(store, "jp", PRICES, pl.DataFrame(bar))
    for january in workspace.data_dir.glob("parquet/prices/jp/2026-01-*"):
        january.write_bytes(january.read_bytes()[:-1])


@then(parsers.parse("問い合わせは拒否され、修復すれば {count:d} 日分の株価が読める"))
def repaired(workspace, meigara, count):
    assert "restore --repair" in meigara("sql", "FROM prices").err
    assert meigara("restore", "--repair").code == 0
    assert len(stored_days(workspace)) == count
