import json

import pytest
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.markets import load_market

from meigara.learning.simulation import trials
from meigara.storage.access import writing

scenarios("backtests.feature")

SHORT = ("--top", 3, "--every", 5, "--from", "2026-01-05")


@pytest.fixture
def backtest(meigara):
    def run(*arguments):
        ran = meigara("backtest", *arguments, *SHORT, "--format", "json")
        assert ran.code == 0, ran.err
        return json.loads(ran.out)

    return run


@given("架空の市場を取り込んだだけのワークスペースがある")
def _(workspace):
    load_market(workspace, stocks=20, days=180)


@given("夜間の実行が書き込み中である", target_fixture="night")
def _(workspace):
    with writing(workspace, "run") as store, store.database.transaction():
        yield store


@when(parsers.parse("「{formula}」を日本語でバックテストする"), target_fixture="ran")
def _(meigara, formula):
    return meigara("backtest", formula, *SHORT, "--language", "ja")


@then("等金額との差、無作為のポートフォリオ、業種の寄与、開始日による幅が出る")
def _(ran):
    said = "".join(ran.out.split())
    for words in ("等金額との差", "ポートフォリオ1,000通り", "業種の偏り", "開始日を5通り"):
        assert words in said, ran.err


@then("グラフ付きのページが保存される")
def _(home):
    (page,) = (home / "data" / "backtests").glob("*.html")
    assert page.read_text(encoding="utf-8").count("<svg") >= 2


@when("終了日だけを変えて 2 回バックテストする", target_fixture="results")
def _(backtest):
    return [backtest("roe > ago(roe, 20) or pbr < 5", *to) for to in (("--to", "2026-01-28"), ())]


@then("短いほうの推移と売買は、長いほうの前半と同じである")
def _(results):
    short, long = results
    assert short["equity"][0] == {"date": "2026-01-05", "value": 1}
    assert short["total_return"] == pytest.approx(short["equity"][-1]["value"] - 1)
    assert short["trades"]
    for key in ("equity", "trades"):
        assert [pytest.approx(row) for row in short[key]] == long[key][: len(short[key])]


@when("「pbr < 5」と「PBR<5」と「pbr < 6」をバックテストする", target_fixture="results")
def _(backtest):
    return [backtest(formula) for formula in ("pbr < 5", "PBR<5", "pbr < 6")]


@then("試した数は順に 1、1、2 で、表に移した後も変わらない")
def _(results, night, home):
    assert [each["tried"] for each in results] == [1, 1, 2]
    trials.file_away(night)
    trials.file_away(night)
    assert not list((home / "data" / "backtests" / "tried").iterdir())
    assert trials.record(night, trials.Trial.of("another", "jp", None, "roe")) == (3, True)


@when("誤った式、コスト、期間を指定する", target_fixture="results")
def _(meigara):
    wrong = {
        "pbr": ["pbrr < 1"],
        "0.001": ["--cost", "nan"],
        "2026-02-13": ["--from", "2030-01-01"],
        "replay": ["--rank-by", "total"],
    }
    return {cause: meigara("backtest", *arguments) for cause, arguments in wrong.items()}


@then("どれも原因を示して断られ、記録は残らない")
def _(results, home):
    for cause, ran in results.items():
        assert (ran.code, cause in ran.err) == (2, True), ran.err
    assert not (home / "data" / "backtests").exists()
