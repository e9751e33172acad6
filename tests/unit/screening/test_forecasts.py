import pytest
from pytest import approx
from tests.support.screening import frame, statement

from meigara.market.tables import STATEMENTS
from meigara.screening.forecasts import standing_forecasts

YEAR, HALF = ("2024-04-01", "2025-03-31"), ("2025-04-01", "2025-09-30")


def lines(operating=None, net=None, year_end="2026-03-31", **more):
    given = {"forecast_operating_profit": operating, "forecast_net_income": net}
    return given | {"forecast_year_end": year_end} | more


def results(day, period, **forecast):
    return statement(day, *period, sales=1, **forecast)


def revision(day, *figures, **more):
    return statement(day, **lines(*figures, **more))


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        pytest.param([results("2025-11-10", HALF)], (None, None), id="results give none"),
        pytest.param([results("2025-11-10", HALF, **lines(20))], (20, None), id="or leave a line"),
        pytest.param([revision("2025-07-01", 20)], (20, 30), id="a revision fills one"),
        pytest.param([results("2025-07-01", YEAR, **lines(20))], (20, 30), id="so a correction"),
        pytest.param([results("2025-07-01", YEAR)], (45, 30), id="or a filing with none"),
        pytest.param(
            [revision("2025-06-02", 20, 10), results("2025-07-01", YEAR, **lines(45, 31))],
            (20, 31),
            id="a repeated line undoes no revision",
        ),
        pytest.param(
            [
                results("2025-11-10", HALF, **lines(15)),
                results("2025-12-15", YEAR, **lines(46, 31)),
            ],
            (15, None),
            id="an old correction",
        ),
        pytest.param(
            [revision("2025-11-10", 20, 10), results("2025-11-10", HALF)],
            (20, 10),
            id="one day's disclosures complete each other",
        ),
        pytest.param(
            [revision("2026-04-20", 90, 80, "2027-03-31")], (45, 30), id="the nearest year counts"
        ),
        pytest.param([revision("2025-07-01", 9, code="1002")], (9, None), id="another company"),
    ],
)
def test_the_forecast_that_stands(later, expected):
    rows = frame(STATEMENTS, [results("2025-05-12", YEAR, **lines(45, 30)), *later])
    standing = standing_forecasts(rows)["forecast_operating_profit", "forecast_net_income"]
    assert (standing.row(0), standing.row(-1)) == ((45, 30), expected)


def test_a_revision_counts_for_60_days_and_a_first_forecast_is_none(market):
    days = market.closes([1000] * 200)
    market.report("2025-02-10", "2024-04-01", "2024-12-31", sales=1, **lines(9, None, YEAR[1]))
    market.report("2025-05-12", *YEAR, sales=1, **lines(-100))
    market.report(days[40], **lines(-20))
    market.report(days[50], **lines(-50))
    revised = market.scores(days[39], days[110])["revision_60"].to_list()
    assert revised == approx([0] + [0.8] * 10 + [0.5] * 50 + [-1.5] * 10 + [0])


def test_progress_is_set_against_the_same_quarter_of_earlier_years(market):
    market.closes([1000])
    for year, half in ((2021, 99), (2022, 30), (2023, 40), (2024, 80)):
        start = f"{year}-04-01"
        market.report(f"{year}-11-10", start, f"{year}-09-30", operating_profit=half)
        market.report(f"{year + 1}-05-12", start, f"{year + 1}-03-31", operating_profit=100)
    market.report("2025-11-10", *HALF, operating_profit=110, **lines(200))
    assert market.row()["progress_gap"] == approx(110 / 200 - 0.4)


@pytest.mark.parametrize("forecast", [60, 30])
def test_a_forecast_dividend_may_be_given_on_the_basis_after_a_coming_split(market, forecast):
    market.closes([1000] * 2)
    market.bar("2026-02-13", 500, split_ratio=2)
    given = lines(forecast_dividend_per_share=forecast)
    market.report("2025-05-12", *YEAR, dividend_per_share=55, **given)
    assert market.row()["forecast_dividend_yield"] == approx(30 / 500)


def test_a_forecast_for_nine_months_gives_no_yield(market):
    market.sound_company(**lines(None, 4e8, "2025-12-31"))
    assert market.row()["forecast_earnings_yield"] is None
