from datetime import date

import pytest
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.screening import DAY, Screened

from meigara import query
from meigara.storage.access import writing

scenarios("theses.feature")


@pytest.fixture
def change(workspace):
    def apply(do):
        with writing(workspace, "test") as store:
            market = Screened(workspace, store)
            do(market)
            market.save()

    return apply


def days_of(home, sql):
    return " ".join(map(str, query(sql, home=home).to_series()))


@given("ROEが10%で株価が1000円の銘柄がある")
def _(change, home):
    def build(market):
        days = market.sound_company()
        for at, day in enumerate(days):
            market.bar(day, 1000, volume=1e6 + at)

    change(build)
    (home / "meigara.toml").write_text('evaluator.backend = "rules"\n', encoding="utf-8")


@given(parsers.parse('投資理由 "{text}" と条件 "{formula}" を追加した'))
def _(meigara, text, formula):
    assert meigara("thesis", "add", "1001", text, "--unless", formula).code == 0


@when(parsers.parse('投資理由 "{text}" と条件 "{formula}" を追加する'), target_fixture="ran")
def _(meigara, text, formula):
    return meigara("thesis", "add", "1001", text, "--unless", formula)


@given(parsers.parse("{day} の決算でROEが4%になる"))
def _(change, day):
    change(lambda market: market.report(day, "2025-01-01", "2025-12-31", net_income=2e8))


@given(parsers.parse('株価が {first} から "{closes}" と動く'))
def _(change, first, closes):
    def move(market):
        days = market.calendar.days(date.fromisoformat(first), DAY)
        for day, close in zip(days, closes.split(), strict=True):
            market.bar(day, float(close))

    change(move)


@when("その銘柄の投資理由を削除する")
def _(meigara):
    assert meigara("thesis", "remove", "1001").code == 0


@when(parsers.parse("{first} から {last} まで毎晩実行する"))
def _(meigara, workspace, first, last):
    for day in workspace.market("jp").calendar.days(*map(date.fromisoformat, (first, last))):
        ran = meigara("run", "--direct", "--market", "jp", "--date", day)
        assert ran.code == 0, ran


@then(parsers.parse('自分の条件が該当した日は "{days}" である'))
def _(home, days):
    assert days_of(home, "SELECT fired_on FROM tripwires WHERE author = 'user'") == days


@then(parsers.re('見直し条件のイベントの日は "(?P<days>.*)" である'))
def _(home, days):
    assert days_of(home, "SELECT date FROM events WHERE kind = 'tripwire' ORDER BY 1") == days


@then(parsers.parse('投資理由の一覧に "{text}" と出る'))
def _(meigara, text):
    assert text in meigara("thesis", "list").out


@then(parsers.parse('"{text}" と言われ、投資理由は残らない'))
def _(ran, home, text):
    assert (ran.code, text in ran.err) == (2, True)
    assert query("FROM theses", home=home).is_empty()
