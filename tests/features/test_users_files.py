from types import SimpleNamespace

import pytest
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.files import Importer, jpx_list
from tests.support.views import rows

scenarios("import.feature", "watchlist.feature")


@pytest.fixture
def files(workspace, tmp_path):
    return Importer(workspace, tmp_path / "in")


@pytest.fixture
def last():
    return SimpleNamespace()


@given(parsers.parse('Excelで保存した "{name}" がある'))
def _(files, name, docstring):
    files.save(name, f"{docstring}\n".replace("\n", "\r\n"), "cp932")


@given(parsers.parse("{day} 付けのJPXの一覧に {count:d} 銘柄がある"))
def _(files, day, count):
    files.save("data_j.csv", jpx_list(day, range(1001, 1001 + count)), "cp932")


@when("フォルダを取り込む")
def import_folder(meigara, files, last, options=""):
    last.store_files = files.store_files()
    last.ran = meigara("import", "--market", "jp", *options.split(), files.folder)


@when(parsers.parse('"{options}" を付けてフォルダを取り込む'))
def _(meigara, files, last, options):
    import_folder(meigara, files, last, options)


@when(parsers.parse('"{command}" を実行する'))
def _(meigara, last, command):
    last.ran = meigara(*command.split())


@when(parsers.parse('"{name}" をウォッチリストに取り込む'))
def _(meigara, files, last, name):
    last.ran = meigara("watch", "import", files.folder / name)


@then(parsers.parse('"{line}" と表示される'))
def _(last, line):
    assert last.ran.code == 0
    assert line in last.ran.out.splitlines()


@then(parsers.parse('"{words}" と断られる'))
def _(last, words):
    assert last.ran.code == 2
    assert words in last.ran.err


@then(parsers.parse("終値は {close:d} だけである"))
def _(files, close):
    assert files.stored("prices", "close") == [close]


@then(parsers.parse("株価の日付は {day} である"))
def _(files, day):
    assert [*map(str, files.stored("prices", "date"))] == [day]


@then(parsers.parse("分割比率は {ratio:d} のままである"))
def _(files, ratio):
    assert files.stored("prices", "split_ratio") == [ratio]


@then("保存されたデータは変わらない")
def _(files, last):
    assert files.store_files() == last.store_files


@then(parsers.parse('ウォッチリストは "{codes}" である'))
def _(workspace, codes):
    assert [code for (code,) in rows(workspace, "SELECT code FROM watchlist ORDER BY 1")] == (
        codes.split()
    )


@then("ウォッチリストは空である")
def _(meigara):
    assert meigara("watch", "list").out.startswith("No stock is watched.")
