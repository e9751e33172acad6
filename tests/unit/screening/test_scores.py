from datetime import date

import polars as pl
import pytest
from pytest import approx

from meigara.errors import InputError
from meigara.screening.filters import hard_filters
from meigara.screening.scores import robust_z, scores
from meigara.screening.steps import load_market
from meigara.screening.tables import FEATURE_COLUMNS, SCORE_COLUMNS
from meigara.storage.access import MarketContext
from meigara.workspace import Workspace

PASSING = {
    "date": date(2026, 2, 13),
    "sector": "Tools",
    "has_suspect_price": False,
    "days_since_trade": 4,
    "history_days": 120,
    "statement_age_days": 399,
    "traded_value_20": 50e6,
    "market_cap": 5e9,
    "close": 100,
    "equity": 1,
}


def scored(home, *stocks, market="jp", **screening):
    settings = Workspace.load(home, {"screening": screening}).settings
    rows = [PASSING | {"code": str(1001 + index)} | stock for index, stock in enumerate(stocks)]
    features = pl.DataFrame(rows, schema=FEATURE_COLUMNS)
    return scores(features, settings.screening, settings.markets[market].filters)


def z_of(values, sectors="A"):
    sectors = list(sectors) * (len(values) // len(sectors))
    rows = pl.DataFrame({"sector": sectors, "x": values}).with_columns(date=PASSING["date"])
    return robust_z(rows, ["x"], 8)["x"].to_list()


def test_the_spread_is_the_scaled_mad():
    assert z_of([1, 2, 3, 4, 5, 6, 7, 8, 900, None]) == approx(
        [x / (1.4826 * 2) for x in (-4, -3, -2, -1, 0, 1, 2, 3, 895)] + [None]
    )


def test_without_a_mad_it_is_the_mean_deviation_and_without_that_z_is_0():
    assert z_of([0] * 7 + [8, None]) == approx([0] * 7 + [8 / 1.2533, None])
    assert z_of([3] * 8 + [None]) == [0] * 8 + [None]


def test_values_that_are_equal_on_paper_score_alike_and_tie(home):
    tenths = [0.1, 1100 / 1000 - 1, 1222.1 / 1111 - 1] * 3
    assert len(set(tenths)) == 3
    assert z_of(tenths) == [0] * 9
    assert z_of([*tenths, 0.2]) == approx([0] * 9 + [10 / 1.2533])
    rows = scored(home, *({"return_60": x} for x in [*tenths, 0.2]))
    assert rows["percentile"].to_list() == [*range(90, 0, -10), 100]


def test_a_value_on_the_limit_passes_whatever_a_split_did_to_its_last_bit(home):
    market_cap = 100 * (5e7 / 2.9 * 2.9)
    assert market_cap < 5e9
    assert scored(home, {"market_cap": market_cap})["hard_pass"][0] == 1


def test_a_close_of_just_three_times_the_last_is_believed(market):
    market.closes([100.1, 300.3])
    assert market.row()["close"] == 300.3


def test_a_sector_with_under_8_values_is_compared_with_the_market():
    z = z_of([*range(1, 9), *range(9, 16), None], "A" * 8 + "B" * 8)
    assert z[0] == approx((1 - 4.5) / (1.4826 * 2))
    assert z[14] == approx((15 - 8) / (1.4826 * 4))


def test_scores_are_clipped_flipped_averaged_and_weighted(home):
    stocks = [{"core_roe": x, "accruals": x, "equity_ratio": x} for x in (1, 2, 3, 4, 1000)]
    rows = scored(home, *stocks)
    assert rows["core_roe_score"][3] == approx(50 + 50 / 3 / 1.4826)
    best = rows.row(4, named=True)
    assert (best["core_roe_score"], best["accruals_score"], best["value_score"]) == (100, 0, 50)
    assert best["operating_margin_score"] is None
    assert best["quant_score"] == approx(0.25 * 200 / 3 + 0.75 * 50)
    assert rows.schema == SCORE_COLUMNS


def test_percentiles_count_only_those_that_pass_and_ties_go_to_the_lower_code(home):
    rows = scored(
        home,
        {"core_roe": 1},
        {"core_roe": 2},
        {"core_roe": 2},
        {"core_roe": 9, "close": 99},
        {"core_roe": 0},
    )
    assert rows["percentile"].to_list() == [50, 100, 75, None, 25]
    assert rows["hard_pass"].to_list() == [1, 1, 1, 0, 1]
    assert rows["quant_score"].arg_max() == 3


@pytest.mark.parametrize(
    ("column", "value", "reason"),
    [
        ("has_suspect_price", True, "suspect_price"),
        ("days_since_trade", 5, "no_recent_trade"),
        ("history_days", 119, "short_history"),
        ("statement_age_days", 400, "old_statement"),
        ("statement_age_days", None, "no_statement"),
        ("traded_value_20", 49_999_999, "low_traded_value"),
        ("market_cap", 4_999_999_999, "low_market_cap"),
        ("market_cap", None, "no_market_cap"),
        ("close", 99.9, "low_price"),
        ("equity", 0, "negative_equity"),
        ("equity", None, "no_equity"),
    ],
)
def test_the_limit_passes_and_a_step_beyond_fails(home, workspace, column, value, reason):
    assert scored(home, {}, {column: value})["fail_reason"].to_list() == [None, reason]
    row = PASSING | {column: value}
    filters = hard_filters(workspace.settings.markets.jp.filters)
    assert {each.failure(row[each.column]) for each in filters} == {None, reason}


def test_negative_equity_passes_in_the_us(home):
    assert scored(home, {"equity": -1}, market="us")["hard_pass"][0] == 1


def test_one_line_of_config_adds_or_removes_a_metric(home):
    metrics = {
        "market_cap": {"pillar": "stability", "lower_is_better": True},
        "roe": {"pillar": "none"},
    }
    stocks = [{"market_cap": x * 1e10, "roe": x, "core_roe": x} for x in (1, 2, 3)]
    small = scored(home, *stocks, metrics=metrics).row(0, named=True)
    assert small["stability_score"] == small["market_cap_score"] == approx(50 + 50 / 3 / 1.4826)
    assert (small["core_roe_score"], small["quality_score"]) == (None, 50)


def test_an_unknown_metric_is_refused_with_the_known_ones(home, store):
    workspace = Workspace.load(home, {"screening": {"metrics": {"row": {"pillar": "value"}}}})
    with pytest.raises(InputError, match=r"Unknown metric row .* roe,"):
        load_market(MarketContext(workspace, store, workspace.market("jp")), [date(2026, 2, 13)])


def test_pillar_weights_must_sum_to_one(home):
    with pytest.raises(InputError, match="sum to 1"):
        scored(home, {}, weights={"value": 0.5})


def test_an_unknown_metric_counts_as_50_once_half_the_market_has_it(home):
    cheap = [{"book_to_price": x} for x in (1000, 1, 2, 3)]
    assert scored(home, *cheap[:3], cheap[3] | {"dividend_yield": 1})["value_score"][0] == 100
    paying = [stock | {"dividend_yield": 1} for stock in cheap[2:]]
    assert scored(home, *cheap[:2], *paying)["value_score"][0] == 75


def test_a_banks_cash_flow_is_neither_scored_nor_a_peer(home):
    bank = {"sector": "銀行業", "cash_flow_yield": 9, "accruals": -9, "book_to_price": 1000}
    others = [{"cash_flow_yield": x, "book_to_price": x} for x in (1, 2, 3)]
    rows = scored(home, bank, *others)
    assert rows["cash_flow_yield_score", "accruals_score", "value_score"].row(0) == (
        None,
        None,
        100,
    )
    assert rows["cash_flow_yield_score"][2] == 50


def test_negative_book_value_is_no_sign_of_a_high_price(home):
    rows = scored(home, *({"book_to_price": x} for x in (-5, 0, 1, 2, 3)))
    assert rows["book_to_price_score"].to_list()[:4:3] == [None, 50]
    assert rows["value_score"].to_list()[:2] == [50, 50]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("", {"core_roe": "quality"}),
        ('roe.pillar = "value"', {"roe": "value"}),
        ("roe.lower_is_better = true", {"roe": "quality"}),
        ('roe.pillar = "none"', {"roe": "none"}),
        ('roe.pillar = "none"\ncore_roe.pillar = "growth"', {"roe": "none", "core_roe": "growth"}),
    ],
)
def test_a_namesake_in_the_settings_stands_in_for_its_core_metric(home, written, expected):
    home.mkdir(exist_ok=True)
    (home / "meigara.toml").write_text(f"[screening.metrics]\n{written}", encoding="utf-8")
    metrics = Workspace.load(home).settings.screening.metrics
    assert {name: metrics[name].pillar for name in metrics if "roe" in name} == expected
