from datetime import date

import pytest
from tests.support.files import PERIODS

BAR = [("1001", date(2025, 11, 4), 100, 105, 1_250_000)]
JAPANESE = "日付,始値,高値,安値,終値,出来高\n"
ROW = "2025/11/04,100,110,90,105,1250000\n"
LAYOUTS = {
    "price for close": "Date,Price,Open,High,Low,Vol.,Change %\n2025-11-04,105,100,110,90,1.25M,1%",
    "thousands": 'Date,Open,High,Low,Last,Vol.\n2025-11-04,100,110,90,105,"1,250.0K"',
    "price and close": "Date,Price,Open,High,Low,Close,Vol\n2025-11-04,7,100,110,90,105,1250000",
    "a day's market": "SC,名称,業種,日付,株価,前日終値,始値,高値,安値,出来高\n"
    "1001,青空,機械,20251104,105,99,100,110,90,1250000",
    "unix seconds": "time,open,high,low,close,Volume\n1762214400,100,110,90,105,1250000",
    "unix milliseconds": "time,open,high,low,close,Volume\n1762182000000,100,110,90,105,1250000",
    "time beside date": "Date,Time,Open,High,Low,Close,Vol\n20251104,000000,100,110,90,105,1250000",
    "dashes": JAPANESE + ",-,-,-,-,---\n" + ROW,
    "a live quote": JAPANESE + "15:30,1,1,1,1,1\n" + ROW,
    "a split's remark": JAPANESE + "2025/11/04,分割: 1株 -> 5株\n" + ROW,
    "a merged remark": JAPANESE + ROW + "2025/11/04" + ",0.25 Dividend" * 5,
    "a row of units": JAPANESE + "年月日,円,円,円,（円）,千株\n" + ROW.replace("1250000", "1250"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_sites_layout_gives_the_same_bar(files, layout):
    files.load(LAYOUTS[layout] + "\n", "TSE_1001, 1D.csv")
    assert files.stored("prices", "code", "date", "open", "close", "volume") == BAR


def test_unix_seconds_give_the_day_in_new_york(files):
    rows = "1762266600,1,1,1,1,1\n1762300800,2,2,2,2,2\n"  # an open, and midnight in UTC
    files.load("time,open,high,low,close,Volume\n" + rows, "NYSE_ZQA, 1D.csv", "us")
    days = [("ZQA", date(2025, 11, 4)), ("ZQA", date(2025, 11, 5))]
    assert files.stored("prices", "code", "date", market="us") == days


def test_times_without_days_are_no_bars(refusal):
    assert "'15:29' is not a date" in refusal(
        JAPANESE + "15:30,1,1,1,1,1\n15:29,1,1,1,1,1\n", "1001.csv"
    )


YEAR = "1001,2025-05-13,2024-04-01,2025-03-31"


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#N/A", "Err:502"])
def test_a_failed_formula_is_no_value(files, error):
    files.load(f"{PERIODS},sales,equity\n{YEAR},{error},7\n")
    files.load(f"code,name,sector\n1001,青空,{error}\n")
    assert files.stored("statements", "sales", "equity") == [(None, 7)]
    assert files.stored("listings", "sector") == [None]


def test_a_row_of_units_scales_each_column(files):
    header = f"{PERIODS},売上高,自己資本(億円),株式数,1株配当\n"
    files.load(f"{header}単位,,,,百万円,億円,千株,円/株\n{YEAR},5,6,7,8\n")
    columns = ("sales", "equity", "shares_outstanding", "dividend_per_share")
    assert files.stored("statements", *columns) == [(5e6, 6e8, 7e3, 8)]


@pytest.mark.parametrize(
    ("columns", "rows", "message"),
    [
        ("売上高(億円)", f",,,,百万円\n{YEAR},5", "is not the header's unit"),
        ("売上高,自己資本", f",,,,百万円,\n{YEAR},5,6", "gives no unit"),
        ("売上高,自己資本", f",,,,円,百万ユーロ\n{YEAR},5,6", "is not a number"),
        ("sales (millions)", f"{YEAR},5M", "is not a number"),
    ],
)
def test_a_unit_in_doubt_is_refused(refusal, columns, rows, message):
    assert message in refusal(f"{PERIODS},{columns}\n{rows}\n")


@pytest.mark.parametrize(
    "text",
    [
        "業績\nコード,年度,売上高,営業利益\n1001,2025/03,9,1\n1001,2026/03,9,1,（予想）\n",
        "1001 青空\n業績\n年度,売上高,純利益\n2025/03,9,1\n\n"
        "財務\n年度,総資産,純資産,BPS\n2025/03,9,1,1\n",
        "コード,年度,一株配当\n1001,2025/03,9\n",
    ],
    ids=["a market", "a company", "dividends"],
)
def test_statements_without_disclosure_dates_are_refused_for_that(refusal, text):
    assert "Without the day of each disclosure" in refusal(text, "fy-data.csv")
