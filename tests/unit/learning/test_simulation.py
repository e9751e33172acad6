from datetime import date

import numpy as np
import polars as pl
import pytest
from pytest import approx
from tests.support.backtests import CALENDAR, DAYS, bars, random_panel, store_rows

from meigara.learning.simulation.curves import lead, performance
from meigara.learning.simulation.engine import Frictions, Prices, simulate, stock_returns
from meigara.learning.simulation.reading import read_panel
from meigara.storage.access import MarketContext, reading

NAN = np.nan
FREE = Frictions()


def prices_of(opens, closes, dividends=None, delistings=None):
    opens, closes = np.array(opens, float), np.array(closes, float)
    paid = np.array(dividends, float) if dividends else np.zeros(closes.shape)
    return Prices(opens, closes, paid, delistings or {})


def run(prices, picks, frictions=FREE):
    return simulate(prices, {day: np.array(x, int) for day, x in picks.items()}, frictions)


def test_picks_are_bought_at_the_next_open_in_equal_parts():
    prices = prices_of([[1, 1], [10, 20], [9, 9]], [[5, 5], [11, 20], [12, 10]])
    assert run(prices, {0: [0, 1]}).equity == approx([1, 0.55 + 0.5, 0.6 + 0.25])


def test_the_cost_of_both_sides_comes_out_of_the_sum_shared():
    flat = [[10, 10]] * 4
    record = run(prices_of(flat, flat), {0: [0], 1: [1], 2: [1]}, Frictions(0.01))
    switched = 1 / 1.01 * 0.99 / 1.01
    assert record.equity == approx([1, 1 / 1.01, switched, switched])
    assert record.costs == approx(1 - switched)


def test_without_an_open_a_picks_part_is_cash_and_a_holding_stays():
    prices = prices_of([[1, 1], [10, NAN], [NAN, 10], [5, 5]], [[9, 9], [10, 50], [20, 20], [5, 5]])
    assert run(prices, {0: [0, 1], 1: [1], 2: []}).equity == approx([1, 1, 1 + 1, 0.25 + 0.25])


def test_a_dividend_goes_to_last_nights_holder_and_is_cash_until_the_next_rebalancing():
    levels = [[10], [10], [10], [20], [20], [40]]
    record = run(prices_of(levels, levels, [[0], [7], [1], [0], [2], [0]]), {0: [0], 3: [0]})
    assert record.equity == approx([1, 1, 1.1, 2.1, 2.3, 4.6])
    assert record.dividends == approx(0.3)


def test_a_delisted_holding_is_sold_at_its_last_close_less_the_loss():
    prices = prices_of([[10], [10], [NAN], [NAN]], [[10], [8], [8], [99]], None, {2: np.array([0])})
    record = run(prices, {0: [0]}, Frictions(0, 0.25))
    assert (record.equity, len(record.delistings)) == (approx([1, 0.8, 0.6, 0.6]), 1)
    assert stock_returns(prices, [1], 0.25)[0] == approx([-0.4])


def test_a_total_loss_leaves_figures_and_no_nan():
    prices = prices_of([[1], [1], [NAN], [1]], [[1]] * 4, None, {2: np.array([0])})
    record = run(prices, {0: [0], 2: [0]}, Frictions(0, 1))
    figures = performance(DAYS[:4], record.equity)
    assert (figures.total_return, figures.max_drawdown) == (-1, -1)
    assert np.isfinite([figures.volatility, *record.period_returns]).all()


@pytest.mark.parametrize("seed", range(10))
def test_later_prices_change_no_earlier_part_of_a_curve(seed):
    random = np.random.default_rng(seed)
    ours, other = (random_panel(random, 60, 8).prices for _ in range(2))
    ours.opens[random.random((60, 8)) < 0.1] = NAN
    ours.dividends[random.random((60, 8)) < 0.1] = 0.01
    cut, gone = random.integers(2, 59), {17: np.array([1]), 41: np.array([2])}
    arrays = [(getattr(ours, x), getattr(other, x)) for x in ("opens", "closes", "dividends")]
    picks = {day: random.permutation(8)[:3] for day in range(0, 59, 7)}
    first, second = (
        simulate(Prices(*each, gone), picks, Frictions(0.01, 0.3)).equity
        for each in ([a for a, _ in arrays], [np.vstack([a[:cut], b[cut:]]) for a, b in arrays])
    )
    assert (first[:cut] == second[:cut]).all()
    assert first[-1] != second[-1]


def test_years_drawdown_and_interval():
    days = [date(2023, 12, 28), date(2023, 12, 29), date(2024, 6, 3), date(2024, 12, 30)]
    figures = performance(days, np.array([1, 1.25, 1, 1.5]))
    assert (figures.years, figures.max_drawdown) == (approx({2023: 0.25, 2024: 0.2}), approx(-0.2))
    # Three periods with leads of 0.01, 0.02 and 0.03: s is 0.01, and t(2) is 4.3027.
    ahead = np.exp(np.interp(range(61), [0, 20, 40, 60], [0, 0.01, 0.03, 0.06]))
    found, years = lead(DAYS[:61], ahead, np.ones(61), 3), (DAYS[60] - DAYS[0]).days / 365.25
    assert np.log1p(found.low) * years == approx(0.06 - 4.3027 * 0.01 * 3**0.5, abs=1e-5)
    assert lead(DAYS[:61], ahead, np.ones(61), 4).low is None


@pytest.fixture
def context(workspace, store):
    return MarketContext(workspace, store, workspace.market("jp"))


def listed(code, **more):
    return {"code": code, "name": f"会社{code}", "sector": "化学"} | more


def test_splits_suspect_closes_and_ex_dates_reach_the_panel(context):
    days, closes = DAYS[:6], [100.0, 100.0, 50.0, 5000.0, None, 60.0]
    rows = bars("1001", days, closes, split_ratio={2: 2.0}, dividend={5: 1.0})
    store_rows(context.store, [listed("1001")], rows)
    panel = read_panel(context, days, ["1001"])
    assert run(panel.prices, {0: [0]}).equity == approx([1, 1, 1, 1, 1, 1.22])
    assert not panel.is_estimated.any()


def test_without_ex_dates_a_years_dividend_is_spread_and_the_last_goes_on(context):
    days = CALENDAR.days(date(2023, 12, 29), date(2025, 2, 28))
    year = {"period_start": date(2024, 1, 1), "period_end": date(2024, 12, 31)}
    results = year | {"disclosed_on": date(2025, 2, 10), "dividend_per_share": 4.9}
    flat = [100.0] * len(days)
    rows = bars("1001", days, flat) + bars(
        "1002", days, flat, dividend=dict.fromkeys(range(999), 0)
    )
    codes = ["1001", "1002"]
    store_rows(context.store, [*map(listed, codes)], rows, [results | {"code": x} for x in codes])
    panel = read_panel(context, days, codes)
    # 2024 had 245 trading days.
    assert panel.prices.dividends[1:, 0] == approx(0.02)
    assert panel.is_estimated.tolist() == [True, False]


def test_a_reused_code_is_two_companies(context):
    days = DAYS[:8]
    listings = [
        listed("1001", delisted_on=days[3]),
        listed("1001", name="新会社", valid_from=days[5], listed_on=days[5]),
    ]
    rows = bars("1001", days[:3], [10.0, 10.0, 11.0]) + bars("1001", days[5:], [12.0, 12.0, 18.0])
    store_rows(context.store, listings, rows)
    panel = read_panel(context, days, ["1001"])
    picked = panel.placed(pl.DataFrame({"date": [days[0], days[5]], "code": "1001"}))
    record = simulate(panel.prices, panel.by_day(picked, [0, 5]), FREE)
    assert record.equity == approx([1, 1, 1.1, 1.1, 1.1, 1.1, 1.1, 1.65])
    assert panel.companies["name"].to_list() == ["会社1001", "新会社"]


@pytest.mark.real_data
def test_each_us_stock_alone_gives_its_published_total_returns(meigara, workspace, real_data):

    assert meigara("import", "--market", "us", real_data / "us").code == 0
    known = pl.read_csv(real_data / "us-total-returns.csv")
    market = workspace.market("us")
    days = market.calendar.days(date(2021, 1, 4), date(2025, 6, 30))
    with reading(workspace) as store:
        codes = known["code"].unique().to_list()
        panel = read_panel(MarketContext(workspace, store, market), days, codes)
    gaps = {}
    for at, code in enumerate(panel.companies["code"]):
        alone = Prices(
            *(getattr(panel.prices, x)[:, [at]] for x in ("opens", "closes", "dividends"))
        )
        listed_from = int((alone.closes > 0).argmax())
        reinvested = {listed_from, *(alone.dividends.nonzero()[0] - 1)} - {-1}
        record = run(alone, {day: [0] for day in reinvested})
        years = performance(days[record.start :], record.equity).years
        for _, year, published in known.filter(code=code).iter_rows():
            gaps[code, year] = abs(years[year] - published)
    assert len(gaps) > 400
    assert {key: gap for key, gap in gaps.items() if gap > 0.005} == {}
