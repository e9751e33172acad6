from datetime import date

import polars as pl
import pytest
from tests.support.filings import accounts, edinet_zip

from meigara.filings.as_of import FilingsAsOf
from meigara.filings.reading.edinet import read_edinet
from meigara.filings.reading.figures import tagged_figures
from meigara.filings.reading.xbrl import read_instance
from meigara.filings.storing import store_withdrawals
from meigara.market.tables import LISTINGS, STATEMENTS
from meigara.rotation.results.news import find_news
from meigara.screening.forecasts import standing_forecasts
from meigara.screening.statements import corrected
from meigara.sources.filings.saving import save_documents
from meigara.sources.market_data import upsert
from meigara.storage.as_of import AsOf

PARENT = "@NonConsolidatedMember"
FILED = date(2025, 6, 25)


def figures(*args, **more):
    return tagged_figures(read_instance(edinet_zip(facts=accounts(*args, **more))))


def test_the_parent_stands_in_only_where_there_is_no_group():
    flows = {f"NetSales~{PARENT}": 18, f"NetIncomeLoss~{PARENT}": 3}
    assert figures(flows=flows)[0] == {}
    assert figures(flows=flows, is_group=False)[0] == {"sales": 18, "net_income": 3}
    own = {"own:OperatingRevenuesIFRSKeyFinancialData": 48, "NetSales~": 47}
    assert figures("IFRS", flows=flows | own)[0] == {"sales": 48}


@pytest.mark.parametrize(
    ("standard", "balances", "debt"),
    [
        ("Japan GAAP", {"ShortTermLoansPayable": 1, "BondsPayable": 2, "LeaseObligationsCL": 4}, 3),
        ("Japan GAAP", {"BondsPayable": 2, "own:ConvertibleBondsDueCL": 4}, 6),
        ("Japan GAAP", {"BondsPayable": 2, "own:SukukNCL": 4}, None),
        ("Japan GAAP", {"Assets": 9, "AccountsPayableOther": 4, "Liabilities": 4}, 0),
        ("Japan GAAP", {"Assets": 9, "AccountsPayableOther": 3, "Liabilities": 4}, None),
        ("IFRS", {"BorrowingsCLIFRS": 1, "own:DebtDueCLIFRS": 2, "LongTermDebtNCLIFRS": 4}, 7),
        ("IFRS", {"BorrowingsCLIFRS": 1, "OtherFinancialLiabilitiesNCLIFRS": 4}, None),
    ],
)
def test_debt_is_whole_or_unknown(standard, balances, debt):
    assert figures(standard, balances=balances)[0].get("debt") == debt


def test_subtotals_are_no_segments():
    members = {"Hotels": 60, "Europe": 30, "Asia": 10, "Overseas": 40, "": 100}
    sales = {
        f"RevenuesFromExternalCustomers@{name}ReportableSegmentsMember": amount
        for name, amount in members.items()
    }
    _, segments = figures(flows={"NetSales~": 100, **sales})
    assert [(x.name, x.share) for x in segments] == [
        ("Hotels", 0.6),
        ("Europe", 0.3),
        ("Asia", 0.1),
    ]
    assert figures(flows={"NetSales~": 70, **sales})[1] == ()


def put(store, document_id="S100AAAA", start="2024-04-01", **about):
    facts = accounts(start=start, flows={"NetSales~": 101, "GrossProfit": 40})
    instance = read_instance(edinet_zip(facts=facts, risks="地震", **about))
    save_documents(store, "jp", [read_edinet(instance, document_id=document_id)])


def announce(store, period_end=date(2025, 3, 31)):
    row = {"code": "1A01", "disclosed_on": date(2025, 5, 9), "period_start": date(2024, 4, 1)}
    row |= {"period_end": period_end, "sales": 100.0}
    row |= {"forecast_year_end": date(2026, 3, 31), "forecast_sales": 120.0}
    upsert(store, "jp", STATEMENTS, pl.DataFrame([row]))


@pytest.mark.parametrize("period_end", [date(2025, 3, 31), date(2025, 3, 20)])
def test_a_filing_fills_gaps_and_is_no_news_whichever_was_stored_first(
    store, workspace, period_end
):
    put(store)
    announce(store, period_end)

    def known(day, first=date.min):
        return AsOf(store, workspace.market("jp"), day).statements(first=first)

    assert corrected(known(FILED))["sales", "gross_profit"].rows() == [(100, 40)]
    assert corrected(known(date(2025, 6, 24)))["gross_profit"].to_list() == [None]
    assert known(FILED, first=FILED)["sales", "gross_profit"].rows() == [(None, 40)]
    assert find_news(known(FILED), [FILED], date(2025, 6, 24)).is_empty()
    assert standing_forecasts(known(FILED))["forecast_sales"].to_list() == [120, 120]

    store_withdrawals(store, "jp", {"S100AAAA": date(2025, 7, 1)})
    assert [known(day).height for day in (date(2025, 6, 30), date(2025, 7, 1))] == [2, 1]


def test_a_half_year_known_only_from_its_filing_keeps_the_forecast(store, workspace):
    announce(store)
    put(store, start="2025-04-01", kind="half_year", period_end="2025-09-30", filed="2025-11-10")
    known = AsOf(store, workspace.market("jp"), date(2025, 11, 10)).statements()
    assert known["sales"].to_list() == [100, 101]
    assert standing_forecasts(known)["forecast_sales"].to_list() == [120, 120]


def test_results_of_a_filings_own_day_do_not_pass_for_its_figures(store, workspace):
    put(store)
    period = {"period_start": date(2024, 4, 1), "period_end": date(2025, 3, 31)}
    results = {"code": "1A01", "disclosed_on": FILED, **period, "sales": 100.0}
    upsert(store, "jp", STATEMENTS, pl.DataFrame([results]))
    known = AsOf(store, workspace.market("jp"), FILED).statements()
    expected = [(None, 100, None), ("EDINET S100AAAA", None, 40)]
    assert known["disclosure_id", "sales", "gross_profit"].rows() == expected


def test_the_new_holder_of_a_code_has_none_of_the_former_ones_filings(store):
    put(store)
    since = date(2025, 10, 1)
    former = {"code": "1A01", "name": "旧社", "sector": "機械", "delisted_on": date(2025, 8, 1)}
    new = {
        "code": "1A01",
        "name": "新社",
        "sector": "化学",
        "listed_on": since,
        "valid_from": since,
    }
    upsert(store, "jp", LISTINGS, pl.DataFrame([former, new], LISTINGS.schema))
    assert [len(FilingsAsOf(store, "jp", day).filings()) for day in (FILED, since)] == [1, 0]


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "millions"),
    [
        ("S100VWVY", {"sales": 48_036_704, "cash": 8_982_404, "gross_profit": None}),
        ("S100W56G", {"debt": 73_146 + 368_818 + 764_152, "operating_profit": None}),
        ("S100ODQV", {"net_income": 131_298, "total_assets": 3_041_653}),
        ("S100LMH9", {"sales": 1_479_008, "debt": None}),
        ("S100WBGH", {"sales": 449_753, "gross_profit": 89_678}),
        ("S100X1O0", {"sales": 119_562, "cash": 20_638}),
        ("userlocal", {"net_income": 1_429.454, "gross_profit": 4_119.813}),
    ],
)
def test_known_answers(real_data, name, millions):
    found, _ = tagged_figures(
        read_instance((real_data / f"filings/edinet/{name}.zip").read_bytes())
    )
    assert {key: found[key] / 1e6 if key in found else None for key in millions} == millions
