from datetime import date

import pytest
from tests.support.files import BARS, PERIODS

from meigara.sources.files.headers import Heading, read_heading

YEAR = "1001,2025-05-13,2024-04-01,2025-03-31"


@pytest.mark.parametrize(
    ("header", "meaning"),
    [
        ("ＣＬＯＳＥ", Heading("close")),
        ("<TICKER>", Heading("code")),
        ("Net Income", Heading("net_income")),
        ("33業種区分", Heading("sector")),
        ("Close ($)", Heading("close", 1)),
        ("株式数（株）", Heading("shares_outstanding", 1)),
        ("売上高（百万円）", Heading("sales", 1e6)),
        ("売上高_単位:億円", Heading("sales", 1e8)),
        ("出来高[千株]", Heading("volume", 1e3)),
        ("Revenue (in millions of dollars)", Heading("sales", 1e6)),
        ("sales, USD bn", Heading("sales", 1e9)),
        ("Total assets ($'000)", Heading("total_assets", 1e3)),
        ("売上高(%)", None),
        ("売上高(前年同期)", None),
        ("33業種コード", None),
    ],
)
def test_what_a_header_means(header, meaning):
    assert read_heading(header) == meaning


def test_figures_are_multiplied_by_their_headers_unit(files):
    header = "売上高（百万円）,純利益(億円),株式数(千株),1株配当"
    files.load(f'単位：百万円\n{PERIODS},{header}\n{YEAR},"1,234",△1.1,500,12.5\n')
    columns = ("sales", "net_income", "shares_outstanding", "dividend_per_share")
    assert files.stored("statements", *columns) == [(1_234_000_000, -110_000_000, 500_000, 12.5)]


@pytest.mark.parametrize(
    "text",
    [
        f"(単位:百万円)\n{PERIODS},営業利益\n{YEAR},5\n",
        f"In millions\n{PERIODS},株式数(千株),営業利益\n{YEAR},1,5\n",
        f"{PERIODS},営業利益\n{YEAR},5\n※金額は百万円\n",
        f"{PERIODS},営業利益,(単位:百万円)\n{YEAR},5,\n",
        f"{PERIODS},売上高(百万円),営業利益\n{YEAR},50,5\n",
    ],
)
def test_a_unit_that_is_stated_elsewhere_is_not_guessed(refusal, text):
    assert "but column '営業利益' gives no unit" in refusal(text)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (f"{PERIODS},sales\n{YEAR},65649\n", "very small for listed companies"),
        (f"{PERIODS},sales\n1001,2025-05-13,,,9e9\n", "Results without a period"),
        (f"{PERIODS},forecast_sales\n{YEAR},9e9\n", "Forecasts without a forecast_year_end"),
        (f"{PERIODS},特別利益\n{YEAR},9e9\n", "not used: '特別利益'"),
        (f"{PERIODS},sales\n{YEAR},9e9\n", "No listing names 1001"),
        (BARS + "1001,2025-11-03,1,1,1,1,1\n", "exchange was closed (2025-11-03)"),
        ("code,name,sector\n1001,青空水産,-\n", "Without a sector, 1001"),
    ],
)
def test_what_will_not_be_used_as_meant_is_told(files, text, note):
    assert note in " ".join(files.load(text).notes)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("code,date,open,close\n1001,2025-11-04,1,1\n", "has no column high, low, volume"),
        (f"{PERIODS},自己資本,純資産\n{YEAR},1,2\n", "'自己資本' and '純資産' both give equity"),
        (BARS + "AAPL,2025-11-04,1,1,1,1,1\n", "'code': 'AAPL' is not a code of market jp"),
        (BARS + ",2025-11-04,1,1,1,1,1\n", "row 2, column 'code': the cell is empty"),
        (BARS + "1001,2025-11-04,1,1,1,1,-1\n", "'volume': '-1' is negative"),
        (f"{BARS.strip()},split_ratio\n1001,2025-11-04,1,1,1,1,1,0\n", "'0' is not above 0"),
        (f"{PERIODS}\n1001,2025-05-13,,2025-03-31\n", "'period_start': the cell is empty"),
        (f"{PERIODS}\n1001,2025-05-13,2025-04-01,2025-03-31\n", "is after the period's end"),
        (f"{PERIODS}\n1001,2025-03-01,2024-04-01,2025-03-31\n", "is after the disclosure"),
        ("code,name,sector,上場日,上場廃止日\n1001,A,B,2020/1/6,2019/1/7\n", "before the listing"),
    ],
)
def test_an_impossible_table_is_refused(refusal, text, problem):
    assert problem in refusal(text)


def test_a_repeated_bar_is_kept_once(files):
    imported = files.load(BARS + "1001,2025-11-04,1,1,1,1,1\n1001.T,2025/11/4,1,1,1,1.0,1\n")
    assert files.stored("prices", "close") == [1]
    assert imported.left_out == {("prices", "repeat"): 1}


def test_two_prices_for_one_day_are_both_named(refusal):
    message = refusal(BARS + "1001,2025-11-04,1,9,1,2,1\n1001,2025-11-04,1,9,1,3,1\n")
    assert "1001 on 2025-11-04 has two different values of close: '2.0' in" in message
    assert "row 2, and '3.0' in" in message


def test_two_disclosures_of_one_day_stay_in_the_files_order(files):
    for _ in range(2):
        files.load(f"{PERIODS},sales\n{YEAR},9\n{YEAR},8\n")
        assert files.stored("statements", "sales") == [9, 8]


def test_a_preferred_shares_price_never_lands_on_the_ordinary_one(files):
    imported = files.load(BARS + "99990,2025-11-04,1,1,1,1,1\n99995,2025-11-04,7,7,7,7,7\n")
    assert files.stored("prices", "code", "close") == [("9999", 1)]
    assert imported.left_out == {("prices", "class_share"): 1}


def test_the_bar_of_a_session_still_open_is_left_out(files):
    imported = files.load(BARS + "1001,2026-02-27,1,1,1,1,1\n1001,2026-03-02,2,2,2,2,2\n")
    assert files.stored("prices", "date") == [date(2026, 2, 27)]
    assert imported.left_out == {("prices", "unfinished"): 1}
