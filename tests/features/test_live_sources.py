from datetime import date

from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.live import live  # noqa: F401
from tests.support.views import rows

scenarios("live_sources.feature")

COMMANDS = {
    "夜間処理を実行する": "run --direct",
    "東京の夜間処理を実行する": "run --direct --market jp",
    "東京のデータを取得する": "sync --market jp",
}


@given(parsers.parse("東京と米国のサービスに {day} までのデータがある"), target_fixture="services")
def services(live, day):  # noqa: F811
    for market in ("jp", "us"):
        live.serve(market, stocks=4, days=4, last=date.fromisoformat(day))
    return live


@given("J-Quants が鍵を受け付けない")
def wrong_key(services):
    services.configure(key="an-expired-key")


@given("J-Quants の契約は Free プランである")
def free_plan(services):
    services.configure(plan="free")
    services.jquants.per_minute, services.jquants.delay_days = 5, 84


@given("J-Quants の契約に TOPIX が含まれていない")
def no_topix(services):
    services.jquants.plan = "free"


@when("Light プランに変更する")
def light_plan(services):
    services.configure(plan="light")


@when(parsers.parse("日本時間 {day} {hour} に{action}"), target_fixture="ran")
def command(services, meigara, day, hour, action):
    services.set_time(f"{day}T{hour}+09:00")
    return meigara(*COMMANDS[action].split())


@then(parsers.parse("終了コードは {code:d} である"))
def exit_code(ran, code):
    assert ran.code == code, ran.err


@then(parsers.parse('出力に "{words}" とある'))
def output(ran, words):
    assert words in ran.out + ran.err


@then(parsers.parse('順位は "{days}" にだけある'))
def scored_days(workspace, days):
    found = rows(workspace, "SELECT DISTINCT market, date FROM quant_scores ORDER BY ALL")
    assert ", ".join(f"{market} {day}" for market, day in found) == days
