"""One night on the model track, for an owner whose amounts would be known anywhere."""

import json
import logging

import pytest
from tests.support.assistant import Agent
from tests.support.markets import LAST, load_market
from tests.support.message_sink import MessageSink
from tests.support.messages_server import MessagesServer
from tests.support.views import rows

from meigara.night.night import run_night
from meigara.workspace import Workspace

SECRETS = ("73519", "73,519", "8642.75", "8,642", "Hesokuri")


def test_amounts_reach_only_the_owner(home, workspace, meigara, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG, "meigara")
    code = min(load_market(workspace, stocks=6, days=130).listings["code"])
    file = tmp_path / "held.csv"
    file.write_text(f"code,quantity,cost,account\n{code},73519,8642.75,Hesokuri\n", "utf-8")
    assert meigara("portfolio", "import", file).code == 0
    with MessagesServer() as claude, MessageSink() as club:
        claude.connect(home)
        monkeypatch.setenv("MEIGARA_NOTIFY__TARGETS", json.dumps({"club": {"url": club.url}}))
        report = run_night(Workspace.load(home), "jp", LAST).report
        assert claude.sent("scorer", code)
        asked, (message,) = repr(claude.sent()), club.received

    agent = Agent(home)
    read = json.dumps([agent.changes(), agent.explain(stock=code), agent.status(), agent.ranking()])
    for text in (asked, message.body, report.artifact, caplog.text, read):
        assert not [secret for secret in SECRETS if secret in text]
    assert not message.files
    assert "chosen for" not in caplog.text
    assert "★" not in report.artifact
    assert report.artifact != report.markdown
    assert rows(workspace, "SELECT code FROM selections WHERE position = 1") == [(code,)]

    assert agent.portfolio()["control"] == "authorisation"
    monkeypatch.setenv("MEIGARA_ASSISTANT__READS", '["portfolio"]')
    assert agent.portfolio()["positions"][0]["quantity"] == 73519
    assert "73519" not in repr(rows(workspace, "FROM audit"))

    # With one stock, the portfolio's figures are that stock's.
    (market,) = json.loads(meigara("portfolio", "--format", "json").out)["markets"]
    query = f"SELECT 1 / book_to_price, value_score FROM quant_scores WHERE code = '{code}'"
    own = {each["name"]: each["own"] for each in market["valuation"]}
    assert (own["pbr"], own["value_score"]) == pytest.approx(rows(workspace, query)[0])


def test_a_thesis_alone_keeps_the_report_from_prefect(rig, meigara):
    (code,) = rig.choose(1)
    assert meigara("thesis", "add", code, "Hesokuri", "--unless", "close > 0").code == 0
    report = rig.night().report
    assert "Hesokuri" in report.markdown
    assert "Hesokuri" not in report.artifact
