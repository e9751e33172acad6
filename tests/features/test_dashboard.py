import json
import shutil

import polars as pl
import pytest
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.dashboard import EVE, draw, scene, tokyo  # noqa: F401
from tests.support.markets import LAST

from meigara.night.night import run_night
from meigara.render.numbers import Numbers
from meigara.web.routes import ROUTES
from meigara.workspace import Workspace

scenarios("dashboard.feature")


@pytest.fixture
def home(scene):  # noqa: F811
    return scene.home


@pytest.fixture
def sql(meigara):
    return lambda query: json.loads(meigara("sql", query, "--format", "json").out)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@given("夜間処理を終えたワークスペースのダッシュボードを開いている", target_fixture="page")
def _(home):
    return draw(home, language="ja")


@when("順位が落ちたウォッチ銘柄をクリックする", target_fixture="page")
def _(page, scene):  # noqa: F811
    return page.click(f"★ {scene.raiser}")


@when("売買代金の足りない銘柄を検索する", target_fixture="page")
def _(home, sql):
    thin = f"market = 'jp' AND date = '{LAST}' AND fail_reason = 'low_traded_value'"
    name = sql(f"FROM quant_scores WHERE {thin}")[0]["name"]
    return draw(home, "stock", code=name, language="ja")


@when(parsers.parse("「{text}」をクリックする"), target_fixture="page")
def _(page, text):
    return page.click(text)


@when("別の処理がロックを持つ間にすべてのページを開く", target_fixture="before")
def _(home, scene):  # noqa: F811
    with Workspace.load(home).lock("run"):
        before = contents(home)
        for name in ROUTES:
            assert "locked" not in draw(home, name, code=scene.raiser).text
    return before


@when("米国株の成績を開いたまま、次の夜間処理が終わる", target_fixture="page")
def _(home, tmp_path):
    copy = shutil.copytree(home, tmp_path / "copy")
    page = draw(copy, "scorecard", market="us")
    assert str(EVE) not in page.text
    run_night(Workspace.load(copy, {"evaluator": {"backend": "rules"}}), "us", EVE)
    return draw(copy, "scorecard", market="us")


@then("前日と今日の順位と、誰に抜かれたかが分かる")
def _(page, sql, scene):  # noqa: F811
    own = f"track = 'model' AND code = '{scene.raiser}'"
    before, now = (row["rank"] for row in sql(f"FROM tiers WHERE {own} ORDER BY date"))
    assert before < now
    assert f"{before}位→{now}位" in page.text
    assert "銘柄が新規に入りました" in page.text


@then("株価のグラフは最初の取引日から今日までで、決算発表の日にはどれも印がある")
def _(page, scene):  # noqa: F811
    traded = tokyo().prices.filter(pl.col("close") > 0, code=scene.raiser)["date"]
    (first, *_), *_, (last, *_) = page.charts[0]["series"][0]["points"]
    assert (first, last) == (str(traded.min()), str(LAST))
    reports = tokyo().statements.filter(code=scene.raiser).drop_nulls("period_end")
    days = reports.group_by("period_end").agg(pl.min("disclosed_on"))["disclosed_on"]
    marked = {mark["x"] for mark in page.charts[0]["marks"] if "決算" in mark["text"]}
    assert marked == {str(day) for day in days if traded.min() <= day <= LAST} != set()


@then("最新の通期の売上高は、開示されたとおりである")
def _(page, scene):  # noqa: F811
    is_year = (pl.col("period_end") - pl.col("period_start")).dt.total_days() > 360
    year = tokyo().statements.filter(is_year, code=scene.raiser).row(-1, named=True)
    row = next(row for row in page.rows if row["name"] == str(year["period_end"]))
    assert row["cells"][1].startswith(Numbers("ja", "JPY").money(year["sales"]))


@then("同じ業種で時価総額がいちばん近い会社と比べてある")
def _(page, sql, scene):  # noqa: F811
    day = f"(FROM quant_scores WHERE market = 'jp' AND date = '{LAST}')"
    nearest = sql(
        f"""SELECT peer.code FROM {day} own JOIN {day} peer USING (sector)
            WHERE own.code = '{scene.raiser}' AND peer.market_cap > 0
            ORDER BY abs(ln(peer.market_cap / own.market_cap)) LIMIT 6"""
    )
    assert page.codes()[-6:] == [row["code"] for row in nearest]


@then(parsers.parse("「{text}」と表示される"))
def _(page, text):
    assert text in page.text


@then(parsers.parse("予想を倍にした会社だけが「{change}」と並ぶ"))
def _(page, scene, change):  # noqa: F811
    assert page.codes() == [scene.raiser]
    assert page.rows[0]["cells"][-1].startswith(change)


@then("コマンドの scorecard と同じ答えが表示される")
def _(page, meigara, tmp_path):
    printed = meigara("scorecard", "--market", "jp", "--language", "ja", "--out", tmp_path).out
    # The terminal wraps its lines. The first long sentence after the title's is the verdict.
    sentences = "".join(printed.split()).split("。")
    verdict = next(sentence for sentence in sentences if "まだ" in sentence)
    assert verdict[-25:] in "".join(page.text.split())


@then("ワークスペースのファイルは変わっていない")
def _(home, before):
    assert contents(home) == before
