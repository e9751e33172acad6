from datetime import date

import pytest
from tests.support.files import BARS, scores

from meigara.errors import InputError, StoreError
from meigara.market.tables import PRICES
from meigara.sources import importing

LISTINGS = "code,name,sector\n1001,青空水産,水産\n"
BAR = "1001,2025-11-04,1,1,1,1,1\n"


def test_a_folders_other_files_are_passed_over_and_named(files):
    files.save("a/b/listings.csv", LISTINGS)
    for name in ("notes.txt", "chart.png", ".hidden.csv", "~$listings.xlsx"):
        files.save(name, "Remember to close the window\n")
    files.save("settings.json", "{}")
    imported = files.load_paths()
    assert files.stored("listings", "code") == ["1001"]
    told = " ".join(imported.skipped_files + imported.notes)
    assert all(name in told for name in ("notes.txt", "chart.png", "settings.json"))
    assert "hidden" not in told


def test_a_file_named_for_a_table_is_never_passed_over(files):
    files.save("listings.csv", LISTINGS)
    files.save("prices_2025.csv", BAR)
    with pytest.raises(InputError, match=r"prices_2025\.csv has no header"):
        files.load_paths()


def test_finding_nothing_is_an_error(files):
    with pytest.raises(InputError, match="There is no file or folder"):
        files.load_paths()
    files.folder.mkdir()
    with pytest.raises(InputError, match="Nothing to import"):
        files.load_paths()
    files.save("export.csv", BAR)
    with pytest.raises(InputError, match=r"Nothing to import\. .*export\.csv has no header"):
        files.load_paths()


def test_a_wildcard_works_where_the_shell_leaves_it(files):
    files.save("a.csv", BARS + BAR)
    files.save("b.txt", LISTINGS)
    assert files.load_paths(files.folder / "*.csv").stored.keys() == {"prices"}


def test_the_store_is_not_read_back_in_with_the_folder_that_holds_it(files, tmp_path):
    files.load(BARS + BAR)
    assert files.load_paths(tmp_path).sources == {"prices": [str(files.folder / "table.csv")]}


def test_a_failure_while_writing_undoes_the_tables_before_it(files, monkeypatch):
    upsert = importing.upsert

    def full_disk(store, market, table, *rest):
        if table is PRICES:
            raise StoreError("No space left")
        return upsert(store, market, table, *rest)

    monkeypatch.setattr(importing, "upsert", full_disk)
    files.save("listings.csv", LISTINGS)
    files.save("prices.csv", BARS + BAR)
    with pytest.raises(StoreError):
        files.load_paths()
    assert files.stored("listings", "code") == []


def test_a_stock_without_a_sector_is_scored_among_the_whole_market(files):
    files.save("listings.csv", LISTINGS + "1002,みどり製粉,-\n")
    files.save("prices.csv", BARS + BAR + BAR.replace("1001", "1002"))
    files.load_paths()
    scored = scores(files.workspace, date(2025, 11, 4))
    assert scored.select("code", "quant_score").rows() == [("1001", 50), ("1002", 50)]


def test_too_few_prices_for_a_night_are_told_at_once(files):
    files.load(LISTINGS + "1002,みどり製粉,食料品\n")
    assert "Only 1 of 2 listed stocks" in " ".join(files.load(BARS + BAR).notes)
