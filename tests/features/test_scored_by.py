import json
import shutil
from datetime import date

import pytest
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.markets import load_market

from meigara import query
from meigara.night.night import run_night
from meigara.pages.company.explanation import read_explanation
from meigara.pages.ranking import read_ranking
from meigara.pages.stored_day import StoredDay
from meigara.screening import scored_by
from meigara.storage.access import reading
from meigara.workspace import Workspace

scenarios("scored_by.feature")

RULES = 'evaluator.backend = "rules"\n'
WEIGHTS = "screening.weights = { value = 0, quality = 0.55 }\n"
METRIC = 'screening.metrics.book_to_price.pillar = "none"\n'
CHANGES = {
    "柱の重みを変える": WEIGHTS,
    "割安の指標を外す": METRIC,
    "評価の枠を変える": "markets.jp.slots.discovery = 3\n",
    "割安の重みを0にし、指標と足切りも変える": WEIGHTS
    + METRIC
    + "screening.min_peers = 1000\nmarkets.jp.filters.min_market_cap = 1e15\n",
}


def explanations(home, day):
    workspace = Workspace.load(home)
    with reading(workspace) as store:
        market = workspace.market("jp")
        today = StoredDay.of(store, market, workspace.settings, date.fromisoformat(day))
        ranking = read_ranking(today)
        some = {stock.code for stock in (*ranking.stocks[:4], ranking.stocks[-1])}
        return [read_explanation(today, code, ranking=ranking) for code in sorted(some)]


@pytest.fixture(scope="module")
def two_nights(tmp_path_factory):
    home = tmp_path_factory.mktemp("scored-by")
    (home / "meigara.toml").write_text(RULES, encoding="utf-8")
    workspace = Workspace.load(home)
    load_market(workspace, stocks=30)
    for day in (4, 5):
        run_night(workspace, "jp", date(2026, 2, day))
    return home


@given("架空の市場で 2026-02-04 と 2026-02-05 の実行が済んでいる")
def _(two_nights, home):
    shutil.copytree(two_nights, home)


@when(parsers.parse("設定「{change}」を書く"))
def _(home, change):
    (home / "meigara.toml").write_text(RULES + CHANGES[change], encoding="utf-8")


@when("計算方法の版が上がる")
def _(monkeypatch):
    monkeypatch.setattr(scored_by, "METHOD_VERSION", scored_by.METHOD_VERSION + 1)


@when(parsers.re(r"(?P<day>[\d-]+) を(?P<forced>強制)?実行する"), target_fixture="night")
def _(home, day, forced):
    return run_night(Workspace.load(home), "jp", date.fromisoformat(day), force=bool(forced))


@then(parsers.parse("{day} の説明は、どの銘柄でも前と同じである"))
def _(two_nights, home, day):
    now = explanations(home, day)
    assert now == explanations(two_nights, day)
    assert now[0].pillars[0].weight == 0.3


@then(parsers.parse("記録された設定は {count:d} 通りである"))
def _(home, count):
    with reading(Workspace.load(home)) as store:
        assert store.database.value("SELECT count(*) FROM scoring_settings") == count


@then(parsers.parse("成績表に「{sentence}」と出る"))
def _(meigara, sentence):
    assert sentence in " ".join(meigara("scorecard").out.split())


@then(parsers.re(r"ゲートの未確認の変化は(ない|「(?P<day>.+)」である)"))
def _(meigara, day):
    (gate,) = json.loads(meigara("gate", "--format", "json").out)
    (line,) = (line for line in gate["lines"] if line["name"] == "breaks")
    assert line["figures"]["unreviewed"] == ([day] if day else [])


@then(parsers.parse("{day} のダイジェストと首位の説明は、割安の採点が変わったと告げる"))
def _(meigara, home, night, day):
    leader = next(each.stock for each in explanations(home, day) if each.stock.move)
    for text in (night.report.digest, meigara("explain", leader.code).out, meigara("top").out):
        assert "The scoring of value has changed since" in " ".join(text.split())


@then(parsers.parse("{day} の動きの原因に挙がるのはモメンタムの指標だけである"))
def _(home, day):
    assert {part for each in explanations(home, day) for part in each.drivers} == {"momentum"}


@then(parsers.parse("{day} の定量スコアの指標に {metric} はなく、総合スコアの指標にはある"))
def _(home, day, metric):
    sql = f"SELECT settings, totals_settings FROM run_settings WHERE date = '{day}'"
    stored = query(sql, home=home).row(0)
    assert [metric in json.loads(each)["metrics"] for each in stored] == [False, True]
