from datetime import timedelta

from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.filings import invented_report
from tests.support.model_rig import DAY, rig  # noqa: F401

from meigara.filings.storing import store_documents
from meigara.portfolio import watchlist

# ruff: noqa: F811
scenarios("notes.feature")


def file(rig, *report, **more):
    made = invented_report(*report, **more)
    rig.at_context(lambda context: store_documents(context.store, "jp", [made]))


@given("有価証券報告書のある銘柄がある", target_fixture="code")
def _(rig):
    (code,) = rig.choose(1)
    file(
        rig,
        code,
        DAY - timedelta(90),
        [("business", "当社はポンプで国内シェア42%を占めています。")],
    )
    return code


@given("夜間処理が終わっている")
def _(rig):
    rig.sql("UPDATE runs SET status = 'completed'")


@given("決算数値も開示書類もない銘柄がある", target_fixture="code")
def _(rig, meigara, tmp_path):
    for name, text in {
        "listings": "code,name,sector\n9999,架空商事,卸売業",
        "prices": f"date,code,open,high,low,close,volume\n{DAY},9999,500,500,500,500,1000",
    }.items():
        (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
    assert meigara("import", "--market", "jp", *tmp_path.glob("*.csv")).code == 0
    rig.night()
    return "9999"


@given(parsers.parse("投資理由「{text}」を記録している"))
def _(meigara, code, text):
    assert meigara("thesis", "add", code, text).code == 0


@then(parsers.parse("どの要求にも「{text}」はない"))
def _(rig, text):
    assert not any(text in str(call.body) for call in rig.claude.calls)


@given("バックエンドを rules に変える")
def _(monkeypatch):
    monkeypatch.setenv("MEIGARA_EVALUATOR__BACKEND", "rules")


@given("その銘柄をウォッチしていて、今日、継続企業の前提に疑義が付いた")
def _(rig, code):
    rig.at_context(lambda context: watchlist.add(context.store, "jp", [code]))
    doubt = [("going_concern", "継続企業の前提に関する重要な不確実性が認められます。")]
    file(rig, code, DAY, doubt, "H", "half_year", period_end=DAY, going_concern="doubt")


@given("ノートの保存は失敗する")
def _(rig):
    rig.sql("CREATE TRIGGER no BEFORE INSERT ON notes BEGIN SELECT raise(ABORT, 'broken'); END")


@when("夜間処理を実行する", target_fixture="night")
def _(rig):
    return rig.night()


@when("試し実行をする", target_fixture="ran")
def _(meigara):
    return meigara("run", "--dry-run")


@when("質問を付けて review を実行する", target_fixture="ran")
def _(meigara, code):
    return meigara("review", code, "--ask", "Will its share hold?")


@then(parsers.parse("出力は順に「{texts}」を含む"))
def _(ran, texts):
    places = [" ".join(ran.out.split()).index(text) for text in texts.split("、")]
    assert (ran.code, places) == (0, sorted(places))


@then(parsers.parse("ノートの要求は {count:d} 回である"))
def _(rig, count):
    assert len(rig.claude.sent("writer")) == count


@then("explain にノートが載る")
def _(meigara, code):
    assert "Will its share hold?" in meigara("explain", code).out


@then("ノートは最初の採点より前に書かれている")
def _(rig):
    roles = [call.role for call in rig.claude.calls]
    assert roles.index("writer") < roles.index("scorer")
    assert "重要な不確実性" in rig.claude.sent("writer")[0].task
    assert rig.column("SELECT occasion FROM notes") == ["going_concern"]


@then("レポートにノートが載り、共有用の要約には載らない")
def _(night):
    assert "What the price assumes" in night.report.html_path.read_text(encoding="utf-8")
    assert "scripted" not in str(night.report.shared_digest)


@then("その晩は完了し、ノートの失敗を記録する")
def _(rig):
    assert (rig.fates, rig.column("SELECT status FROM runs")) == (["evaluated"], ["completed"])
    assert rig.column("SELECT kind FROM run_notes WHERE step = 'notes'") == ["notes_broken"]
