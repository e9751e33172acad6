"""A day's rows depend on the data up to it, and on nothing else."""

import random
from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx
from tests.support import reference_screen as reference
from tests.support.markets import store_market
from tests.support.screening import DAY, Screened

from meigara.market.tables import FLOW_ITEMS, PRICES, STATEMENTS
from meigara.screening.checks import confirmations
from meigara.sources.market_data import upsert
from meigara.storage.access import writing
from meigara.workspace import Workspace

DAYS = 900


def wild_closes(rng):
    """Adjusted closes with halts, thin spells, bad ticks and new levels, of awkward lengths."""
    closes, price = [None] * rng.choice([0, 0, rng.randrange(DAYS)]), 1000.0
    while len(closes) < DAYS:
        kind = rng.choice(["calm"] * 3 + ["halt", "thin", "off", "level", "flicker"])
        price *= rng.choice([0.3, 4]) if kind == "level" else 1
        for index in range(rng.choice([1, 4, 5, 6, 19, 20, 21, 22, 60, 150, 250, 251, 300])):
            price *= rng.lognormvariate(0, 0.02)
            is_off = kind == "off" or (kind == "flicker" and index % 2)
            is_silent = kind == "halt" or (kind == "thin" and rng.random() < 0.93)
            closes.append(None if is_silent else price * (100 if is_off else 1))
    return closes[:DAYS]


def add_wild_stock(market, rng, code, days):
    closes, basis = wild_closes(rng), 1.0
    confirmed = set(rng.sample(range(DAYS), 3))
    values = [rng.uniform(1e7, 1e9) for _ in days]
    for day, close, value in zip(days, closes, values, strict=True):
        ratio = rng.choice([2, 3, 1.1, 0.2]) if rng.random() < 0.004 else 1
        basis *= ratio
        if close or ratio != 1:
            market.bar(day, close and close / basis, code, split_ratio=ratio, traded_value=value)
    for index in confirmed:
        confirmations.add(market.context.store, "jp", code, days[index])
    market.listing(code, rng.choice("AAB"))
    return reference.believed(closes, 0.6, 3, confirmed), values


@pytest.mark.parametrize(("seed", "stocks"), [(1, 50), (3, 1)])
def test_wild_prices_match_the_reference_whatever_the_window(market, seed, stocks):
    rng = random.Random(seed)
    days = market.calendar.days(market.calendar.shift(DAY, 1 - DAYS), DAY)
    truth = {str(c): add_wild_stock(market, rng, str(c), days) for c in range(1001, 1001 + stocks)}
    whole = market.scores(days[0], days[-1])
    for today in [rng.randrange(300), *rng.sample(range(300, DAYS), 3)]:
        alone = market.scores(days[today])
        assert_frame_equal(alone, whole.filter(date=days[today]), check_exact=True)
        for row in alone.iter_rows(named=True):
            expected = reference.price_features(*truth[row["code"]], today)
            assert {name: row[name] for name in expected} == approx(expected, abs=1e-9)


@pytest.mark.parametrize("market_id", ["jp", "us"])
def test_later_data_and_longer_ranges_change_no_bit(workspace, store, tmp_path, market_id):
    invented = store_market(store, market_id, stocks=80, days=330)
    later = Screened(workspace, store, market_id)
    whole = later.scores(invented.days[-70], invented.days[-1])
    day = invented.days[-40]
    other = Workspace.load(tmp_path / "then")
    with writing(other, "test") as then:
        for table, rows in invented.tables().items():
            known = rows.filter(pl.col(table.dated_by) <= day) if table.dated_by else rows
            upsert(then, market_id, table, known)
        expected = Screened(other, then, market_id).scores(day)
    assert expected["hard_pass"].sum() > 40
    for rows in (whole, later.scores(day), later.scores(invented.days[-45], day)):
        assert_frame_equal(rows.filter(date=day), expected, check_exact=True)


def test_statements_and_scores_match_the_reference_after_random_corrections(market, store):
    invented = store_market(store, stocks=80, days=330)
    days, rng = invented.days[-120:], random.Random(5)
    corrections = (
        invented.statements.filter(pl.col("period_end") > date(2024, 1, 1))
        .sample(80, seed=5)
        .select("code", "period_start", "period_end", pl.col("sales") * 0.9, was="disclosed_on")
        .with_columns(disclosed_on=pl.Series(rng.choices(days, k=80)))
        .filter(pl.col("disclosed_on") > pl.col("was"))
    )
    upsert(store, "jp", STATEMENTS, corrections)
    statements = market.context.as_of(DAY).statements().rows_by_key("code", named=True)
    whole = market.scores(days[0], days[-1])
    for day in rng.sample(days, 3):
        assert_frame_equal(market.scores(day), whole.filter(date=day), check_exact=True)
        rows = whole.filter(date=day).to_dicts()
        for row in rows:
            for item in FLOW_ITEMS:
                expected = reference.trailing(statements.get(row["code"], []), item, day)
                assert row[f"{item}_ttm"] == approx(expected)
            assert row["core_net_income_ttm"] == approx(
                reference.core_net_income(statements.get(row["code"], []), day)
            )
            expected = reference.scores(row, rows)
            assert {name: row[name] for name in expected} == approx(expected, abs=1e-9)


def test_a_market_with_listings_alone_has_rows_that_fail(market):
    market.listing()
    assert market.row()["fail_reason"] == "no_recent_trade"


def test_an_empty_market_has_no_rows(market, store):
    upsert(store, "jp", PRICES, PRICES.empty())
    assert market.scores().is_empty()
