from collections import Counter
from dataclasses import replace
from datetime import date

import pytest
from tests.support.rotation import CALENDAR, TODAY, Stock, ladder, tiers_of


def test_total_is_the_weighted_sum():
    stock = Stock(
        "A", business_score=80, value_score=40, momentum_score=60, last_evaluated_on=TODAY
    )
    assert tiers_of([stock])["total"].item() == 48 + 10 + 9


@pytest.mark.parametrize(
    ("count", "sizes"),
    [
        (0, [0, 0, 0, 0]),
        (1, [1, 0, 0, 0]),
        (15, [1, 2, 5, 7]),
        (21, [2, 3, 6, 10]),
        (60, [3, 9, 18, 30]),
        (100, [5, 15, 30, 50]),
    ],
)
def test_tiers_end_at_their_shares_rounded_up(count, sizes):
    found = Counter(tiers_of(ladder(count))["tier"])
    assert [found[tier] for tier in (1, 2, 3, 4)] == sizes


def test_ties_go_to_the_lower_code():
    stocks = [Stock(code, last_evaluated_on=TODAY) for code in ("B", "A")]
    assert tiers_of(stocks).select("code", "rank", "tier").rows() == [("A", 1, 1), ("B", 2, 4)]


def test_a_stock_that_fails_the_filters_has_a_total_but_no_tier():
    stocks = ladder(3)
    before = tiers_of(stocks)
    stocks[0].hard_pass = 0
    tiers = tiers_of(stocks, before)
    assert tiers.select("code", "rank").rows() == [("S002", 1), ("S003", 2), ("S001", None)]
    assert tiers.filter(code="S001").select("tier", "total").row(0) == (None, pytest.approx(79.7))


def test_each_tier_has_its_own_wait():
    due = tiers_of(ladder(20)).unique("tier").sort("tier")["next_due_on"].to_list()
    assert due == [date(2026, 6, 29), date(2026, 8, 26), date(2026, 11, 26), date(2027, 6, 10)]


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([0, 0, 0, 0], [1, 1, 4, 4]),
        ([0, 0, 100, 0, 0, 0], [1, 1, 1, 1, 1, 4]),  # a day back home starts the count again
        ([0, 0, 98.7, 98.7, 98.7], [1, 1, 1, 1, 2]),  # and so does another candidate
    ],
)
def test_a_move_takes_three_days_running_as_the_same_candidate(scores, expected):
    stocks = ladder(20)
    tiers, path = tiers_of(stocks), []
    for stocks[0].business_score in scores:
        tiers = tiers_of(stocks, tiers)
        path.append(tiers.filter(code="S001")["tier"].item())
    assert path == expected


def test_a_first_passs_due_days_spread_over_the_second_half_of_the_wait():
    stocks = [replace(stock, is_first_pass=True) for stock in ladder(200)]
    for tier, wait in enumerate((20, 60, 120, 250), 1):
        due = tiers_of(stocks).filter(tier=tier)["next_due_on"]
        waits = [CALENDAR.days_between(date(2026, 6, 1), day) for day in due]
        assert wait / 2 <= min(waits) <= max(waits) <= wait
        assert len(set(waits)) >= len(waits) / 3
