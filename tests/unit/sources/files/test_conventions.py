from datetime import date

import pytest
from tests.support.files import BARS, PERIODS

from meigara.market.fields import FIELDS
from meigara.market.tables import STATEMENTS
from meigara.sources.files.headers import read_heading

YEAR = "2025-05-13,2024-04-01,2025-03-31"
WIDER = (
    "gross_profit,ordinary_profit,depreciation,interest_expense,investing_cash_flow,capex,buybacks,"
    "cash,debt,forecast_ordinary_profit,forecast_dividend_per_share"
)


@pytest.mark.parametrize(
    "headers",
    [
        WIDER,
        "売上総利益,経常利益,減価償却費,支払利息,投資活動によるキャッシュ・フロー,設備投資,自己株式の取得,"
        "現金及び現金同等物,有利子負債,予想経常利益,予想1株配当",
        "Gross Profit,Pretax Income,Depreciation & Amortization,Interest Expense,"
        "Investing Cash Flow,Capital Expenditure,Repurchase Of Capital Stock,"
        "Cash And Cash Equivalents,Total Debt,Forecast Ordinary Profit,Forecast Dividend",
    ],
    ids=["own", "Japanese", "English"],
)
def test_the_wider_fields_answer_to_each_header(files, headers):
    files.load(f"{PERIODS},{headers}\n1001,{YEAR},1,2,3,4,-5,6,7,8,9,10,11\n")
    stored = files.stored(STATEMENTS.name, *WIDER.split(","))
    assert stored == [(1, 2, 3, 4, -5, 6, 7, 8, 9, 10, 11)]


def test_no_header_is_taken_for_another_with_a_unit():
    for name, field in FIELDS.items():
        for header in (name, field.en, field.ja, *field.headers.split()):
            assert read_heading(header).column == name, header


def test_outflows_are_positive_however_each_stock_writes_them(files):
    rows = f"1001,{YEAR},-5,△6,-7\n1002,{YEAR},5,0,-7\n1003,{YEAR},(5),,2\n"
    imported = files.load(f"{PERIODS},capex,buybacks,interest_expense\n{rows}")
    stored = files.stored("statements", "capex", "buybacks", "interest_expense")
    assert stored == [(5, 6, 7), (5, 0, 7), (5, None, -2)]
    assert "positive amounts: capex, buybacks, interest_expense" in " ".join(imported.notes)


def test_one_stock_with_both_signs_is_refused(refusal):
    rows = f"1001,{YEAR},-5\n1001,2024-05-13,2023-04-01,2024-03-31,5\n"
    assert "row 2, column 'buybacks': '-5' is negative, unlike" in refusal(
        f"{PERIODS},buybacks\n{rows}"
    )


@pytest.mark.parametrize(
    ("cells", "stored"),
    [
        (("", 9, ""), [0, 9, 0]),
        (("", 9, 0), [None, 9, 0]),
        (("", "", ""), [None] * 3),
        ((9, 9, 9), [None] * 3),
    ],
    ids=["only ex-dates", "blank beside 0", "none given", "the year's"],
)
def test_a_dividend_is_0_only_where_the_file_knows_of_none(files, cells, stored):
    rows = "".join(f"1001,2025-11-0{4 + n},1,1,1,1,1,{cell}\n" for n, cell in enumerate(cells))
    files.load(f"{BARS.strip()},配当\n{rows}")
    assert files.stored("prices", "dividend") == stored
    files.load(BARS + f"1002,{date(2025, 11, 4)},1,1,1,1,1\n")
    assert files.stored("prices", "dividend")[-1] is None
