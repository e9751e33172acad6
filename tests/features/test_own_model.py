import json
from datetime import date, datetime

import pytest
from pytest_bdd import given, scenarios, then, when
from tests.support.clocks import simulated_clock
from tests.support.markets import LAST, load_market
from tests.support.rubrics import OWN, write_rubric
from tests.support.views import rows

from meigara.night.night import run_night
from meigara.workspace import Workspace

scenarios("own_model.feature")
EVE = date(2026, 2, 12)


@pytest.fixture(autouse=True)
def _tonight():
    with simulated_clock(datetime.fromisoformat(f"{LAST}T20:00+09:00")):
        yield


def top(meigara):
    listed = json.loads(meigara("top", "--format", "json", "--limit", 100).out)
    return {row["code"]: row["score_origin"] for row in listed if row["rank"]}


def said(ran):
    return " ".join(ran.out.split())


@given("ルール評価で一晩が終わっている")
def _(workspace, home):
    load_market(workspace, stocks=45, days=130)
    slots = "markets.jp.slots = { event = 0, overdue = 2, discovery = 4, revival = 0 }"
    (home / "meigara.toml").write_text(f'evaluator.backend = "rules"\n{slots}', "utf-8")
    run_night(Workspace.load(home), "jp", EVE)


@given("過去の評価を取り込んである", target_fixture="codes")
def _(workspace, meigara, tmp_path):
    codes = load_market(workspace, stocks=45, days=130).listings["code"].unique().sort()[:12]
    days = [*["2026-02-10"] * 9, "2026-02-12", LAST, "2023-01-10"]
    lines = (
        f"{code},{day},{50 + n},mine" for n, (code, day) in enumerate(zip(codes, days, strict=True))
    )
    (file := tmp_path / "evaluations.csv").write_text(
        "code,date,business_score,model\n" + "\n".join(lines)
    )
    assert meigara("import", "--market", "jp", file).code == 0
    return codes.to_list()


@when("自分の評価基準を置く")
def _(home):
    write_rubric(home)


@when("次の晩を実行する")
def _(home):
    run_night(Workspace.load(home), "jp", LAST)


@when("取り込んだ評価で再生する")
def _(meigara):
    ran = meigara("replay", "--market", "jp", "--imported", "--from", "2026-02-10", "--to", LAST)
    assert ran.code == 0, ran.err


@then("ランキングは、すべての事業スコアが以前の基準によると告げる")
def _(meigara):
    ranked = top(meigara)
    assert set(ranked.values()) == {"older"}
    assert f"{len(ranked)} of the {len(ranked)} business scores were made under an older" in said(
        meigara("top")
    )
    explained = said(meigara("explain", next(iter(ranked))))
    assert "Made under rules-v2, which is no longer in use" in explained
    assert "/25" in explained


@then("以前の基準の銘柄が再評価され、新しい版には基準のハッシュが入る")
def _(workspace, meigara):
    again = rows(
        workspace,
        f"""SELECT code, detail, prompt_version FROM selections JOIN evaluations USING (date, code)
            WHERE date = '{LAST}' AND reason = 'overdue'""",
    )
    assert [(why, version[:20]) for _, why, version in again] == [
        ("older_version", "rules-v2+rubric-own@")
    ] * 2
    assert top(meigara)[again[0][0]] == "current"
    assert "/40" in meigara("explain", again[0][0]).out


@then("成績表は両方の版を挙げる")
def _(meigara):
    card = said(meigara("scorecard"))
    assert all(each in card for each in ("several models or versions", "rules-v2:", "rubric-own@"))


@then("評価基準はバックアップから戻せる")
def _(meigara, home):
    (home / "rubric.toml").unlink()
    newest = max(home.rglob("*.zip"), key=lambda path: path.stat().st_mtime_ns)
    assert "Put back your rubric" in meigara("restore", newest).out
    assert (home / "rubric.toml").read_text("utf-8") == OWN


@then("翌営業日を迎えた期限内の評価だけが、取り込みの印付きで順位に入る")
def _(workspace, meigara, codes):
    assert rows(workspace, "SELECT code FROM tiers ORDER BY code") == [
        (code,) for code in codes[:10]
    ]
    ranked = top(meigara)
    assert set(ranked.values()) == {"imported"}
    assert "‡" in meigara("top").out
    assert "‡ 9 of the 9 business scores were imported" in said(meigara("screen", "total > 0"))
    assert "‡" not in meigara("screen", "close > 0").out
    explained = said(meigara("explain", next(iter(ranked))))
    assert ("Imported, dated" in explained, "Sources read" in explained) == (True, False)


@then("モデルの成績にも費用にも数えられない")
def _(workspace, meigara):
    assert (
        rows(workspace, "SELECT * FROM shadow_scores")
        == rows(workspace, "SELECT * FROM llm_calls")
        == []
    )
    assert "12 imported evaluations are no part of it" in said(meigara("scorecard"))


@then("各評価は日付の翌営業日から順位に入る")
def _(workspace):
    # The 11th is a holiday.
    query = "SELECT date, track, count(*) FROM tiers GROUP BY ALL ORDER BY date"
    assert rows(workspace, query) == [(EVE, "imported", 9), (LAST, "imported", 10)]


@then("成績表は、ファイルの日付を前提にしていると断る")
def _(meigara):
    assert "The result rests on the dates in your file" in said(meigara("scorecard"))
