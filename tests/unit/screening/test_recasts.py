"""A company with sales of 200 a quarter sells half of its business early in 2025."""

from datetime import date

import pytest
from tests.support.edgar_server import Company, year
from tests.support.screening import Screened, single_quarters

from meigara.market.tables import STATEMENTS
from meigara.sources.market_data import upsert
from meigara.sources.sec import convert


def first_quarter(number):
    return f"{number}-01-01", f"{number}-03-31"


def results(period, sales, profit):
    return ("Revenues", period, sales), ("NetIncomeLoss", period, profit)


@pytest.fixture
def company():
    company = Company(9_000_001, ["ZZA"])
    company.file("2024-05-06", "10-Q", *results(first_quarter(2024), 200, 20))
    return company.file("2025-02-20", "10-K", *results(year(2024), 800, 80))


@pytest.fixture
def on_days(workspace, store, company):
    def rows(*days):
        upsert(store, "us", STATEMENTS, convert.statements(company.facts(), "ZZA").rows)
        market = Screened(workspace, store, "us")
        market.closes([50], "ZZA", last=days[0])
        scores = market.scores(days[0], days[-1])
        found = scores.filter(scores["date"].is_in(list(map(date.fromisoformat, days))))
        return found.select("sales_ttm", "net_income_ttm", "sales_growth").rows()

    return rows


def test_twelve_months_are_unknown_until_the_year_is_recast_too(company, on_days):
    recast = *results(first_quarter(2024), 100, 20), *results(first_quarter(2025), 100, 21)
    company.file("2025-05-06", "10-Q", *recast)
    company.file("2026-02-20", "10-K", *results(year(2024), 400, 80), *results(year(2025), 440, 90))
    repeated = *results(first_quarter(2025), 100, 21), *results(first_quarter(2026), 140, 25)
    company.file("2026-05-06", "10-Q", *repeated)
    assert on_days("2025-05-06", "2025-05-07", "2026-02-23", "2026-05-07") == [
        (800, 80, None),
        (None, 81, None),
        (440, 90, pytest.approx(0.1)),
        (480, 94, pytest.approx(0.2)),
    ]


def test_a_slight_reclassification_is_no_recast(company, on_days):
    periods = *results(first_quarter(2024), 198, 20), *results(first_quarter(2025), 210, 20)
    company.file("2025-05-06", "10-Q", *periods)
    assert on_days("2025-05-07") == [(812, 80, None)]


def test_a_correction_on_its_own_is_no_recast(company, on_days):
    company.file("2025-05-06", "10-Q", *results(first_quarter(2025), 999, 20))
    company.file("2025-05-20", "10-Q/A", *results(first_quarter(2025), 210, 20))
    assert on_days("2025-05-21") == [(810, 80, None)]


def test_a_fourth_quarter_is_not_a_recast_year_less_the_original_nine_months(company):
    company.file("2025-11-06", "10-Q", *results(("2025-01-01", "2025-09-30"), 600, 60))
    company.file("2026-02-20", "10-K", *results(year(2024), 400, 80), *results(year(2025), 440, 90))
    quarters = single_quarters(convert.statements(company.facts(), "ZZA").rows)
    assert quarters.select("sales", "net_income").rows()[::3] == [(200, 20), (None, 30)]
