"""What the user has written down survives copies, undos and a second demo."""

import pytest
from tests.support.views import rows

from meigara.errors import InputError
from meigara.experiments import demo
from meigara.night.copying import copy_market_data
from meigara.settings import read_toml
from meigara.storage.access import reading, writing
from meigara.workspace import Workspace

HELD = "code,quantity\n9991,100\n"


def test_a_replays_folder_gets_holdings_and_theses_once_however_often_it_resumes(
    owner, home, tmp_path
):
    owner.imports(HELD)
    owner.meigara("thesis", "add", "9991", "Cheap", "--unless", "close > 900", "--market", "jp")
    origin, copy = Workspace.load(home), Workspace.load(tmp_path / "copy")
    with reading(origin) as source, writing(copy, "test") as target:
        for _ in range(2):
            copy_market_data(source, target, "jp")
    for view in ("holding_history", "theses", "tripwires"):
        assert rows(copy, f"FROM {view}") == rows(origin, f"FROM {view}") != []


def test_undone_holdings_are_in_a_backup(owner, home):
    owner.imports(HELD)
    assert owner.meigara("portfolio", "undo").code == 0
    (archive,) = home.glob("backups/*removal*.zip")
    assert owner.meigara("restore", archive).code == 0
    assert rows(Workspace.load(home), "SELECT quantity FROM holdings") == [(100,)]


def test_another_stocks_thesis_is_not_removed(owner, home):
    owner.meigara("thesis", "add", "9991", "Cheap", "--market", "jp")
    assert owner.meigara("thesis", "remove", "9992", "--id", "1", "--market", "jp").code == 2
    assert rows(Workspace.load(home), "SELECT code FROM theses") == [("9991",)]


@pytest.mark.parametrize("table", ["screens", "metrics"])
def test_a_second_demo_keeps_what_was_saved_in_the_first(tmp_path, table):
    file = tmp_path / "meigara.toml"
    file.write_text(f'{demo._settings(tmp_path, "en")}\n[{table}.mine]\nx = "1"\n', "utf-8")
    before = read_toml(file)
    file.write_text(demo._settings(tmp_path, "en"), "utf-8")
    assert read_toml(file) == before


def test_a_second_demo_leaves_imported_evaluations_alone(meigara, home, tmp_path):
    file = tmp_path / "evaluations.csv"
    file.write_text("code,date,business_score\n1301,2026-01-09,50\n", "utf-8")
    assert meigara("import", "--market", "jp", file).code == 0
    (home / ".demo").touch()
    with pytest.raises(InputError, match="did not make"):
        demo.build_demo(home, "en")
