"""Splits, as they reach returns, share counts and dividends."""

import pytest
from pytest import approx
from tests.support.screening import DAY, on

THIRD_QUARTER = ("2025-02-10", "2024-04-01", "2024-12-31")
YEAR = ("2024-04-01", "2025-03-31")
YEAR_BEFORE = ("2024-05-13", "2023-04-01", "2024-03-31")


def split(market, day, ratio, before, last="2025-07-31"):
    for each in market.calendar.days(on("2025-03-03"), on(last)):
        market.bar(each, before if each < on(day) else before / ratio)
    market.bar(day, before / ratio, split_ratio=ratio)
    market.listing()


def test_a_split_before_the_newest_bar_adjusts_the_return(market):
    days = market.closes([1000] * 59 + [500, 510])
    market.bar(days[-2], 500, split_ratio=2)
    assert market.row()["return_60"] == approx(0.02)


def test_a_split_on_a_closed_day_counts_though_its_bar_does_not(market):
    market.closes([1000] * 57 + [500] * 4)
    market.bar("2026-02-07", 900, split_ratio=2)
    row = market.row()
    assert (row["return_60"], row["drawdown"], row["volatility_60"]) == (0, 0, 0)


def test_a_split_during_a_halt_moves_the_carried_close(market):
    days = market.sound_company(closes=[1000] * 128 + [None] * 2)
    market.bar(days[-2], None, split_ratio=4)
    row = market.row()
    assert (row["close"], row["market_cap"]) == (250, 1e10)


def test_a_price_factor_moves_prices_but_not_share_counts(market):
    market.sound_company()
    market.bar(DAY, 800, price_factor=1.25)
    row = market.row()
    assert (row["return_60"], row["market_cap"]) == (0, 8e9)


@pytest.mark.parametrize("split_on", ["2025-03-28", "2025-04-25"])
@pytest.mark.parametrize("ratio", [5, 0.1])
@pytest.mark.parametrize("is_restated", [True, False])
def test_a_split_about_the_period_end_counts_exactly_once(market, split_on, ratio, is_restated):
    split(market, split_on, ratio, before=2000)
    market.report(*THIRD_QUARTER, shares_outstanding=1e6)
    market.report("2025-05-11", *YEAR, shares_outstanding=1e6 * (ratio if is_restated else 1))
    caps = market.scores("2025-03-03", "2025-07-31")["market_cap"]
    assert caps.to_list() == approx([2e9] * len(caps))


def test_a_count_on_an_untellable_basis_gives_no_market_cap(market):
    split(market, "2025-04-25", 5, before=2000)
    market.report("2025-05-11", *YEAR, shares_outstanding=5e6)
    assert market.row("2025-05-12")["market_cap"] is None


def test_a_later_correction_without_a_count_leaves_its_basis_alone(market):
    split(market, "2025-06-02", 5, before=2000)
    market.report("2025-05-11", *YEAR, shares_outstanding=1e6, sales=10)
    market.report("2025-06-20", *YEAR, sales=11)
    assert market.row("2025-06-23")["market_cap"] == 2e9


@pytest.mark.parametrize(
    ("split_on", "figures", "year_before"),
    [
        ("2025-06-27", {"dividend_per_share": 100}, None),
        ("2025-03-28", {"dividend_per_share": 100, "dividend_total": 1e8}, None),
        ("2025-03-28", {"dividend_per_share": 20, "dividend_total": 1e8}, None),
        ("2025-03-05", {"dividend_per_share": 60, "dividend_total": 1e8}, None),
        ("2025-03-28", {"dividend_total": 1e8}, None),
        ("2025-03-28", {"dividend_per_share": 100}, 90),
        ("2025-03-28", {"dividend_per_share": 20}, 90),
        ("2025-03-28", {"dividend_per_share": 100}, None),
    ],
)
def test_the_dividend_yield_survives_a_split(market, split_on, figures, year_before):
    split(market, split_on, 5, before=5000)
    market.report(*YEAR_BEFORE, dividend_per_share=year_before)
    shares = 1e6 if split_on > "2025-05-13" else 5e6
    market.report("2025-05-13", *YEAR, shares_outstanding=shares, **figures)
    assert market.row("2025-07-01")["dividend_yield"] == approx(0.02)


def test_prices_that_a_site_restated_are_put_back_as_traded(market):
    days = market.closes([100] * 60 + [102], adjusted_on=DAY)
    market.bar(DAY, 102, split_ratio=4, adjusted_on=DAY)
    market.report("2025-05-12", *YEAR, shares_outstanding=1000)
    assert market.row(days[-2])["market_cap"] == 400_000
    assert market.row()["market_cap"] == 408_000
    assert market.row()["return_60"] == approx(0.02)


def test_unknown_splits_leave_no_market_cap_before_the_last_statement(market):
    market.closes([1000] * 20, adjusted_on=DAY)
    figures = {"shares_outstanding": 1e6, "net_income": 1e8, "equity": 5e8}
    market.report("2025-05-12", *YEAR, dividend_per_share=30, **figures)
    market.report("2026-02-10", "2025-04-01", "2025-12-31", **figures)
    before, after = market.row("2026-02-09"), market.row("2026-02-10")
    for name in ("market_cap", "earnings_yield", "book_to_price", "dividend_yield"):
        assert before[name] is None
    assert (before["roe"], after["market_cap"]) == (0.2, 1e9)
