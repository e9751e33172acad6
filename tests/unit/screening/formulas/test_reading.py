from datetime import date

import polars as pl
import pytest
from tests.support.screening import DAY, Screened

from meigara.screening.formulas.formula import parse
from meigara.screening.formulas.reading import formula_values
from meigara.storage.access import writing


@pytest.fixture
def market(workspace):
    with writing(workspace, "test") as store:
        yield Screened(workspace, store)


def value(market, text, day=DAY, **more):
    market.save()
    return formula_values(market.context, {"it": parse(text)}, [day], **more)["it"].to_list()


def test_an_earlier_price_is_on_the_days_share_basis(market):
    market.sound_company()
    market.bar(DAY, 600, split_ratio=2)

    assert value(market, "ago(close, 1)") == [500]
    assert value(market, "ago(shares_outstanding, 1)") == [2e7]
    assert value(market, "ago(lot_price, 1)") == [100_000]
    assert value(market, "ago(close, 200)") == [None]


def test_a_stored_day_is_read_as_it_was_scored(market):
    market.sound_company()
    market.listing(sector=None)
    market.scores()
    market.bar(DAY, 1100)

    assert value(market, "close") == [1000]


def test_what_only_a_night_has_is_unknown_without_one(market):
    market.sound_company()
    night = pl.DataFrame([{"date": DAY, "code": "1001", "total": 61.0, "tier": 1}])
    night = night.with_columns(business_score=70.0)

    assert value(market, "total") == [None]
    assert value(market, "total + tier", nights=lambda first, last: night) == [62]


def test_a_new_company_has_no_past_under_an_old_code(market):
    market.sound_company()
    market.scores(date(2026, 2, 5))
    market.listing(listed_on=date(2026, 2, 9))

    assert value(market, "ago(close, 3)") == [1000]
    assert value(market, "ago(close, 5)") == [None]


def test_later_data_changes_no_value(market):
    day = date(2026, 2, 5)
    texts = ["ago(close, 3)", "rank(close / ago(close, 20))", "ago(sector_rank(pbr), 2)", "roe"]
    for code, step in (("1001", 1), ("1002", 3), ("1003", -2)):
        market.sound_company(code, closes=[1000 + step * n for n in range(160)] + [None] * 5)
    before = [value(market, text, day) for text in texts]
    market.bar(DAY, 300, split_ratio=4)
    market.report("2026-02-10", "2025-01-01", "2025-12-31", net_income=9e9, equity=1e9)
    market.listing("1004", listed_on=DAY)

    assert before[1] == [50, 100, 0]
    assert [value(market, text, day) for text in texts] == before


def test_a_codes_former_company_keeps_its_days_in_a_longer_range(market):
    day, text = date(2026, 2, 3), {"it": parse("roe + close")}
    market.sound_company()
    market.save()
    market.listing(listed_on=date(2026, 2, 9), valid_from=date(2026, 2, 9), name="Another")
    market.save()

    assert formula_values(market.context, text, [day, DAY])["it"].to_list() == [1000.1, None]
