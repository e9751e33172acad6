from datetime import date

import pytest
from tests.support.portfolio import DAYS

from meigara.pages.attention.reading import read_followed
from meigara.portfolio.positions import read_positions, read_quotes
from meigara.portfolio.week_ahead import read_week_ahead
from meigara.storage.access import reading
from meigara.storage.as_of import AsOf

BOTH = "code,quantity,cost\n9991,100,900\n9992,500,210\ncash,15000,\n"


def test_values_and_weights_through_a_split(owner):
    owner.imports(BOTH, day=DAYS[0])
    assert owner.holds(
        "quantity", "cost", "value", "day_change", "gain", "weight", day=DAYS[2]
    ) == {
        (None, "9991"): (200, 450, 121000, 11000, 31000, round(121 / 240.5, 4)),
        (None, "9992"): (500, 210, 104500, 9500, -500, round(104.5 / 240.5, 4)),
        (None, "cash"): (None, None, 15000, None, None, round(15 / 240.5, 4)),
    }
    (market,) = owner.sees()["markets"]
    assert market["day_return"] == pytest.approx(230000 / 225500 - 1)
    assert market["index_return"] == pytest.approx(105 / 102 - 1)


def test_a_stock_has_the_portfolios_weight_in_the_morning_though_another_is_short(owner):
    owner.imports("code,quantity\n9991,100\n9992,-200\ncash,40000\n")
    workspace = owner.files.workspace
    with reading(workspace) as store:
        known = AsOf(store, workspace.market("jp"), date(2026, 2, 13))
        quotes, positions = read_quotes(known, [], ["9991"]), read_positions(known)
        stocks = read_followed(known, date(2026, 2, 12), ["9991"], positions, quotes, "rules", "en")
    assert stocks["9991"].weight == 60_000 / 100_000


def test_buying_changes_no_return(owner):
    owner.imports("code,quantity\n9991,1\n", day=DAYS[0])
    owner.imports("code,quantity\n9992,9000\n", day=DAYS[2])
    (span,) = owner.sees()["markets"][0]["returns"]
    assert (span["own"], span["index"]) == pytest.approx((1.21 * 220 / 209 - 1, 0.05))


def test_currencies_are_added_only_with_a_recent_rate(owner):
    owner.imports("code,quantity\n9992,100\nZQA,10\n")
    owner.files.load("index,date,close\nUSDJPY,2026-01-30,140\n", "indexes.csv")
    assert owner.sees()["total"] is None
    owner.files.load("index,date,close\nUSDJPY,2026-02-12,150\n", "indexes.csv")
    assert owner.sees()["total"]["value"] == 22000 + 600 * 150
    text = owner.meigara("portfolio").out
    assert all(said in text for said in ("¥112K", "2026-02-12", "$600", "¥22.0K"))


def test_markets_that_were_imported_apart_are_replaced_apart(owner):
    owner.imports("code,quantity\n9992,100\n")
    owner.imports("code,quantity\nZQA,10\n")
    assert [code for _, code in owner.holds()] == ["9992", "ZQA"]
    owner.imports("code,quantity\n9992,100\nZQA,10\n")
    owner.imports("code,quantity\n9992,100\n")
    assert [code for _, code in owner.holds()] == ["9992"]


def test_a_closed_account_stays_in_earlier_days(owner):
    owner.imports("code,quantity,account\n9992,100,NISA\n", day=DAYS[0])
    assert owner.meigara("portfolio", "close", "NISA").code == 0
    assert (len(owner.holds()), len(owner.holds(day=DAYS[2]))) == (0, 1)
    assert owner.meigara("sql", "FROM holdings", "--format", "json").out.strip() == "[]"


def test_the_week_ahead_is_estimated_from_last_year_unless_it_has_come(owner):
    owner.files.load(
        "code,disclosed_on,period_start,period_end,sales\n"
        "9991,2025-02-18,2024-10-01,2024-12-31,1\n9991,2025-11-10,2025-07-01,2025-09-30,1\n"
        "9992,2025-02-18,2024-10-01,2024-12-31,1\n9992,2026-02-10,2025-10-01,2025-12-31,1\n",
        "statements.csv",
    )
    bar = "9991,2025-02-19,1000,1000,1000,1000,5,30"
    owner.files.load(f"code,date,open,high,low,close,volume,dividend\n{bar}\n", "prices.csv")
    workspace = owner.files.workspace
    with reading(workspace) as store:
        known = AsOf(store, workspace.market("jp"), date(2026, 2, 13))
        codes = ["9991", "9992"]
        coming = read_week_ahead(known, codes, read_quotes(known, [], codes), "en")
    assert [(x.code, x.event, x.due_on.day, x.is_estimate, x.dividend) for x in coming] == [
        ("9991", "results", 17, True, None),
        ("9991", "dividend", 18, True, 15),
    ]
