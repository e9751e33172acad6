import gzip
import json
import re
from datetime import date, timedelta

import polars as pl
import pytest
from tests.support.edgar_server import AVERAGE, COVER, Company, year

from meigara.market.tables import LISTINGS, PRICES, STATEMENTS
from meigara.pipeline import screen
from meigara.pipeline.desk import Desk
from meigara.sources.sec import convert
from meigara.sources.sec.sectors import sector_of
from meigara.storage.market_data import upsert

CONTRACT = "RevenueFromContractWithCustomerExcludingAssessedTax"
CASH_FLOW = "NetCashProvidedByUsedInOperatingActivities"
Q3 = ("2026-07-01", "2026-09-30")


@pytest.fixture
def company():
    return Company(9_000_001, ["ZZA"])


def rows_of(company):
    return convert.statements(company.facts(), "ZZA").rows


@pytest.fixture
def screened(workspace, store):
    """The features on a day of a stock at $50 with these facts."""

    def features(facts, day, code="ZZA"):
        days = [date.fromisoformat(str(day))]
        listing = pl.DataFrame({"code": code, "name": "Invented", "sector": "Other"})
        upsert(store, "us", LISTINGS, listing)
        upsert(store, "us", PRICES, pl.DataFrame({"code": code, "date": days, "close": 50.0}))
        upsert(store, "us", STATEMENTS, convert.statements(facts, code).rows)
        desk = Desk(workspace, store, workspace.market("us"))
        found = screen.compute_features(desk, screen.load_market(desk, days), days)
        return found.filter(code=code).row(0, named=True)

    return features


@pytest.mark.parametrize("step", [1, -1])
def test_a_period_is_known_by_its_dates_and_not_by_its_filings_year(company, screened, step):
    revenues = [("Revenues", year(2023 + n), 80 + 10 * n) for n in range(3)]
    found = screened(company.file("2026-02-20", "10-K", *revenues[::step]).facts(), "2026-02-23")
    assert (found["sales_ttm"], found["sales_growth"]) == (100, pytest.approx(1 / 9))


def test_cash_flow_to_date_is_not_taken_for_quarters(company, screened):
    to_date = {"03-31": 10, "06-30": 25, "09-30": 20, "12-31": 50}
    flows = [(CASH_FLOW, ("2025-01-01", f"2025-{end}"), flow) for end, flow in to_date.items()]
    company.file("2026-02-20", "10-K", *flows)
    company.file("2026-05-05", "10-Q", (CASH_FLOW, ("2026-01-01", "2026-03-31"), 14))
    assert screened(company.facts(), "2026-05-06")["operating_cash_flow_ttm"] == 54


@pytest.mark.parametrize(
    ("facts", "sales"),
    [
        ([(CONTRACT, year(2020), 10), ("Revenues", year(2025), 250)], 250),
        ([("Revenues", year(2025), 20), (CONTRACT, year(2025), 200)], 200),
        ([("Revenues", year(2025), 200), (CONTRACT, year(2025), 20)], 200),
        ([(CONTRACT.replace("Ex", "In"), year(2025), 230), (CONTRACT, year(2025), 200)], 200),
        (
            [("InterestIncomeExpenseNet", year(2025), 70), ("NoninterestIncome", year(2025), 30)],
            100,
        ),
    ],
)
def test_revenue_is_the_total_whichever_tag_holds_it(company, screened, facts, sales):
    company.file("2026-02-20", "10-K", *facts)
    assert screened(company.facts(), "2026-03-02")["sales_ttm"] == sales


def test_a_restatement_counts_from_the_day_after_it_was_filed(company, screened):
    company.file("2025-02-20", "10-K", ("Revenues", year(2024), 100))
    company.file("2026-02-20", "10-K/A", ("Revenues", year(2024), 90))
    days = ("2025-02-20", "2025-02-21", "2025-06-30", "2026-02-20", "2026-03-02")
    assert [screened(company.facts(), day)["sales_ttm"] for day in days] == [
        None,
        100,
        100,
        100,
        90,
    ]


def test_an_old_cover_count_gives_way_to_the_weighted_average(company, screened):
    old = ("2010-07-01", "2010-09-30")
    company.file("2010-11-02", "10-Q", ("Revenues", old, 1), (COVER, "2010-10-27", 120))
    company.file("2026-10-29", "10-Q", ("Revenues", Q3, 1), (AVERAGE, Q3, 900))
    assert screened(company.facts(), "2026-11-02")["market_cap"] == 45_000


@pytest.mark.parametrize(
    ("facts", "shares"),
    [
        ([(COVER, "2026-10-20", 9100), (AVERAGE, Q3, 9000)], 9100),
        ([(COVER, "2026-10-20", 2000), (AVERAGE, Q3, 9000)], 9000),
        ([(COVER, "2025-10-20", 8000), ("CommonStockSharesOutstanding", Q3[1], 9050)], 9050),
        ([(AVERAGE, ("2026-01-01", Q3[1]), 8000), (AVERAGE, Q3, 9000)], 9000),
        ([(COVER, "2026-10-20", 1000)], None),
    ],
)
def test_a_count_that_is_stale_one_class_or_a_placeholder_is_passed_over(company, facts, shares):
    last_year = ("Revenues", ("2025-07-01", "2025-09-30"), 1)
    company.file("2026-10-29", "10-Q", last_year, ("Revenues", Q3, 1), *facts)
    assert rows_of(company)["shares_outstanding"].to_list() == [None, shares]


def test_a_repeat_adds_no_row_even_under_a_lesser_tag(company):
    company.file("2026-10-29", "10-Q", ("NetIncomeLoss", Q3, 8), ("ProfitLoss", Q3, 10))
    company.file("2027-02-20", "10-K", ("ProfitLoss", Q3, 10), ("NetIncomeLoss", year(2026), 30))
    assert rows_of(company)["net_income"].to_list() == [8, 30]


def test_other_forms_odd_periods_and_a_quarters_dividend_are_not_read(company):
    dividend = "CommonStockDividendsPerShareDeclared"
    company.file("2026-10-20", "8-K", ("Revenues", Q3, 999))
    company.file("2026-10-29", "10-Q", ("Revenues", Q3, 5), (dividend, Q3, 1))
    since_founding = ("Revenues", ("2019-03-01", "2026-12-31"), 70)
    annual = ("Revenues", year(2026), 20), (dividend, year(2026), 4)
    company.file("2027-02-20", "10-K", since_founding, *annual)
    assert rows_of(company).select("sales", "dividend_per_share").rows() == [(5, None), (20, 4)]


def test_each_filer_has_one_ticker_of_a_common_share_on_an_exchange():
    lines = [(1, "ZZA-PC", "NYSE"), (1, "ZZA-B", "NYSE"), (1, "ZZA-A", "NYSE"), (2, "ZZB", "OTC")]
    lines += [(3, "ZZC-WT", "Nasdaq"), (4, "ZZD", None), (5, "../x", "NYSE")]
    document = {"fields": ["cik", "ticker", "exchange"], "data": list(map(list, lines))}
    assert convert.tickers(document) == {1: "ZZA-B"}


@pytest.mark.parametrize(
    ("sic", "sector"),
    [("0100", "Non-durables"), ("3693", "Health"), ("3714", "Durables"), ("", "Other")],
)
def test_sectors_follow_the_sic_ranges(sic, sector):
    assert sector_of(sic) == sector


def recorded(real_data, folder):
    return [
        json.loads(gzip.decompress(path.read_bytes()))
        for path in (real_data / "sec" / folder).iterdir()
    ]


@pytest.mark.real_data
def test_the_known_revenues_of_recorded_filers_hold(real_data, workspace, screened):
    readme = (real_data / "README.md").read_text("utf-8")
    answers = re.findall(r"(\w+) to (\d{4}-\d\d-\d\d): ([\d,]+)", readme)
    documents = recorded(real_data, "companyfacts")
    assert len(answers) == 3
    for name, end, millions in answers:
        (facts,) = (d for d in documents if d["entityName"].lower().startswith(name.lower()))
        period_end = date.fromisoformat(end)
        day = workspace.market("us").calendar.shift(period_end + timedelta(days=50), 0)
        found = screened(facts, day, code=name.upper())
        assert found["period_end"] == period_end
        assert found["sales_ttm"] == int(millions.replace(",", "")) * 1e6
        assert found["market_cap"] > 0


@pytest.mark.real_data
def test_recorded_documents_load_or_are_left_out_with_a_reason(real_data):
    found = [convert.statements(facts, "ZZA") for facts in recorded(real_data, "companyfacts")]
    empty = [each.left_out for each in found if each.rows.is_empty()]
    assert empty == [{"an IFRS filer, whose statements are not read": 1}]
    filers = filter(convert.kind_of, recorded(real_data, "submissions"))
    assert [convert.listings(filer).rows.height for filer in filers] == [1] * 4
