from datetime import date

import polars as pl
import pytest
from tests.support.rotation import CALENDAR, SETTINGS, TODAY, ago

from meigara.market.tables import STATEMENTS
from meigara.rotation.events import find_events
from meigara.rotation.results.news import find_news

DAYS = CALENDAR.days(ago(9), TODAY)
YEAR_END = date(2027, 3, 31)


def events(disclosures=(), closes=(), values=(), stretches=None):
    rows = [{"code": "A", "disclosed_on": day} | facts for day, facts in disclosures]
    bars = pl.DataFrame(
        {
            "code": ["A"] * len(closes),
            "date": [ago(n) for n in reversed(range(len(closes)))],
            "adj_close": closes,
            "traded_value": values,
            "stretch": stretches or [0] * len(closes),
        },
        {"code": str, "date": pl.Date, "adj_close": float, "traded_value": float, "stretch": int},
    )
    statements = pl.DataFrame(rows, STATEMENTS.schema)
    found = find_events(
        find_news(statements, DAYS, ago(10)), statements, bars, DAYS, CALENDAR, SETTINGS.events
    )
    return found.select("date", "kind", "change").rows()


def quarter(year, net_income):
    period = {"period_start": date(year, 1, 1), "period_end": date(year, 3, 31)}
    return period | {"sales": 1000, "net_income": net_income}


def forecast(net_income=None, operating=None, year_end=YEAR_END):
    profits = {"forecast_net_income": net_income, "forecast_operating_profit": operating}
    return profits | {"forecast_year_end": year_end}


def test_results_are_sized_by_the_change_on_the_year_as_corrected_by_then():
    found = events(
        [
            (date(2025, 6, 25), quarter(2025, -80)),
            (date(2025, 8, 1), quarter(2025, -100)),
            (ago(2), quarter(2026, 50)),
            (ago(1), quarter(2025, 1)),
            (TODAY, quarter(2026, 55)),
        ]
    )
    assert found == [(ago(2), "results", 1.5)]


def test_a_disclosure_on_a_closed_day_belongs_to_the_next_trading_day():
    assert events([(date(2026, 6, 27), quarter(2026, 5))]) == [(date(2026, 6, 29), "results", None)]


def test_news_outside_the_days_is_left_out():
    assert events([(ago(10), quarter(2025, 5)), (date(2026, 7, 1), quarter(2026, 5))]) == []


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        (forecast(100), forecast(110), [0.1]),
        (forecast(100), forecast(90), [-0.1]),
        (forecast(100), forecast(109), []),
        (forecast(-100), forecast(-50), [0.5]),
        (forecast(0), forecast(30), [None]),
        (forecast(100, 200), forecast(101, 260), [0.3]),
        (forecast(100), forecast(None, 200), []),
        (forecast(100, 900), forecast(50, 720), [-0.2]),
        (forecast(None, 200), forecast(-50, 200), [None]),
        (forecast(100), forecast(200, year_end=date(2028, 3, 31)), []),
    ],
)
def test_a_revision_is_ten_percent_within_one_forecast_year(old, new, changes):
    found = events([(ago(40), old), (TODAY, new)])
    assert found == [(TODAY, "revision", change) for change in changes]


@pytest.mark.parametrize(
    ("close", "value", "changes"),
    [(108, 30, [0.08]), (92, 30, [-0.08]), (107.9, 99, []), (120, 29, []), (None, 99, [])],
)
def test_a_price_move_needs_both_the_move_and_the_trading(close, value, changes):
    found = events(closes=[100] * 30 + [close], values=[10] * 30 + [value])
    assert found == [(TODAY, "price_move", change) for change in changes]


def test_a_fresh_start_of_history_is_no_move():
    assert events([], [100] * 30 + [10], [10] * 30 + [99], [0] * 30 + [1]) == []
