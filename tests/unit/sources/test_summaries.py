import re
from importlib.resources import files as package_files

from tests.support.files import BARS
from tests.support.filings import QUAKE, edinet_zip

from meigara.render.wording import catalogue


def test_the_code_and_the_words_agree_on_every_note_and_reason():
    package = package_files("meigara")
    folders = ("sources", "filings", "evaluation/imported")
    code = "".join(x.read_text("utf-8") for name in folders for x in (package / name).rglob("*.py"))
    keys = catalogue("en")
    for group, call in {
        "import.note": r"findings\.note",
        "import.no_table": "NotATableError",
        "left_out": "LeftOutError",
    }.items():
        assert {f"{group}.{x}" for x in re.findall(rf'{call}\(\s*"(\w+)"', code)} <= keys.keys()
        names = [key.rpartition(".")[2] for key in keys if key.startswith(f"{group}.")]
        assert [x for x in names if f'"{x}"' not in code and f" {x}=" not in code] == []


def test_an_import_and_its_undo_speak_the_users_language(meigara, tmp_path, monkeypatch):
    monkeypatch.setenv("MEIGARA_REPORT__LANGUAGE", "ja")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(BARS + "1001,2025-11-04,1,1,1,1,1\n" * 2)
    (tmp_path / "b.zip").write_bytes(edinet_zip(code=None))
    assert meigara("import", "--market", "jp", "a.csv", "b.zip").out.splitlines() == [
        "株価を a.csv から読み込みました",
        "除外: b.zip: 上場銘柄の書類ではありません",
        "注意: 1001 は銘柄一覧にありません。銘柄名と業種を取り込むと採点されます。",
        "株価: 追加 1、置換 0、除外 1",
        "- ほかの行と重複: 1",
        "開示書類: 追加 0、保存済み 0、除外 1",
        "開示書類の段落: 追加 0",
    ]
    assert "- 株価: 削除 1 (1 銘柄、" in meigara("import", "--undo", "--yes").out


def test_a_filing_that_the_store_refuses_leaves_the_tables_beside_it_out_too(meigara, tmp_path):
    report, prices = tmp_path / "S100AAAA.zip", tmp_path / "a.csv"
    report.write_bytes(edinet_zip(risks=QUAKE))
    meigara("import", "--market", "jp", report)
    report.write_bytes(edinet_zip("1A02", risks=QUAKE))
    prices.write_text(BARS + "1001,2025-11-04,1,1,1,1,1\n")
    assert "is stored for 1A01" in meigara("import", "--market", "jp", prices, report).err
    assert meigara("sql", "--format", "json", "SELECT * FROM prices").out.strip() == "[]"
