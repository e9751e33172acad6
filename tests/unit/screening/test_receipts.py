"""A US company at $80 with sales of 2,000M, whose report counts 5,000M shares."""

import pytest
from tests.support.screening import Screened, on

from meigara.screening.checks.reading import sound_statements

DAY = "2025-06-13"


@pytest.fixture
def market(workspace, store):
    market = Screened(workspace, store, "us")
    market.closes([80] * 245, "ZZA", last=DAY)
    return market


def report(market, public_float=7.2e9, sales=2e9):
    figures = {"sales": sales, "total_assets": 5e9, "shares_outstanding": 5e9}
    floated = {"public_float": public_float, "public_float_on": on("2024-06-28")}
    market.report("2025-02-21", "2024-01-01", "2024-12-31", code="ZZA", **figures, **floated)
    market.report("2025-05-07", "2025-01-01", "2025-03-31", code="ZZA", shares_outstanding=5e9)


def test_a_receipts_price_times_the_ordinary_shares_is_no_market_cap(market):
    report(market)
    found = market.row(DAY, "ZZA")
    assert (found["market_cap"], "other_security" in found["doubts"]) == (None, True)
    known = market.context.as_of(on(DAY))
    assert sound_statements(known)["shares_outstanding"].to_list() == [None, None]


@pytest.mark.parametrize("figures", [{"public_float": 3e11}, {"sales": 9e10}])
def test_a_dear_or_closely_held_company_keeps_its_market_cap(market, figures):
    report(market, **figures)
    assert market.row(DAY, "ZZA")["market_cap"] == 4e11


def test_a_split_after_the_floats_day_is_allowed_for(market):
    market.closes([4] * 200, "ZZA", last=DAY)
    market.bar(market.calendar.shift(on(DAY), -199), 4, "ZZA", split_ratio=20)
    report(market, sales=1e8)
    assert market.row(DAY, "ZZA")["market_cap"] == 2e10
