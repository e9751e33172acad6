import json
from datetime import date, timedelta

import polars as pl
import pytest
from tests.support.screening import DAY, Screened

from meigara.render.wording import ENGLISH, Wording
from meigara.screening.checks.data_check import review
from meigara.screening.checks.doubts import of_statements, worded
from meigara.screening.checks.reading import sound_statements
from meigara.storage.access import writing

EVE = date(2026, 2, 12)
ENDS = [date(year, month, 1) - timedelta(1) for year in (2024, 2025) for month in (1, 4, 7, 10)]
ENDS.append(date(2025, 12, 31))
USUAL = {"total_assets": 2e10, "equity": 5e9, "shares_outstanding": 1e7}
MILLIONS = {"total_assets": 2e4, "equity": 5e3, "sales": 12e3, "net_income": 1200}
PROMISE = {"forecast_year_end": ENDS[-1], "forecast_dividend_per_share": 20}
NEXT_YEAR = {"forecast_year_end": date(2026, 12, 31), "forecast_net_income": 13e8}
# What each company says in its last reports, the newest last. Those are for the year 2025.
CASES = {
    "sound": [{}],
    "jumped": [{"shares_outstanding": 4e7}],
    "stays_jumped": [{"shares_outstanding": 4e7}, {"shares_outstanding": 4.1e7, "equity": 6e9}],
    "jumped_back": [{"shares_outstanding": 3e6}, {}],
    "merged": [{"shares_outstanding": 2.2e7, "equity": 1.1e10}],
    "split": [{"shares_outstanding": 2e7}],
    "issued": [{"shares_outstanding": 1.5e7}],
    "millions": [MILLIONS],
    "thousandfold": [{"net_income": 1.2e12}],
    "broke_even": [{"net_income": 1e7}],
    "negative": [{"sales": -1e9}],
    "short": [{"sales": 9e9, "net_income": 9e8}],
    "paid_fivefold": [PROMISE, {"dividend_per_share": 100}],
    "paid_more": [PROMISE, {"dividend_per_share": 30}],
    "will_pay_a_fifth": [PROMISE | NEXT_YEAR | {"dividend_per_share": 100}],
    "skipped": [None, {}],
    "late": [None, None],
}


def add_company(market, code, latest):
    market.closes([1000] * 130, code)
    changes = [{}] * (len(ENDS) - len(latest)) + latest
    for end, change in zip(ENDS, changes, strict=True):
        quarters = end.month // 3
        figures = USUAL | {"sales": 3e9 * quarters, "net_income": 3e8 * quarters}
        disclosed = DAY if end == ENDS[-1] else end + timedelta(40)
        if change is not None:
            market.report(disclosed, date(end.year, 1, 1), end, code=code, **figures | change)


def kinds(row):
    return [doubt["kind"] for doubt in json.loads(row["doubts"] or "[]")]


def test_each_fault_counts_from_its_disclosure_and_no_older_figure_stands_in(workspace, store):
    market = Screened(workspace, store)
    for code, latest in CASES.items():
        add_company(market, code, latest)
    market.bar(DAY, 1000, "split")
    market.bar("2025-12-01", 1000, "split", split_ratio=2)
    both = market.scores(EVE, DAY)
    eve, day = (
        both.filter(date=each).rows_by_key("code", named=True, unique=True) for each in (EVE, DAY)
    )
    assert {code: kinds(row) for code, row in day.items() if row["doubts"]} == {
        "jumped": ["share_jump"],
        "stays_jumped": ["share_jump"],
        "issued": ["share_change"],
        "millions": ["unit_slip"],
        "thousandfold": ["unit_slip"],
        "negative": ["negative_sales"],
        "short": ["wrong_length"],
        "paid_fivefold": ["dividend_jump"],
        "will_pay_a_fifth": ["dividend_drop"],
        "skipped": ["missing_report"],
        "late": ["outdated"],
    }
    # On the eve the others had reported only a quarter further.
    assert (kinds(eve["late"]), eve["late"]["roe"]) == (["overdue"], pytest.approx(0.24))
    late = [day["late"][name] for name in ("roe", "earnings_yield", "market_cap", "return_60")]
    assert late == [None, None, 1e10, 0]
    for code in ("jumped", "stays_jumped"):
        assert (day[code]["market_cap"], day[code]["earnings_yield"]) == (None, None)
        assert day[code]["hard_pass"] == 0
    assert day["jumped"]["roe"] == pytest.approx(0.24)
    assert (eve["jumped"]["market_cap"], eve["jumped"]["doubts"]) == (1e10, None)
    assert (eve["jumped_back"]["market_cap"], day["jumped_back"]["market_cap"]) == (None, 1e10)
    assert (day["merged"]["market_cap"], day["issued"]["market_cap"]) == (2.2e10, 1.5e10)
    assert (day["millions"]["book_to_price"], day["millions"]["hard_pass"]) == (None, 0)
    assert (day["thousandfold"]["roe"], day["thousandfold"]["sales_ttm"]) == (None, 12e9)
    assert (day["negative"]["sales_ttm"], day["negative"]["net_income_ttm"]) == (None, 12e8)
    assert (day["short"]["net_income_ttm"], day["short"]["book_to_price"]) == (None, 0.5)
    assert (day["paid_fivefold"]["dividend_yield"], day["paid_more"]["dividend_yield"]) == (
        None,
        0.03,
    )
    assert market.scores(EVE).equals(both.filter(date=EVE))

    latest = sound_statements(market.context.as_of(DAY), ["short"], first=DAY)
    assert latest.select("sales", "net_income", "equity").rows() == [(None, None, 5e9)]
    assert "4 times the earlier" in worded(day["jumped"]["doubts"], Wording("en", "JPY"))[0]
    for doubts in both["doubts"].drop_nulls().unique():
        assert not any(said.isascii() for said in worded(doubts, Wording("ja", "JPY")))


def test_check_names_the_earlier_days_and_confirm_accepts_the_new_level(workspace, meigara):
    with writing(workspace, "test") as store:
        market = Screened(workspace, store)
        add_company(market, "1001", CASES["stays_jumped"])
        market.bar(DAY, 1000, volume=2e6)
        market.save()
    (workspace.home / "meigara.toml").write_text('evaluator.backend = "rules"', encoding="utf-8")
    assert meigara("run", "--direct", "--date", str(DAY)).code == 0
    assert "its share count is 4.1 times" in " ".join(meigara("explain", "1001").out.split())
    said = meigara("check").out
    assert said.count("1001 2025-11-09: Since 2025-11-09 its share count is 4 times") == 1
    assert "the ratios of 2024-02-09 to 2025-11-07" in said
    assert "Confirmed the figures of 1001" in meigara("confirm", "1001", "2025-11-09").out
    with writing(workspace, "test") as store:
        row = Screened(workspace, store).row()
    assert (row["market_cap"], row["doubts"]) == (4.1e10, None)
    (workspace.home / "meigara.toml").write_text('report.language = "ja"', encoding="utf-8")
    assert "承認を取り消しました" in meigara("confirm", "1001", "2025-11-09", "--undo").out


def test_nobody_is_outdated_where_the_whole_market_is_late(market):
    add_company(market, "1001", CASES["late"])
    row = market.row()
    assert (kinds(row), row["roe"]) == (["overdue"], pytest.approx(0.24))


def test_a_fall_is_a_split_only_if_it_trades_like_one(workspace, store):
    market = Screened(workspace, store, "us")
    volumes = {"SPLIT": 2e6, "QUIET": 1e6, "CRASH": 2e7, "TICK": 2e6}
    for code, volume in volumes.items():
        market.sound_company(code, [100] * 130)
        market.bar(EVE, 50.5, code, volume=volume)
        market.bar(DAY, 100 if code == "TICK" else 50, code)
    rows = market.scores().with_columns(pl.col("doubts").str.extract(r'"(\w*split\w*)"'))
    assert rows.select("code", "doubts", "market_cap", "return_60").rows() == [
        ("CRASH", None, 5e8, -0.5),
        ("QUIET", "split_sized_fall", 5e8, -0.5),
        ("SPLIT", "unrecorded_split", None, None),
        ("TICK", None, 1e9, 0),
    ]


def test_a_split_that_only_the_prices_have_is_no_bargain(workspace, store):
    market = Screened(workspace, store)
    forecast = {"forecast_year_end": "2026-03-31", "forecast_net_income": 5e8}
    for code, close in (("not_yet_split", 1000), ("split", 100)):
        market.sound_company(code, (close,) * 130, dividend_per_share=20, **forecast)
        market.report("2025-12-01", code=code, forecast_dividend_per_share=2, **forecast)
    rows = market.scores().rows_by_key("code", named=True, unique=True)

    assert kinds(rows["not_yet_split"])[0] == "dividend_drop"
    assert rows["not_yet_split"]["earnings_yield"] == 0.05
    assert kinds(rows["split"])[0] == "split_in_prices"
    assert (rows["split"]["market_cap"], rows["split"]["dividend_yield"]) == (None, None)
    told = (of_statements(row["doubts"], ENGLISH)[0] for row in rows.values())
    assert len(set(told)) == 1  # or the model would learn of the price
    listed = review(market.context, DAY, 5).figures.filter(item="forecast_dividend_per_share")
    assert dict(listed["code", "kind"].rows()) == {
        "not_yet_split": "dividend_drop",
        "split": "split_in_prices",
    }
