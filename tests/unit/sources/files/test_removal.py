"""`import --undo` and `forget`."""

import pytest
from tests.support.files import BARS, PERIODS, Importer, jpx_list

from meigara.cli.restoring import restore_archive
from meigara.sources import taking_back
from meigara.storage.backups import backup
from meigara.workspace import Workspace

YEAR = "1001,2025-05-13,2024-04-01,2025-03-31"


def bar(day, close, code=1001):
    return f"{code},{day},{close},{close},{close},{close},1\n"


def everything(files):
    return [files.stored(table, "*", "^$") for table in ("listings", "prices", "statements")]


def test_an_undo_puts_all_three_tables_back(files, meigara):
    files.save("l.csv", jpx_list(20251230, range(1001, 1021)))
    files.save("p.csv", BARS + bar("2025-11-04", 1) + bar("2025-11-05", 2))
    files.save("s.csv", f"{PERIODS},sales\n{YEAR},10\n{YEAR},11\n")
    files.load_paths()
    before = everything(files)
    files.save("l.csv", jpx_list(20260130, range(1002, 1023)))
    files.save("p.csv", BARS + bar("2025-11-05", 9) + bar("2025-12-01", 9))
    files.save("s.csv", f"{PERIODS},sales\n{YEAR},11\n")
    files.load_paths()
    files.load_paths()  # changes nothing, so it is not the one to undo
    wrong = everything(files)
    ran = meigara("import", "--undo", "--yes")
    assert (
        "- prices: 1 removed, 1 put back as before (1 stock, 2025-11-05 to 2025-12-01)" in ran.out
    )
    assert everything(files) == before
    assert "undone already" in meigara("import", "--undo", "--yes").err
    restore_archive(files.workspace, backup.last_good_backup(files.workspace).path)
    assert everything(files) == wrong


def test_each_market_has_its_own_latest_import(files, meigara):
    files.load(BARS + bar("2025-11-04", 1))
    files.load(BARS + bar("2025-11-04", 1, "ZZA"), market="us")
    assert meigara("import", "--undo", "--market", "jp", "--yes").code == 0
    assert files.stored("prices", "code") == []
    assert files.stored("prices", "code", market="us") == ["ZZA"]


def test_an_undo_does_not_bring_back_what_was_forgotten(files, meigara):
    for close in (1, 2):
        files.load(BARS + bar("2025-11-04", close) + bar("2025-11-04", close, 1002))
    meigara("forget", "--market", "jp", "--code", "1001.T", "--yes")
    meigara("import", "--undo", "--yes")
    assert files.stored("prices", "code", "close") == [("1002", 1)]


def test_nothing_goes_if_the_data_changed_during_the_question(files):
    files.load(BARS + bar("2025-11-04", 1))
    with pytest.raises(Exception, match="changed meanwhile"):
        taking_back.forget(
            files.workspace, "jp", None, lambda _: files.load(BARS + bar("2025-11-05", 1))
        )
    assert len(files.stored("prices", "code")) == 2


def test_an_undo_keeps_what_a_sync_wrote_since(live, home, tmp_path, meigara):
    days = live.serve("jp", stocks=3, days=12).days
    live.sync("jp", str(days[-1]))
    fetched = live.contents("jp")
    meigara("forget", "--market", "jp", "--yes")
    files = Importer(Workspace.load(home), tmp_path / "in")
    files.save("l.csv", "code,name,sector\n9876,誤り,水産\n")
    # One bar is just what the sync will bring, and one is of a stock that it does not know.
    code, day, *figures = fetched[1][0]
    cells = ",".join("" if cell is None else str(cell) for cell in (code, day, *figures[:7]))
    files.save(
        "p.csv", f"{BARS.strip()},traded_value,split_ratio\n{cells}\n9876,{day},1,1,1,1,1,,\n"
    )
    files.load_paths()
    live.sync("jp")
    assert meigara("import", "--undo", "--yes").code == 0
    assert live.contents("jp")[1:] == fetched[1:]
    assert "9876" not in live.universe("jp", str(day))


@pytest.mark.parametrize("market", ["jp", "us"])
def test_a_forgotten_stock_is_fetched_again(live, meigara, market):
    live.sync(market, str(live.serve(market, stocks=3, days=12).days[-1]))
    prices, statements = live.stored(market, "prices"), live.stored(market, "statements")
    code, asked = statements["code"][0], len(live.yahoo.asked("chart"))
    assert "fetches it again" in meigara("forget", "--market", market, "--code", code, "--yes").out
    assert live.stored(market, "prices").equals(prices.remove(code=code))
    live.sync(market)
    assert live.stored(market, "prices").equals(prices)
    assert live.stored(market, "statements").equals(statements)
    assert len(live.yahoo.asked("chart")) - asked == (market == "us")
