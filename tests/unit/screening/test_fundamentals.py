import pytest
from pytest import approx

YEAR = ("2025-05-12", "2024-04-01", "2025-03-31")
YEAR_BEFORE = ("2024-05-13", "2023-04-01", "2024-03-31")
NINE_MONTHS = ("2026-02-06", "2025-04-01", "2025-12-31")


@pytest.fixture(autouse=True)
def _traded(market):
    market.closes([1000] * 10)


def forecast(year_end, amount):
    return {"forecast_year_end": year_end, "forecast_net_income": amount}


def test_every_ratio_of_a_plain_year(market):
    market.report(*YEAR_BEFORE, sales=800, net_income=-20)
    flows = {"sales": 1000, "operating_profit": 150, "net_income": 80, "operating_cash_flow": 120}
    balances = {"total_assets": 2000, "equity": 500, "shares_outstanding": 2}
    market.report(*YEAR, **flows, **balances, dividend_per_share=25, **forecast("2026-03-31", 60))
    expected = {
        "market_cap": 2000,
        "earnings_yield": 0.04,
        "book_to_price": 0.25,
        "cash_flow_yield": 0.06,
        "dividend_yield": 0.025,
        "roe": 0.16,
        "operating_margin": 0.15,
        "equity_ratio": 0.25,
        "accruals": -0.02,
        "sales_growth": 0.25,
        "profit_growth": 5,
        "forecast_growth": -0.25,
    }
    row = market.row()
    assert {name: row[name] for name in expected} == approx(expected)


def test_a_divisor_that_is_not_positive_gives_null(market):
    market.report(*YEAR_BEFORE, net_income=0)
    market.report(*YEAR, sales=0, operating_profit=-5, net_income=-5, equity=-1, total_assets=0)
    row = market.row()
    names = ("roe", "operating_margin", "equity_ratio", "profit_growth")
    assert [row[name] for name in names] == [None] * 4


def test_figures_that_are_divided_share_their_twelve_months(market):
    market.report("2025-02-06", "2024-04-01", "2024-12-31", sales=700, net_income=60)
    market.report(*YEAR, sales=1000, operating_profit=100, net_income=80, operating_cash_flow=120)
    market.report(*NINE_MONTHS, sales=1700, net_income=90, total_assets=2000)
    row = market.row()
    assert (row["sales_ttm"], row["net_income_ttm"]) == (2000, 110)
    assert (row["operating_margin"], row["accruals"]) == (0.1, -0.02)


def test_an_item_lapses_400_days_before_the_latest_period(market):
    market.report("2025-01-10", "2023-11-28", "2024-11-26", sales=5, equity=7)
    market.report("2025-01-10", "2023-11-27", "2024-11-25", operating_profit=3, total_assets=9)
    market.report(*NINE_MONTHS, net_income=1)
    row = market.row()
    assert (row["sales_ttm"], row["equity"]) == (5, 7)
    assert (row["operating_profit_ttm"], row["total_assets"]) == (None, None)


def test_disclosures_of_one_day_apply_in_the_order_of_their_ids(market):
    market.report(*YEAR, disclosure_id="10", sales=1100)
    market.report(*YEAR, disclosure_id="9", sales=1000, net_income=100)
    market.report(YEAR[0], disclosure_id="11")
    row = market.row()
    assert (row["sales_ttm"], row["net_income_ttm"]) == (1100, 100)


def test_correcting_an_old_period_does_not_make_it_the_latest(market):
    market.report(*YEAR_BEFORE, sales=800, equity=400)
    market.report(*YEAR, sales=1000, equity=500)
    market.report("2026-02-10", *YEAR_BEFORE[1:], sales=500, equity=300)
    assert market.row("2026-02-09")["sales_growth"] == 0.25
    row = market.row()
    assert (row["sales_growth"], row["equity"], row["statement_age_days"]) == (1, 500, 277)


def test_a_period_that_had_not_ended_is_no_result(market):
    market.report(*YEAR, sales=1000)
    market.report("2025-08-01", "2051-04-01", "2052-03-31", sales=1)
    assert market.row()["sales_ttm"] == 1000


def test_a_revision_is_no_result_and_a_forecast_ends_with_its_year(market):
    market.report("2025-02-10", "2024-01-01", "2024-12-31", sales=1000, net_income=100)
    market.report("2025-11-10", **forecast("2025-12-31", 110))
    year = ("2025-01-01", "2025-12-31")
    market.report("2026-02-03", *year, forecast_sales=1200, **forecast("2025-12-31", 120))
    market.report("2026-02-04", forecast_year_end="2025-12-31")
    market.report("2026-02-10", *year, sales=1150, net_income=115)
    figures = market.scores("2026-02-02", "2026-02-10")["sales_ttm", "forecast_growth"].rows()
    assert figures == [(1000, 0.1), *[(1000, 0.2)] * 5, (1150, None)]


def test_a_forecast_ends_with_a_52_week_year_too(market):
    market.report("2025-02-10", "2023-12-31", "2024-12-28", net_income=100)
    market.report("2025-02-10", **forecast("2025-12-31", 110))
    market.report("2026-02-10", "2024-12-29", "2025-12-27", net_income=115)
    assert market.row()["forecast_growth"] is None


def test_a_forecast_for_nine_months_is_not_set_against_twelve(market):
    market.report("2025-05-12", "2024-04-01", "2025-03-31", net_income=100)
    market.report("2025-05-12", **forecast("2025-12-31", 75))
    assert market.row()["forecast_growth"] is None


def test_the_last_year_may_be_made_of_single_periods(market):
    market.report("2024-11-10", "2024-04-01", "2024-09-30", net_income=30)
    market.report(YEAR[0], "2024-10-01", "2025-03-31", net_income=50, **forecast("2026-03-31", 100))
    assert market.row()["forecast_growth"] == 0.25
