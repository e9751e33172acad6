import json
import shutil
from datetime import date, datetime, timedelta

import pytest
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.clocks import simulated_clock
from tests.support.edinet_server import KEY, MAINTENANCE, EdinetServer
from tests.support.filings import CURRENCY, CYBER, QUAKE, accounts, edinet_zip
from tests.support.markets import load_market

from meigara.night.night import run_night
from meigara.sources.edinet import documents
from meigara.workspace import Workspace

scenarios("filings.feature")


@pytest.fixture
def downloads(tmp_path):
    (tmp_path / "downloads").mkdir()
    return tmp_path / "downloads"


@given(parsers.parse("地震のリスクを書いた有価証券報告書が {day} に提出された"))
def first_report(downloads, day):
    content = edinet_zip(filed=day, period_end="2024-03-31", risks=f"{CURRENCY}\n{QUAKE}")
    (downloads / "S100AAAA.zip").write_bytes(content)


@given(parsers.parse("サイバー攻撃のリスクを書き足した有価証券報告書が {day} に提出された"))
def second_report(downloads, day):
    risks = f"{CURRENCY.replace('2024', '2025')}\n{CYBER}\n{QUAKE}"
    (downloads / "S100BBBB.zip").write_bytes(edinet_zip(filed=day, risks=risks, form="csv"))


@given("途中で切れた zip が混じっている")
def cut_zip(downloads):
    (downloads / "S100CCCC.zip").write_bytes(edinet_zip(risks=QUAKE)[:-40])


@when("書類を取り込む", target_fixture="imported")
def importing(meigara, downloads):
    return meigara("import", "--market", "jp", downloads)


@when("バックアップのあとでデータを失い、復元する")
def restoring(meigara, home):
    meigara("backup")
    shutil.rmtree(home / "data")
    assert meigara("restore", *home.glob("backups/*.zip")).code == 0


@then(parsers.parse("変更点は「{words}」の追加だけである"))
def only_change(meigara, words):
    (change,) = json.loads(meigara("filings", "1A01", "--changes", "--format", "json").out)[
        "changes"
    ]
    assert change["change"] == "added" and words in change["text"]
    assert "1 added, 0 removed, 0 reworded" in meigara("filings", "1A01", "--changes").out


@then(parsers.parse("{day} の時点で「{words}」は {count:d} 件見つかる"))
def found(meigara, day, words, count):
    hits = json.loads(meigara("filings", "--search", words, "--date", day, "--format", "json").out)
    assert [(hit["code"], hit["filing_id"]) for hit in hits] == [("1A01", "S100BBBB")] * count


@then("その zip の名前を挙げて断り、何も保存しない")
def refused(imported, home):
    assert imported.code == 2 and "S100CCCC.zip" in imported.err
    assert not (home / "data").exists()


@pytest.fixture
def edinet(monkeypatch):
    monkeypatch.setattr(documents, "REACH", timedelta(days=10))
    with (
        simulated_clock(datetime.fromisoformat("2025-06-27T19:00+09:00")),
        EdinetServer() as server,
    ):
        monkeypatch.setenv("EDINET_API_KEY", KEY)
        monkeypatch.setenv("MEIGARA_SOURCES__EDINET__BASE_URL", server.url)
        yield server


@given(
    parsers.parse("ウォッチ銘柄が {day} に有価証券報告書を EDINET に提出した"),
    target_fixture="code",
)
def filed_with_edinet(edinet, workspace, meigara, day):
    code = load_market(workspace, stocks=6, days=70, last=date(2025, 6, 27)).listings["code"][0]
    assert meigara("watch", "add", code).code == 0
    sales = {"NetSales~": 8e9, "RevenuesFromExternalCustomers@HotelsReportableSegmentsMember": 6e9}
    edinet.file(code, day, risks=QUAKE, facts=accounts(flows=sales))
    return code


@given("EDINET がメンテナンス中である")
def maintenance(edinet):
    edinet.fail("documents", MAINTENANCE)


@when("EDINET が復旧する")
def recovery(edinet):
    edinet.mend()


@when(parsers.parse("{day} の夜間処理を実行する"), target_fixture="digest")
def night(home, day):
    workspace = Workspace.load(home, {"evaluator": {"backend": "rules"}})
    return run_night(workspace, "jp", date.fromisoformat(day)).report.digest


@then(parsers.parse("ダイジェストに「{words}」とある"))
def told(digest, words):
    assert digest.count(words) == 1


@then(parsers.parse("ダイジェストに「{words}」とはない"))
def not_told(digest, words):
    assert words not in digest


@then("その銘柄の開示書類のページに、セグメント別の売上高がある")
def segments_shown(meigara, code):
    (row,) = (line for line in meigara("filings", code).out.splitlines() if "Hotels" in line)
    assert "¥6" in row and "75" in row
