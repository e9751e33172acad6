import json
import shutil

import pytest
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.filings import CURRENCY, CYBER, QUAKE, edinet_zip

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
