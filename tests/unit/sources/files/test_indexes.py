"""Indexes: importing them, reading them as of a day, and taking them back."""

from datetime import date

import pytest
from tests.support.files import BARS

from meigara.cli.restoring import restore_archive
from meigara.storage.backups import backup

HEADER = "index,date,open,close\n"
TOPIX = HEADER + "TOPIX,2025-11-04,3290,3300.5\nTOPIX,2025-11-05,,3268\n"


def test_indexes_are_read_up_to_a_day_and_shown_in_sql(files, meigara):
    files.load(TOPIX)
    assert files.stored("indexes", "close", "open") == [(3300.5, 3290), (3268, None)]
    assert files.stored("indexes", "close", day=date(2025, 11, 4)) == [3300.5]
    assert "3268" in meigara("sql", "select close from indexes where market = 'jp'").out


def test_a_rate_is_found_from_either_market_and_the_own_one_wins(files):
    files.load(HEADER + "USDJPY,2025-11-04,,150\nUSDJPY,2025-11-05,,151\n", market="us")
    files.load(HEADER + "usd/jpy,2025-11-05,,152\n")
    assert files.stored("indexes", "close") == [150, 152]
    assert files.stored("indexes", "close", market="us") == [150, 151]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", '指数の推移\n指数,日付,終値\nＴＯＰＩＸ,2025/11/4,"3,300.5"\n'.encode("cp932")),
        ("topix.csv", "Date,Open,High,Low,Close\n2025-11-04,1,1,1,3300.5\n2025-11-05,,,,\n"),
    ],
)
def test_a_file_as_it_is_saved(files, name, content):
    files.load(content, name)
    assert files.stored("indexes", "index", "date", "close") == [
        ("TOPIX", date(2025, 11, 4), 3300.5)
    ]


def test_the_row_numbers_of_pandas_name_no_index(files):
    files.load("index,date,open,high,low,close,volume\n0,2025-11-04,5,5,5,5,1\n", "1001.csv")
    assert files.stored("prices", "code") == ["1001"]


def test_bad_files_are_refused(refusal):
    assert "is not above 0" in refusal(HEADER + "TOPIX,2025-11-04,1,0\n")
    assert "is empty" in refusal(TOPIX + ",2025-11-06,1,1\n")
    assert "no column close" in refusal("index,date,open\nTOPIX,2025-11-04,1\n")
    assert "two different values" in refusal(TOPIX + "TOPIX,2025-11-05,,1\n")


def test_undo_forget_and_restore(files, meigara):
    files.save("p.csv", BARS + "1001,2025-11-04,1,1,1,1,1\n")
    files.save("i.csv", TOPIX)
    files.load_paths()
    files.load("index,date,close\nTOPIX,2025-11-04,9\nTOPIX,2025-11-06,9\n")
    assert files.stored("indexes", "open", "close") == [(3290, 9), (None, 3268), (None, 9)]
    assert "1 put back as before (1 index," in meigara("import", "--undo", "--yes").out
    assert meigara("forget", "--market", "jp", "--code", "1001", "--yes").code == 0
    assert files.stored("indexes", "close") == [3300.5, 3268]
    assert meigara("forget", "--market", "jp", "--yes").code == 0
    assert files.stored("indexes", "close") == []
    restore_archive(files.workspace, backup.last_good_backup(files.workspace).path)
    assert files.stored("indexes", "close") == [3300.5, 3268]
