from datetime import date, timedelta

import pytest
from pytest import approx
from tests.support.screening import DAY, Screened

from meigara.render.wording import Wording
from meigara.screening.shown import label, shown, valuation

YEAR = ("2025-05-12", "2024-04-01", "2025-03-31")
YEAR_BEFORE = ("2024-05-13", "2023-04-01", "2024-03-31")
ENGLISH = Wording("en", "USD")


@pytest.mark.parametrize(("market_id", "free_cash_flow"), [("jp", 70), ("us", 100)])
def test_the_wider_ratios_of_a_year_with_a_one_off(workspace, store, market_id, free_cash_flow):
    market = Screened(workspace, store, market_id)
    market.closes([800] * 20 + [1000])
    market.report(*YEAR_BEFORE, operating_profit=100, ordinary_profit=-40, net_income=10)
    market.report(
        *YEAR,
        **{"operating_profit": 150, "ordinary_profit": 200, "net_income": 400, "buybacks": 40},
        **{"operating_cash_flow": 120, "investing_cash_flow": -50, "capex": 20, "depreciation": 50},
        **{"interest_expense": 15, "cash": 100, "debt": 500, "equity": 800, "total_assets": 2000},
        **{"forecast_net_income": 300, "forecast_ordinary_profit": 250, "shares_outstanding": 2},
        forecast_year_end="2026-03-31",
        forecast_dividend_per_share=30,
    )
    market.report("2025-06-20", "2025-04-01", "2025-05-31", cash=9000)
    expected = {
        "core_net_income_ttm": 160,
        "core_earnings_yield": 0.08,
        "core_roe": 0.2,
        "core_profit_growth": 5,
        "operating_profit_growth": 0.5,
        "free_cash_flow_yield": free_cash_flow / 2000,
        "net_cash_ratio": -0.2,  # not from the later cash, which has no debt beside it
        "ev_to_ebitda": 12,
        "interest_cover": 10,
        "buyback_yield": 0.02,
        "return_1": 0.25,
        "return_20": 0.25,
    }
    row = market.row()
    assert {name: row[name] for name in expected} == approx(expected)
    market.bar("2025-06-02", 1000)
    row = market.row("2025-06-02")
    names = ("forecast_earnings_yield", "core_forecast_yield", "core_forecast_growth")
    assert [row[name] for name in names] == approx([0.15, 0.1, 0.25])
    assert row["forecast_dividend_yield"] == 0.03


def test_core_profit(market):
    """Each company sells 100 a quarter, and the figure is its last four quarters' core profit."""
    cases = {
        "1001": ([10] * 8 + [10, 10, 90, 10], 40),  # the gain counts at the usual margin
        "1002": ([10, 10, 10, 40] * 3, 70),  # a season that is always rich
        "1003": ([5] * 11 + [24], 39),  # three times, and not 20 points more
        "1004": ([20] * 11 + [59], 119),  # 20 points more, and not three times
        "1005": ([-5] * 11 + [50], 35),  # no usual margin without a profit
        "1006": ([10] * 3 + [90], 120),  # nor with under four quarters
        "1007": ([10] * 6 + [90] + [10] * 5, 40),  # the gain is in the year before
    }
    starts = [date(year, month, 1) for year in range(2023, 2027) for month in (1, 4, 7, 10)][:13]
    for code, (profits, _) in cases.items():
        market.closes([1000], code)
        for back, profit in enumerate(reversed(profits), 1):
            start, after = starts[-back - 1], starts[-back]
            dates = (after + timedelta(30), start, after - timedelta(1))
            market.report(*dates, code=code, sales=100, net_income=profit)
    rows = market.scores()
    assert rows["core_net_income_ttm"].to_list() == approx([core for _, core in cases.values()])
    assert rows["profit_growth", "core_profit_growth"].row(-1) == approx((-2 / 3, 0))


def test_an_older_ordinary_profit_does_not_cap_a_newer_net_income(market):
    market.closes([1000])
    market.report(*YEAR_BEFORE, ordinary_profit=10, net_income=7)
    market.report(*YEAR, net_income=100)
    assert market.row()["core_net_income_ttm"] == 100


def test_thin_equity_gives_no_core_roe_outside_finance(market):
    for code, sector, assets in (
        ("1001", "Tools", 5e10),
        ("1002", "Tools", 6e10),
        ("1003", "銀行業", 6e10),
    ):
        market.sound_company(code, closes=[1000], total_assets=assets)
        market.listing(code, sector)
    assert market.scores()["core_roe"].to_list() == [0.1, None, 0.1]


def test_dividends_on_their_ex_dates_stand_in_for_the_statements(market):
    blanks = {"1001": None, "1002": 0, "1003": None, "1004": None, "1005": 0, "1006": None}
    for code, blank in blanks.items():
        market.closes([1000] * (100 if code == "1003" else 260), code, dividend=blank)
        market.bar(DAY, 500, code, split_ratio=2)
    for code in ("1001", "1002", "1004"):
        market.bar("2025-02-13", 1000, code, dividend=99)
        market.bar("2025-02-14", 1000, code, dividend=10)
    for code in ("1001", "1002", "1003", "1004"):
        market.bar("2026-02-12", 1000, code, dividend=20)
    market.report(*YEAR, code="1004", dividend_per_share=50)
    # Then: under a year of bars, the statements' own, one that pays none, and no ex-dates.
    assert market.scores()["dividend_yield"].to_list() == [0.03, 0.03, None, 0.05, 0, None]


@pytest.mark.parametrize(
    ("name", "row", "text"),
    [
        ("per", {"earnings_yield": 0.08}, "12.5×"),
        ("per", {"earnings_yield": -0.08}, "loss"),
        ("per", {}, "–"),
        ("pbr", {"book_to_price": -0.1}, "n/m"),
        ("dividend_yield", {"dividend_yield": 0}, "0.0%"),
        ("cash_flow_yield", {"cash_flow_yield": 0.2, "sector": "銀行業"}, "n/m"),
        ("core_roe", {"equity_ratio": 0.05}, "n/m"),
        ("core_roe", {"equity_ratio": 0.05, "sector": "Financials"}, "–"),
        ("ev_to_ebitda", {"operating_profit_ttm": -9, "depreciation_ttm": 5}, "loss"),
    ],
)
def test_a_loss_a_gap_and_a_figure_without_meaning_differ(name, row, text):
    assert shown(name, row, ENGLISH).text == text


def test_each_multiple_says_which_profit_it_rests_on():
    row = {"earnings_yield": 0.2, "core_earnings_yield": 0.1, "forecast_earnings_yield": 0.125}
    row |= {"net_income_ttm": 200, "core_net_income_ttm": 100}
    said = [f"{name} {figure.text}" for name, figure in valuation(row, ENGLISH, "us")]
    assert said[1:5] == ["Trailing P/E 5.00×", "Core P/E 10.0×", "Forecast P/E 8.00×", "P/B –"]
    assert label("per", Wording("ja", "USD"), "us") == "実績PER"
    assert label("forecast_per", ENGLISH, "jp") == "Forecast PER"
