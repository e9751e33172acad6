"""Fourteen faults that users have reported in other tools, each with invented data.

1 to 7 are Tokyo's, and 8 to 14 the US's. Their relatives, and the calendar's, are tested with the
module that handles them.
"""

from datetime import date, timedelta

import pytest
from pytest import approx
from tests.support.edgar_server import AVERAGE, COVER, Company, year
from tests.support.jquants_server import master_row
from tests.support.live import Q2, TEN, kinds
from tests.support.loopback import Answer
from tests.support.screening import single_quarters

from meigara.errors import SourceError
from meigara.market.codes import normalise_code
from meigara.sources.sec.convert import statements

CONTRACT = "RevenueFromContractWithCustomerExcludingAssessedTax"
CASH_FLOW = "NetCashProvidedByUsedInOperatingActivities"


@pytest.fixture
def company():
    return Company(9_000_001, ["ZZA"])


@pytest.fixture
def busy_day(jq):
    jq.page_size = 2
    for code in ("99970", "99980", "99990"):
        jq.disclose(code, "2025-05-13", NP=1)


def split_five_for_one(jq, day, before):
    jq.trade("99990", "2025-05-07", day, before)
    jq.trade("99990", day, "2025-05-16", before / 5, AdjFactor=0.2, ExRT="1")


def test_01_a_split_in_the_middle_of_a_catch_up_is_not_missed(live, jq):
    live.sync("jp", "2025-05-12")
    jq.trade("99990", "2025-05-13", "2025-05-13", 500.0, AdjFactor=0.5, ExRT="1")
    jq.trade("99990", "2025-05-14", "2025-05-14", 510.0)
    live.sync("jp", "2025-05-14")
    adjusted = live.features("jp", "9999", "2025-05-14")["adj_closes"]
    assert adjusted["2025-05-14"] / adjusted["2025-05-12"] == approx(1.02)
    assert live.closes("jp", "9999")["2025-05-12"] == 1000


@pytest.mark.parametrize(("split_on", "shares"), [("2025-05-15", 1e6), ("2025-05-08", 5e6)])
def test_02_a_split_does_not_inflate_the_dividend_yield(live, jq, split_on, shares):
    split_five_for_one(jq, split_on, before=5000.0)
    jq.disclose("99990", "2025-05-07", "3Q", "2024-12-31", NP=1, ShOutFY=1e6)
    jq.disclose("99990", "2025-05-13", NP=1, ShOutFY=shares, DivAnn=100, DivTotalAnn=100_000_000)
    live.sync("jp")
    assert live.features("jp", "9999", "2025-05-16")["dividend_yield"] == approx(0.02)


@pytest.mark.parametrize("year_end_shares", [5_000_000, 1_000_000])
def test_03_a_split_between_year_end_and_results_counts_once(live, jq, year_end_shares):
    split_five_for_one(jq, "2025-05-09", before=2000.0)
    jq.disclose("99990", "2025-05-07", "3Q", "2024-12-31", NP=1, ShOutFY=1_000_000)
    jq.disclose("99990", "2025-05-13", NP=1, ShOutFY=year_end_shares)
    live.sync("jp")
    days = ("2025-05-08", "2025-05-12", "2025-05-14")
    assert [live.features("jp", "9999", day)["market_cap"] for day in days] == [2e9] * 3


def test_04_disclosures_of_one_day_are_all_kept_and_apply_by_their_time(live, jq):
    jq.disclose("99990", "2025-05-13", NP=90, DiscNo="20250513500009", DiscTime="09:00:00")
    jq.disclose("99990", "2025-05-13", NP=100, DiscNo="20250513500001")
    jq.disclose("99990", "2025-05-13", DocType="DividendForecastRevision", DiscNo="20250513500002")
    live.sync("jp")
    live.sync("jp")
    assert live.stored("jp", "statements")["net_income"].to_list() == [90, 100, None]
    assert live.features("jp", "9999", "2025-05-16")["net_income_ttm"] == 100


def test_05_a_revision_is_no_result_and_a_forecast_ends_with_its_year(live, jq):
    jq.disclose("99990", "2025-05-07", "FY", "2024-03-31", 2023, Sales=1000, NP=50)
    jq.disclose("99990", "2025-05-08", "3Q", "2024-12-31", Sales=800, NP=45, FDivAnn=20, FNP=55)
    jq.disclose("99990", "2025-05-09", DocType="EarnForecastRevision", FSales=1200, FNP=60)
    jq.disclose("99990", "2025-05-13", Sales=1150, NP=58, DivAnn=10, NxtFYEn="2026-03-31")
    live.sync("jp")
    revised, reported = (live.features("jp", "9999", day) for day in ("2025-05-12", "2025-05-13"))
    assert (revised["period_end"], revised["forecast_growth"]) == (date(2024, 12, 31), approx(0.2))
    assert (reported["sales_ttm"], reported["forecast_growth"]) == (1150, None)
    assert reported["dividend_yield"] == approx(0.01)


def test_06_codes_with_letters_load_and_a_preferred_price_lands_nowhere(live, jq):
    for code, row in {"130A0": {}, "99995": {}, "99980": {"ProdCat": "014"}}.items():
        jq.list(master_row(code, **row))
        jq.trade(code, "2025-05-07", "2025-05-16", 7.0)
    live.sync("jp")
    assert live.universe("jp", "2025-05-16") == ["130A", "9999"]
    closes = live.stored("jp", "prices").select("code", "close")
    assert set(closes.rows()) == {("130A", 7), ("9999", 1000)}
    assert [normalise_code(code, "jp") for code in ("130A0", "130a")] == ["130A", "130A"]


def test_07_a_busy_day_is_read_to_its_last_page_through_a_429(live, jq, busy_day):
    jq.fail("pagination_key", Answer(429), times=1)
    live.sync("jp")
    assert live.stored("jp", "statements")["code"].to_list() == ["9997", "9998", "9999"]
    refused, repeated = jq.asked("pagination_key")
    assert repeated.at - refused.at >= timedelta(minutes=2)


def test_07_a_day_whose_last_page_never_comes_is_not_done(live, jq, busy_day):
    live.configure(more="sources.jquants.overlap_days = 1")
    jq.fail("pagination_key", Answer(429))
    with pytest.raises(SourceError, match=r"sources\.jquants\.plan"):
        live.sync("jp")
    assert max(live.closes("jp", "9999")) == "2025-05-12"
    assert live.stored("jp", "statements").is_empty()
    jq.mend()
    jq.requests.clear()
    assert live.sync("jp").added["statements"] == 3
    assert jq.requests[0].query["date"] == "2025-05-12"


@pytest.mark.parametrize("step", [1, -1])
def test_08_a_period_is_known_by_its_dates_and_not_its_filings_year(company, screened, step):
    revenues = [("Revenues", year(2023 + n), 80 + 10 * n) for n in range(3)]
    found = screened(company.file("2026-02-20", "10-K", *revenues[::step]).facts(), "2026-02-23")
    assert (found["sales_ttm"], found["sales_growth"]) == (100, approx(1 / 9))


@pytest.mark.parametrize(
    ("skipped", "quarters", "trailing"),
    [(0, [10, 15, -5, 30, 14], 54), (1, [None, -5, 30, 14], None)],
)
def test_09_cash_flow_to_date_is_no_quarter(company, screened, skipped, quarters, trailing):
    to_date = {"03-31": 10, "06-30": 25, "09-30": 20, "12-31": 50}
    flows = [(CASH_FLOW, ("2025-01-01", f"2025-{end}"), flow) for end, flow in to_date.items()]
    company.file("2026-02-20", "10-K", *flows[skipped:])
    company.file("2026-05-05", "10-Q", (CASH_FLOW, ("2026-01-01", "2026-03-31"), 14))
    found = single_quarters(statements(company.facts(), "ZZA").rows)
    assert found["operating_cash_flow"].to_list() == quarters
    assert screened(company.facts(), "2026-05-06")["operating_cash_flow_ttm"] == trailing


@pytest.mark.parametrize(
    ("other", "revenues", "sales"),
    [
        ([(CONTRACT, year(2020), 10)], 250, 250),
        ([(CONTRACT, year(2025), 200)], 20, 200),
        ([(CONTRACT, year(2025), 20)], 200, 200),
        ([(CONTRACT.replace("Ex", "In"), year(2025), 230), (CONTRACT, year(2025), 200)], 1, 200),
        (
            [(tag, year(2025), 50) for tag in ("InterestIncomeExpenseNet", "NoninterestIncome")],
            1,
            100,
        ),
    ],
)
def test_10_revenue_is_the_total_whichever_tag_holds_it(company, screened, other, revenues, sales):
    company.file("2026-02-20", "10-K", *other, ("Revenues", year(2025), revenues))
    assert screened(company.facts(), "2026-03-02")["sales_ttm"] == sales


def test_10_a_restatement_counts_from_the_day_after_it_was_filed(company, screened):
    company.file("2025-02-20", "10-K", ("Revenues", year(2024), 100))
    company.file("2026-02-20", "10-K/A", ("Revenues", year(2024), 90))
    known = {"2025-02-20": None, "2025-06-30": 100, "2026-02-20": 100, "2026-03-02": 90}
    assert {day: screened(company.facts(), day)["sales_ttm"] for day in known} == known


def test_11_an_old_cover_count_gives_way_to_the_weighted_average(company, screened):
    old, new = ("2010-07-01", "2010-09-30"), ("2026-07-01", "2026-09-30")
    company.file("2010-11-02", "10-Q", ("Revenues", old, 1), (COVER, "2010-10-27", 120))
    company.file("2026-10-29", "10-Q", ("Revenues", new, 1), (AVERAGE, new, 900))
    assert screened(company.facts(), "2026-11-02")["market_cap"] == 45_000


def test_12_a_split_at_yahoo_leaves_no_cliff_and_no_change_in_market_cap(live):
    live.add_us("ZZA")
    live.yahoo.trade("ZZA", "2025-07-29", "2025-07-29", 102.0, split=4)
    live.sync("us", "2025-07-28")
    live.sync("us", "2025-07-29")
    before, after = (live.features("us", "ZZA", day) for day in ("2025-07-28", "2025-07-29"))
    assert (before["market_cap"], after["market_cap"]) == (400_000, 408_000)
    adjusted = after["adj_closes"]
    assert adjusted["2025-07-29"] / adjusted["2025-07-28"] == approx(1.02)
    assert set(live.stored("us", "prices")["volume"]) == {500_000}


def test_13_a_filer_stays_pending_until_the_facts_of_its_report_arrive(live):
    live.add_us("ZZA").file("2025-07-30", "10-Q", ("Revenues", Q2, 12), arrives="2025-08-20")
    live.sync("us", "2025-07-29")
    for day in ("2025-07-31", "2025-08-19"):
        assert kinds(live.sync("us", day)) == ["facts_pending"]
    waiting = live.features("us", "ZZA", "2025-08-19")
    assert (waiting["period_end"], waiting["statement_age_days"]) == (date(2025, 3, 31), 110)
    assert kinds(live.sync("us", "2025-08-20")) == []
    assert live.features("us", "ZZA", "2025-08-20")["period_end"] == date(2025, 6, 30)
    live.edgar.requests.clear()
    live.sync("us", "2025-08-21")
    assert live.edgar.asked("CIK") == []


def test_14_throttling_is_not_taken_for_unknown_symbols(live, meigara):
    for code in TEN:
        live.add_us(code)
    del live.yahoo.closes["ZZC"]
    for code in TEN[3:]:
        live.yahoo.fail(f"chart/{code}", Answer(429, "Too Many Requests"))
    live.set_time("2025-07-28T19:00-04:00")
    ran = meigara("run", "--market", "us", "--direct")
    assert (ran.code, "2 loaded, 1 unknown, 7 to retry" in ran.err) == (1, True)
    assert meigara("sql", "SELECT * FROM quant_scores", "--format", "json").out.strip() == "[]"
    assert live.yahoo.asked("chart/ZZE") == []
    live.yahoo.mend()
    live.yahoo.requests.clear()
    (note,) = live.sync("us").notes
    assert note.figures == {"loaded": 9, "unknown": 1, "to_retry": 0}
    assert sorted(request.path[-3:] for request in live.yahoo.asked("chart")) == TEN[3:]
