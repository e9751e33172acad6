import pytest
from tests.support.edgar_server import AVERAGE, COVER, Company, year

from meigara.sources.sec import convert
from meigara.sources.sec.sectors import sector_of

Q3 = ("2026-07-01", "2026-09-30")


@pytest.fixture
def company():
    return Company(9_000_001, ["ZZA"])


def rows_of(company):
    return convert.statements(company.facts(), "ZZA").rows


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
