import json
from pathlib import Path
from statistics import mean

import pytest
from pytest_bdd import given, parsers, scenarios, then, when
from scipy.stats import spearmanr
from tests.support.learning import copy_planted
from tests.support.views import query, results, rows

from meigara.signals import ichimoku

scenarios("signals.feature")


def ranking(workspace, day):
    return results(workspace, f"date = '{day}'", ("quant_scores", "tiers", "shadow_scores"))


def report_of(ran):
    return Path(ran.out.split("Report: ")[1].splitlines()[0]).read_text(encoding="utf-8")


@given("架空の市場を一年近く再生してある", target_fixture="latest")
def _(tmp_path_factory, home):
    return copy_planted(tmp_path_factory, home)[-4]


@given("一目均衡表の計算に誤りがある")
def _(monkeypatch):
    monkeypatch.setattr(ichimoku, "_BASE", 13)


@when(parsers.parse("段階を {stage:w} にする"))
def set_stage(monkeypatch, stage):
    monkeypatch.setenv("MEIGARA_SIGNALS__ICHIMOKU", stage)


@when("段階を shown にして最新の日を強制実行する", target_fixture="ran")
def _(meigara, workspace, latest, monkeypatch):
    before = ranking(workspace, latest)
    set_stage(monkeypatch, "shown")
    ran = meigara("run", "--direct", "--date", latest, "--force")
    assert ran.code == 0
    ran.before = before
    return ran


@when("ichimoko という名前で段階を設定する", target_fixture="ran")
def _(meigara, monkeypatch):
    monkeypatch.setenv("MEIGARA_SIGNALS__ICHIMOKO", "shown")
    return meigara("gate")


@then("一目均衡表は毎日保存されていて、検証に通る")
def _(meigara, workspace):
    assert rows(workspace, "SELECT date FROM runs EXCEPT SELECT date FROM ichimoku") == []
    ran = meigara("verify", "ichimoku")
    assert (ran.code, ran.out.count("  ok  ")) == (0, 4)
    assert "720 of 720 values agree, for 30 stocks" in ran.out


@then("銘柄の説明にも成績表にも一目均衡表は出ない")
def _(meigara, workspace):
    ((code,),) = rows(workspace, "SELECT min(code) FROM tiers")
    for ran in (meigara("explain", code), meigara("scorecard")):
        assert ran.code == 0
        assert "Ichimoku" not in ran.out


@then("レポートに一目均衡表が出る")
def _(ran):
    assert "monthly needs more history" in report_of(ran)


@then("点数と順位は変わっていない")
def _(workspace, latest, ran):
    assert ran.before["tiers"]
    assert ranking(workspace, latest) == ran.before


@then("警告が出て、レポートに一目均衡表は出ない")
def _(ran):
    assert "ichimoku failed its checks" in ran.out
    assert "monthly needs more history" not in report_of(ran)


@then("検証は失敗し、食い違った値を示す")
def _(meigara):
    ran = meigara("verify", "ichimoku")
    assert ran.code == 1
    assert "FAILED Day-to-day consistency" in ran.out
    assert "daily_base: stored" in ran.out.split("FAILED Worked cases")[1]


@then("成績表の日足の IC は、保存された行から求めた順位相関の平均である")
def _(meigara, workspace):
    pairs = query(
        workspace,
        """SELECT date, daily_score, excess_return
           FROM ichimoku JOIN outcomes USING (date, code) JOIN quant_scores USING (date, code)
           WHERE horizon = 20 AND hard_pass = 1""",
    ).drop_nulls()
    ics = [spearmanr(day.drop("date").to_numpy()).statistic for day in pairs.partition_by("date")]
    (card,) = json.loads(meigara("scorecard", "--format", "json").out)
    (line,) = (line for line in card["quant"]["ics"] if line["name"] == "ichimoku.daily_score")
    assert (line["ic"]["days"], line["ic"]["mean"]) == (len(ics), pytest.approx(mean(ics)))


@then("使える名前を示して終了コード 2 で終わる")
def _(ran):
    assert ran.code == 2
    assert "there is no signal ichimoko, only ichimoku" in ran.err
