import json

import pytest
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.markets import load_market
from tests.support.message_sink import MessageSink

scenarios("notification.feature")


@pytest.fixture
def sinks():
    with MessageSink() as phone, MessageSink() as mail:
        yield {"phone": phone, "mail": mail}


def run(meigara, day, *options):
    return meigara("run", "--direct", "--market", "jp", "--date", day, *options)


@given("市場データがあり、宛先は「phone」と「mail」である")
def a_workspace(workspace, sinks, monkeypatch):
    load_market(workspace, stocks=20, days=130)
    targets = {label: {"url": sink.url, "own": True} for label, sink in sinks.items()}
    monkeypatch.setenv("MEIGARA_NOTIFY__TARGETS", json.dumps(targets))
    monkeypatch.setenv("MEIGARA_EVALUATOR__BACKEND", "rules")


@given(parsers.parse("「{label}」は接続を拒否している"))
def refusing(sinks, label):
    sinks[label].down()


@given(parsers.parse("「{label}」は次の通知を受け取るが応答しない"))
def silent(sinks, label):
    sinks[label].script("drop")


@given("「mail」は本人の宛先ではなく、ウォッチ銘柄がある", target_fixture="watched")
def an_outsider(meigara, monkeypatch):
    monkeypatch.setenv("MEIGARA_NOTIFY__TARGETS__MAIL__OWN", "false")
    query = "SELECT min(code) FROM listings"  # which has no high score and no revision
    code = meigara("sql", query, "--format", "csv").out.split()[1]
    assert meigara("watch", "add", code, "--market", "jp").code == 0
    return code


@given(parsers.parse('.env の1行目は "{line}" である'))
def a_line(home, line):
    (home / ".env").write_text(line, encoding="utf-8")


@when(parsers.parse("{day} の実行が拒否される"))
def refused(meigara, day):
    assert run(meigara, day).code == 2


@then("「mail」への通知にはウォッチ銘柄も費用も添付もない")
def nothing_private(sinks, watched):
    assert watched in sinks["phone"].received[-1].body
    for sent in sinks["mail"].received:
        assert [mark for mark in (watched, "watch", "$", "Tier") if mark in sent.body] == []
        assert sent.files == {}


@given("ストアのファイルが壊れている")
def a_damaged_store(workspace):
    (workspace.data_dir / "meigara.sqlite3").write_bytes(b"rubbish" * 1000)


@when(parsers.parse("「{label}」が復旧する"))
def recovering(sinks, label):
    sinks[label].up()


@when(parsers.parse("{day} を実行する"))
def running(meigara, day):
    ran = run(meigara, day)
    assert ran.code == 0, ran.err


@when(parsers.parse("{day} を強制的に再実行する"))
def forcing(meigara, day):
    assert run(meigara, day, "--force").code == 0


@when(parsers.parse("{day} の実行が失敗する"))
def failing(meigara, day):
    assert run(meigara, day).code == 1


@when("総合点の重みを変える")
def other_weights(monkeypatch):
    weights = {"business": 0.1, "value": 0.1, "momentum": 0.8}
    monkeypatch.setenv("MEIGARA_MARKETS__JP__WEIGHTS", json.dumps(weights))


@then(parsers.parse("「{label}」に届いたのは {messages} である"))
def arrived(sinks, label, messages):
    expected = [f"Meigara {message.replace(' ', ': jp ')}" for message in messages.split("、")]
    assert sinks[label].titles == expected


@then(parsers.parse("「{label}」へのダイジェストには HTML のレポートが付いている"))
def attached(workspace, sinks, label):
    (report,) = (workspace.data_dir / "reports").rglob("*.html")
    assert sinks[label].received[0].files == {report.name: report.read_bytes()}


@then(parsers.parse("「{label}」への通知の状態は {status} である"))
def recorded(meigara, label, status):
    shown = meigara("sql", "SELECT target, status FROM notifications", "--format", "json")
    assert {"target": label, "status": status} in json.loads(shown.out)


@then(parsers.parse('「{label}」への最後の通知には "{words}" とある'))
def saying(sinks, label, words):
    assert words in sinks[label].received[-1].body
