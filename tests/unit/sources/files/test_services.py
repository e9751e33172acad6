import json
from datetime import date

import pytest
from tests.support.files import BARS, jpx_list

FACT = {"start": "2024-01-01", "end": "2024-12-31", "val": 250, "accn": "0000000042-25-000001"}
FACT |= {"form": "10-K", "filed": "2025-02-20"}
FACTS = {
    "cik": 42,
    "entityName": "Acme Inc.",
    "facts": {"us-gaap": {"Revenues": {"units": {"USD": [FACT]}}}},
}


def delistings(files):
    return [row for row in files.stored("listings", "code", "delisted_on") if row[1]]


def test_jpxs_list_gives_domestic_companies_for_earlier_days_too(files):
    others = "20260130,1305,指数連動,ETF・ETN,-,-\n20260130,8951,投資法人,REIT・ファンド,-,-\n"
    imported = files.load(jpx_list(20260130, [1001]) + others)
    assert files.stored("listings", "code", "sector", day=date(2020, 1, 6)) == [("1001", "水産")]
    assert imported.left_out == {
        ("listings", "etf"): 1,
        ("listings", "reit"): 1,
    }


def test_a_later_list_delists_what_it_lacks_but_an_extract_does_not(files):
    files.load(jpx_list(20251230, range(1001, 1021)))
    files.load(jpx_list(20260130, range(1002, 1021)))
    extract = files.load(jpx_list(20260227, [1002]))
    assert delistings(files) == [("1001", date(2026, 1, 30))]
    assert "taken as an extract" in " ".join(extract.notes)


def test_a_list_imported_twice_changes_nothing(files):
    for text in (jpx_list(20251230, range(1001, 1021)), jpx_list(20260130, range(1002, 1021))):
        files.load(text)
        before = files.store_files()
        files.load(text)
        assert files.store_files() == before


def test_jquants_files_are_read_after_excel_has_dropped_their_zeros(files):
    master = "Date,Code,CoName,S33Nm,Mkt,ProdCat\n2025/11/4,10010,青空水産,水産,111,11\n"
    files.save("master.csv", master + "2025/11/4,13050,指数連動,その他,109,14\n", "cp932")
    bars = "2025/11/4,10010,400,400,400,400,10,1\n2025/11/5,10010,102,102,102,102,40,0.25\n"
    files.save("bars.csv", f"Date,Code,O,H,L,C,Vo,AdjFactor\n{bars}2026/3/2,10010,1,1,1,1,1,1\n")
    files.load_paths()
    assert files.stored("listings", "code", "name")[0] == ("1001", "青空水産")
    assert {*files.stored("listings", "code")} == {"1001"}
    assert files.stored("prices", "close", "split_ratio") == [(400, 1), (102, 4)]


def test_a_services_file_and_a_plain_one_may_fill_one_table(files):
    files.save("a.csv", "Date,Code,O,H,L,C,Vo,AdjFactor\n2025-11-04,10010,1,1,1,1,1,1\n")
    files.save("b.csv", BARS + "1002,2025-11-04,2,2,2,2,2\n")
    files.load_paths()
    assert files.stored("prices", "code", "close") == [("1001", 1), ("1002", 2)]


def test_a_saved_jquants_response(files):
    row = {"DiscDate": "2025-05-13", "Code": "10010", "Sales": "9000000000", "OP": ""}
    row |= {"DocType": "FYFinancialStatements_Consolidated_JP", "CurPerType": "FY"}
    row |= {"CurPerSt": "2024-04-01", "CurPerEn": "2025-03-31"}
    imported = files.load(json.dumps({"data": [row], "pagination_key": "k"}), "summary.json")
    assert files.stored("statements", "code", "sales", "operating_profit") == [("1001", 9e9, None)]
    assert "More pages follow" in " ".join(imported.notes)


@pytest.mark.parametrize(
    ("document", "market", "problem"),
    [
        ({"message": "Forbidden"}, "jp", "is a service's error, not data ('Forbidden')"),
        ({"theme": "dark"}, "jp", "is not a J-Quants V2 response"),
        (FACTS, "jp", "is of market us. Import it with --market us."),
        (FACTS, "us", "is of CIK 42, whose ticker no other file gives"),
        (FACTS | {"facts": 7}, "us", "is not a sound SEC facts file"),
    ],
)
def test_json_that_gives_no_rows_says_why(refusal, document, market, problem):
    assert problem in refusal(json.dumps(document), "saved.json", market)


def test_companyfacts_take_their_ticker_from_another_file_or_from_code(files):
    files.load(json.dumps(FACTS), "facts.json", "us", code="acm.b")
    files.save("tickers.json", json.dumps({"0": {"cik_str": 42, "ticker": "ACME"}}))
    files.load_paths(market="us")
    stored = files.stored("statements", "code", "sales", market="us")
    assert stored == [("ACM-B", 250), ("ACME", 250)]
    assert files.stored("listings", "name", "sector", market="us")[1] == ("Acme Inc.", "Other")


def test_an_ifrs_filer_is_left_out_with_its_reason(files):
    imported = files.load(json.dumps(FACTS | {"facts": {"ifrs-full": {}}}), "facts.json", "us")
    assert not imported.stored
    assert "an IFRS filer" in imported.skipped_files[0]


@pytest.mark.real_data
def test_real_files_of_the_exchange_the_sites_and_the_services(files, real_data):
    own = real_data / "user-files"
    tokyo = files.load_paths(own / "data_j.xls", own / "yfinance")
    listed = sum(count for (table, _), count in tokyo.left_out.items() if table == "listings")
    assert listed + tokyo.stored["listings"].added == 4439
    assert len({*files.stored("prices", "code")}) == 2
    files.load_paths(own / "yahoo", own / "stooq", market="us")
    assert {*files.stored("prices", "code", market="us")} == {"AAPL"}
    for folder, market, reason in (("jquants", "jp", "service's error"), ("sec", "us", "IFRS")):
        imported = files.load_paths(real_data / folder, market=market)
        assert imported.stored.keys() == {"listings", "statements"}
        assert reason in " ".join(imported.skipped_files)
