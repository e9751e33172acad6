from datetime import date

import pytest
from tests.support.screening import DAY, Screened

from meigara.screening.checks.data_check import check_data
from meigara.screening.steps import load_market
from meigara.storage import runs

EVE = date(2026, 2, 12)


@pytest.fixture
def market(workspace, store):
    """Ten stocks that moved a little on each of five days up to the eve of `DAY`."""
    market = Screened(workspace, store)
    for code in range(1001, 1011):
        market.closes([1000, 1001, 1002, 1003, 1004], str(code), last=EVE)
    return market


def trade(market, count, close=1005):
    for code in range(1001, 1001 + count):
        market.bar(DAY, close, str(code))


def checked(market, day=DAY):
    market.save()
    days = [EVE, DAY]
    faults = check_data(market.context, load_market(market.context, days), days)
    return faults, {note.kind: note.figures for note in runs.notes(market.context.store, "jp", day)}


def test_coverage_on_the_limit_is_ranked(market):
    trade(market, 8)
    assert checked(market) == ({}, {"missing_bars": {"count": 2, "listed": 10}})


@pytest.mark.parametrize("count", [7, 0])
def test_thinner_coverage_is_a_fault_of_that_day_alone(market, count):
    trade(market, count)
    faults, _ = checked(market)
    assert list(faults) == [DAY]
    assert f"{count} of 10" in faults[DAY]
    assert "markets.jp.min_coverage" in faults[DAY]


def test_coverage_counts_listed_stocks_only(market):
    trade(market, 7)
    market.bar(DAY, 500, "9999")
    for code in ("1008", "1009", "1010"):
        market.listing(code, delisted_on=DAY)
    assert checked(market) == ({}, {})


@pytest.mark.parametrize("close", [None, 100_500])
def test_a_day_of_empty_or_suspect_closes_is_a_fault(market, close):
    trade(market, 10, close)
    assert "10 of its 10 closes are empty or suspect" in checked(market)[0][DAY]


def test_a_day_with_nobody_listed_is_a_fault(market):
    for code in range(1001, 1011):
        market.listing(str(code), valid_from=DAY)
    trade(market, 10)
    assert "No jp stock is listed" in checked(market)[0][EVE]


def test_a_copied_day_is_a_fault(market):
    trade(market, 10, 1004)
    assert "10 of its 10 stocks repeat" in checked(market)[0][DAY]
    trade(market, 1)
    assert checked(market) == ({}, {})


@pytest.mark.parametrize(
    "wrong", [{"high": 900}, {"high": 1100, "low": 1050}, {"open": 2000}, {"volume": -1}]
)
def test_an_impossible_bar_is_noted(market, wrong):
    trade(market, 10)
    market.bar(DAY, 1005, "1003", **wrong)
    assert checked(market)[1] == {"impossible_bars": {"count": 1, "codes": "1003"}}


def test_a_slip_of_the_unit_is_noted_until_it_is_corrected(market):
    trade(market, 10)
    market.report("2025-05-12", "2024-04-01", "2025-03-31", total_assets=9e9, sales=8e9)
    market.report(EVE, "2025-04-01", "2025-12-31", total_assets=9100, sales=6100)
    market.report(DAY, "2025-04-01", "2025-12-31", total_assets=9.1e9, sales=6.1e9)
    assert checked(market, EVE)[1] == {"unsound_figures": {"count": 1, "codes": "1001"}}
    assert checked(market, DAY)[1] == {}


def test_check_lists_each_doubt_once(market, meigara):
    trade(market, 9)
    market.bar(EVE, 10, "1002")
    market.bar(DAY, 10, "1002")
    market.bar(DAY, 1005, "1003", high=900)
    market.save()
    ran = meigara("check")
    assert ran.code == 0
    assert "9 of 10 listed stocks" in ran.out
    assert "no price on 2026-02-13: 1\n  1010" in ran.out
    assert "1002 2026-02-12: close 10 is 0.00997 times the last accepted; suspect for 2" in ran.out
    assert "1003 2026-02-13: the high is under the low" in ran.out


def test_check_before_the_first_price_says_so(market, meigara):
    market.save()
    assert "no prices up to 2020-01-06" in meigara("check", "--date", "2020-01-06").out
