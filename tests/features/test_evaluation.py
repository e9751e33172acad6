import json
from datetime import date, timedelta

from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.chat_server import chat  # noqa: F401
from tests.support.filings import invented_report
from tests.support.model_rig import DAY, rig  # noqa: F401
from tests.support.scripted_model import scores_of, tagged

from meigara.evaluation.costs import ledger
from meigara.evaluation.evidence.figures import figures_in
from meigara.evaluation.messages import Origin
from meigara.filings.storing import store_documents
from meigara.rotation import selections

# ruff: noqa: F811
scenarios("evaluation.feature", "budget.feature", "evidence.feature")

FAULTS = {
    "範囲外の点数": "bad_score",
    "項目の欠落": "missing_field",
    "文字列の数値": "string_number",
    "負の減点": "bad_deduction",
    "文章だけ": "prose",
    "でたらめな数値": "invented_figure",
    "回答の拒否": "refusal",
    "記号だけの要約": lambda answer: answer | {"summary": "10M_2025-03"},
    "照合できない根拠": lambda answer: answer | {"evidence": [{"claim": "好調。", "cites": ""}]},
}
FATES = {"評価済み": "evaluated", "失敗": "failed", "見送り": "left_out"}


def reserve(rig, market, usd):
    account, origin = ledger.Account(f"{market} {DAY}", DAY, usd, usd), Origin("scorer", "m", "v1")
    assert rig.at_context(
        lambda context: ledger.reserve(context.store, account, market, "", "", origin, usd)
    )


def citing(claim, cites):
    """Puts a claim first, before a true one."""
    return lambda good: good | {"evidence": [{"claim": claim, "cites": cites}, good["evidence"][0]]}


@given(parsers.parse("{count:d} 銘柄が選ばれている"), target_fixture="codes")
def _(rig, count):
    return rig.choose(count)


@given("手元のサーバーのモデルを使う")
def _(rig, chat):
    rig.settings |= chat.connect(rig.home)


@given(parsers.parse("そのサーバーはプロンプトを黙って {tokens:d} トークンに切り詰める"))
def _(chat, tokens):
    chat.context, chat.cuts = tokens, True


@given("API キーがない")
def _(rig):
    (rig.home / ".env").unlink()


@given(parsers.re(r"(?:(?P<nth>\d) 番目の銘柄には|どの銘柄にも)「(?P<fault>.+)」が返り続ける"))
def _(rig, codes, nth, fault):
    rig.claude.script(*[FAULTS[fault]] * 99, code=nth and codes[int(nth) - 1])


@given(parsers.parse("最初の採点には「{fault}」が返る"))
def _(rig, fault):
    rig.claude.script(FAULTS[fault])


@given(parsers.parse("一晩の上限は {usd:f} ドルである"))
def _(rig, usd):
    rig.settings["budget"] = {"daily_usd": usd}


@given(parsers.parse("今月はほかの市場で {usd:f} ドルを使っている"))
def _(rig, usd):
    reserve(rig, "us", usd)


@given(parsers.parse("異常終了した実行が {usd:f} ドルの予約を残している"))
def _(rig, usd):
    reserve(rig, "jp", usd)


@given("モデルは売上高を億円に丸めて挙げる")
def _(rig):
    def in_oku(call):
        (sales,) = figures_in(tagged(call.task, "company")["figures"]["trailing"]["sales_ttm"])
        return citing(f"売上高は{sales.size / 1e8:,.0f}億円。", "trailing.sales_ttm")

    rig.claude.on_call = lambda call: in_oku(call) if call.role == "scorer" else None


@given("モデルは検索が返していないページを挙げる")
def _(rig):
    rig.claude.script(citing("シェアは31%。", "https://made-up.example/"))


@given("検索は評価日の翌日付の記事だけを返す")
def _(rig):
    page = {"url": "https://news.example/next-day", "title": "翌日", "text": "翌日の大型受注"}
    rig.claude.pages = lambda company: [page | {"page_age": str(DAY + timedelta(days=1))}]


@given(parsers.parse("有価証券報告書に「{text}」とある"))
def _(rig, codes, text):
    report = invented_report(codes[0], DAY, [("risks", text)])
    rig.at_context(lambda context: store_documents(context.store, "jp", [report]))


@given("読み取り役は引用をでっち上げる")
def _(rig):
    rig.claude.script(*["invented_quote"] * 3, role="reader")


@given("その銘柄をウォッチしている")
def _(meigara, codes):
    meigara("watch", "add", *codes)


@then("採点には書類のメモが渡らない")
def _(rig):
    assert "filings" not in tagged(rig.claude.sent("scorer")[0].task, "outside_data")


@then("レポートは失敗した銘柄を冒頭とそのカードに示す")
def _(night, codes):
    report = night.report.html_path.read_text(encoding="utf-8")
    assert report.index(f"The review of {codes[0]} ") < report.index("Its review failed")


@when("評価する")
def _(rig):
    rig.evaluate()


@given(parsers.re("夜間処理を(?P<forced>強制)?実行する"), target_fixture="night")
@when(parsers.re("夜間処理を(?P<forced>強制)?実行する"), target_fixture="night")
def _(rig, forced):
    night = rig.night(force=bool(forced))
    assert night.status == "completed"
    return night


@then(parsers.parse("結果は順に「{fates}」である"))
def _(rig, codes, fates):
    expected = [FATES[fate] for fate in fates.split("、")]
    assert [fate.partition(":")[0] for fate in rig.fates] == expected
    evaluated = [code for code, fate in zip(codes, expected, strict=True) if fate == "evaluated"]
    assert sorted(rig.column("SELECT code FROM evaluations")) == sorted(evaluated)


@then(parsers.re(r"(?P<which>採点の要求は|要求は全部で) (?P<count>\d+) 回である"))
def _(rig, which, count):
    assert len(rig.claude.sent("scorer" if "採点" in which else None)) == int(count)


@then(parsers.parse("レポートは「{words}」を含む"))
def _(night, words):
    assert words in night.report.html_path.read_text(encoding="utf-8").partition("<body")[2]


@then(parsers.parse("再試行は「{words}」を伝える"))
def _(rig, words):
    assert words in tagged(rig.claude.sent("scorer")[1].task, "what_was_wrong")


@then("保存されるのは正しい応答の点数である")
def _(rig, codes):
    scores = scores_of(codes[0])
    stored = rig.sql(f"SELECT {', '.join(scores)}, retries FROM evaluations")
    assert stored == [(*scores.values(), 1)]


@then(parsers.parse("請求は {usd:f} ドル以下である"))
def _(rig, usd):
    assert 0 < rig.claude.billed_usd <= usd


@then("見送った銘柄は次の夜も待たされない")
def _(rig):
    held_back = rig.at_context(
        lambda context: selections.unsettled(context.store, "jp", "model", date.max)
    )
    assert held_back == []


@then(parsers.parse("根拠は「{status}」として保存される"))
def _(rig, status):
    (claims,) = rig.column("SELECT evidence FROM evaluation_details")
    assert json.loads(claims)[0]["status"] == status


@then("その記事は採点にも出典にも現れない")
def _(rig):
    assert "翌日" not in rig.claude.sent("scorer")[0].task
    assert rig.column("SELECT sources FROM evaluation_details") == ["[]"]
