import pytest
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.markets import load_market
from tests.support.model_rig import rig  # noqa: F401
from tests.support.views import rows

scenarios("first_pass.feature")

PASSING = "SELECT code FROM quant_scores WHERE hard_pass = 1 ORDER BY quant_score DESC, code"


@given("データを取り込んだだけで、夜間処理は一度も実行していない")
def _(workspace):
    load_market(workspace, stocks=50, days=130)
    (workspace.home / "meigara.toml").write_text('evaluator.backend = "rules"', encoding="utf-8")


@when("rules で一括評価をしてから、夜間処理を実行する")
def _(meigara):
    assert meigara("first-pass").code == 0
    assert meigara("run", "--direct").code == 0


@then("条件を満たす銘柄すべてに順位が付き、検証も通る")
def _(workspace, meigara):
    passing = rows(workspace, PASSING)
    assert len(passing) > 30
    assert set(rows(workspace, "SELECT code FROM tiers WHERE rank > 0")) == set(passing)
    assert rows(workspace, "SELECT DISTINCT is_first_pass FROM evaluations") == [(True,)]
    assert meigara("verify").code == 0
    assert "no passing stock waits" in meigara("status").out


@given("モデルで評価するワークスペースがある", target_fixture="order")
def _(rig, meigara):  # noqa: F811
    rig.complete_without_a_key()
    *others, worst = (code for (code,) in rows(rig.workspace, PASSING))
    assert meigara("watch", "add", worst).code == 0
    return [worst, *others]


@when("承認せずに一括評価を実行する", target_fixture="ran")
def _(meigara):
    return meigara("first-pass")


@then("費用の見込みが表示され、リクエストは送られない")
def _(ran, rig):  # noqa: F811
    assert (ran.code, "Likely cost: $" in ran.out, "--yes" in ran.err) == (2, True, True)
    assert rig.claude.requests == []


@when(parsers.parse("上限を {usd} ドルにして一括評価を実行する"))
def _(meigara, usd):
    ran = meigara("first-pass", "--yes", "--max-usd", usd)
    assert (ran.code, "--max-usd leaves no room" in " ".join(ran.out.split())) == (0, True)


@then(parsers.parse("請求は {usd:f} ドル以下で、ウォッチ銘柄と定量スコアの上位が評価されている"))
def _(rig, order, usd):  # noqa: F811
    evaluated = rig.column("SELECT code FROM evaluations")
    assert usd / 2 < rig.claude.billed_usd <= usd
    assert set(evaluated) == set(order[: len(evaluated)])


@when("上限なしで一括評価を実行する")
def _(meigara):
    assert meigara("first-pass", "--yes").code == 0


@then("全銘柄が一度ずつ、バッチで検索なしに評価されている")
def _(rig, order, meigara):  # noqa: F811
    assert sorted(call.code for call in rig.claude.calls) == sorted(order)
    assert all(call.batch_id and not call.searches for call in rig.claude.calls)
    assert rig.spent == pytest.approx(rig.claude.billed_usd)
    assert meigara("verify").code == 0
