"""A column that a file lacks leaves the stored value alone, and an empty cell clears it."""

from datetime import date

import pytest
from tests.support.files import BARS, PERIODS, jpx_list

from meigara.sources.importing import ManyDelistedError

BAR = "1001,2025-11-04,1,1,1,{},1"
WIDE_BARS = BARS.strip() + ",split_ratio,traded_value\n"
YEAR = "1001,2025-05-13,2024-04-01,2025-03-31"
LIST = "code,name,sector"


def test_a_split_outlives_a_file_without_the_column_but_not_an_empty_cell(files):
    files.load(WIDE_BARS + BAR.format(1) + ",5,70")
    assert files.load(BARS + BAR.format(1)).stored["prices"].changed == 0
    files.load(BARS + BAR.format(2))
    assert files.stored("prices", "close", "split_ratio", "traded_value") == [(2, 5, 70)]
    files.load(WIDE_BARS + BAR.format(2) + ",,70")
    assert files.stored("prices", "split_ratio", "traded_value") == [(None, 70)]


def test_each_file_of_one_import_speaks_for_its_own_rows(files):
    bars = [f"{code},2025-11-04,1,1,1,1,1" for code in (1001, 1002, 1003)]
    files.load(WIDE_BARS + "".join(f"{bar},5,70\n" for bar in bars))
    narrow = files.save("a.csv", BARS + f"{bars[0]}\n{bars[2]}\n")
    wide = files.save("b.csv", WIDE_BARS + f"{bars[1]},,80\n{bars[2]},,90\n")
    files.load_paths(narrow, wide)
    assert files.stored("prices", "split_ratio", "traded_value") == [
        (5, 70),
        (None, 80),
        (None, 90),
    ]


def test_a_bar_as_traded_does_not_keep_the_adjustment_of_the_one_it_replaces(files):
    files.load(BARS + BAR.format(1), is_adjusted=True)
    files.load(BARS + BAR.format(2))
    assert files.stored("prices", "adjusted_on") == [None]


def test_jquants_bars_without_a_factor_keep_the_split(files):
    files.load("Date,Code,O,H,L,C,Vo,AdjFactor\n2025-11-04,10010,1,1,1,1,1,0.2\n")
    files.load("Date,Code,O,H,L,C,Vo\n2025-11-04,10010,1,1,1,2,1\n")
    assert files.stored("prices", "close", "split_ratio") == [(2, 5)]


def test_two_files_each_correct_their_part_of_a_statement(files):
    files.load(f"{PERIODS},sales,equity,net_income\n{YEAR},10,20,30")
    sales = files.save("a.csv", f"{PERIODS},sales\n{YEAR},11")
    files.load_paths(sales, files.save("b.csv", f"{PERIODS},equity\n{YEAR},21"))
    stored = files.stored("statements", "sales", "equity", "net_income")
    assert stored == [(11, None, 30), (None, 21, 30)]


def test_a_statement_without_an_id_corrects_the_one_that_has_it(files):
    header = f"{PERIODS},disclosure_id,forecast_year_end,sales,equity,net_income"
    files.load(f"{header}\n{YEAR},7,2026-03-31,10,20,30")
    files.load(f"{PERIODS},sales,equity\n{YEAR},11,")
    stored = files.stored("statements", "disclosure_id", "sales", "equity", "net_income")
    assert stored == [("7", 11, None, 30)]


def test_a_delisting_outlives_a_file_without_the_column_and_passes_to_new_versions(files):
    files.load(f"{LIST},delisted_on\n1001,青空,水産,2026-01-30")
    files.load(f"{LIST}\n1001,青空水産,水産")
    files.load(f"{LIST},valid_from\n1001,青空HD,水産,2025-10-01\n1002,みどり,水産,2025-10-01")
    gone = date(2026, 1, 30)
    expected = [("青空水産", gone), ("青空HD", gone), ("みどり", None)]
    assert files.stored("listings", "name", "delisted_on") == expected


def test_a_new_version_takes_nothing_from_a_later_one(files):
    files.load(f"{LIST},name_en,valid_from\n1001,青空,水産,Old,\n1001,青空,水産,New,2026-01-05")
    files.load(f"{LIST},valid_from\n1001,青空,食料品,2025-06-02")
    assert files.stored("listings", "name_en") == ["Old", "Old", "New"]


def test_a_days_list_keeps_what_it_lacks_but_lists_again_what_it_names(files):
    files.load(f"{LIST},listed_on,delisted_on\n1001,青空,水産,2001-01-04,2025-06-02")
    files.load(jpx_list(20260130, [1001]))
    assert files.stored("listings", "listed_on", "delisted_on")[-1] == (date(2001, 1, 4), None)


def test_many_delistings_change_nothing_until_agreed_to(files):
    full, filtered = jpx_list(20251230, range(1001, 1101)), jpx_list(20260130, range(1007, 1101))
    with pytest.raises(ManyDelistedError, match="6 of 100 stocks"):
        files.load_paths(files.save("a.csv", full), files.save("b.csv", filtered))
    files.load(full)
    before = files.store_files()
    by_column = "".join(f"{code},会社,水産,2026-01-30,2026-01-30\n" for code in range(1001, 1007))
    for text in (filtered, f"{LIST},valid_from,delisted_on\n{by_column}"):
        with pytest.raises(ManyDelistedError, match="6 of 100 stocks"):
            files.load(text)
    assert files.store_files() == before
    files.load(filtered, ask=lambda _: None)
    assert sum(map(bool, files.stored("listings", "delisted_on"))) == 6
    files.load(jpx_list(20260130, range(1001, 1101)))
    assert not any(files.stored("listings", "delisted_on"))
