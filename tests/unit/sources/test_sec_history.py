"""One company, one history: successors, reused tickers, and rows of an older conversion."""

from datetime import date

import polars as pl
import pytest
from tests.support.edgar_server import COVER, FLOAT, year
from tests.support.live import Q1, Q2

from meigara.market.tables import STATEMENTS
from meigara.sources.market_data import upsert
from meigara.storage.access import writing
from meigara.workspace import Workspace


def hand_over(live, *facts, **about):
    """ZZA is synced, and then passes to a new CIK."""
    former = live.add_us("ZZA")
    former.file("2025-02-20", "10-K", ("Revenues", year(2024), 40), *facts)
    live.sync("us", "2025-07-28")
    former.tickers = []
    return former, live.edgar.add("ZZA", **about)


def listings(live):
    return live.stored("us", "listings").select("listed_on", "delisted_on").unique().rows()


@pytest.mark.parametrize("sign", ["notice", "name"])
def test_a_successor_keeps_the_listing_and_the_statements(live, sign):
    former, holding = hand_over(live, sic="")
    if sign == "notice":
        holding.file("2025-07-29", "8-K12B")
    else:
        holding.name = f"Invented{former.cik} Holdings Corp"
    live.sync("us", "2025-07-29")
    assert live.features("us", "ZZA", "2025-07-29")["market_cap"] == 400_000
    half_years = [
        ("Revenues", (f"{y}-01-01", f"{y}-06-30"), v) for y, v in ((2024, 18), (2025, 23))
    ]
    holding.file("2025-07-30", "10-Q", *half_years)
    former.file("2025-07-31", "10-Q", ("Revenues", Q2, 1), (COVER, "2025-07-30", 5000))
    live.sync("us", "2025-08-01")
    found = live.features("us", "ZZA", "2025-08-01")
    assert (found["sales_ttm"], found["market_cap"]) == (40 + 23 - 18, 400_000)
    assert (found["sector"], listings(live)) == ("Business equipment", [(None, None)])


def test_a_filer_that_gives_the_formers_past_as_its_own_is_a_successor(live):
    assets = "Assets", "2024-12-31", 987
    hand_over(live, assets)[1].file("2025-07-30", "10-Q", ("Revenues", Q2, 12), assets)
    live.add_us("ZZB")
    live.sync("us", "2025-07-29")
    assert live.universe("us", "2025-07-29") == ["ZZB"]
    live.sync("us", "2025-07-31")
    assert live.universe("us", "2025-07-31") == ["ZZA", "ZZB"]
    known = live.stored("us", "statements", "2025-07-31").filter(code="ZZA")
    assert known["sales"].to_list() == [40, 10, 12]


def test_a_first_load_finds_the_predecessor_that_sent_the_notice(live):
    former = live.add_us("ZZA")
    former.tickers = []
    holding = live.edgar.add("ZZA", name=f"Invented {former.cik} Holdings, Inc.")
    holding.file("2025-07-01", "8-K12B", sender=former.cik)
    live.sync("us", "2025-07-28")
    assert live.features("us", "ZZA", "2025-07-28")["market_cap"] == 400_000


@pytest.mark.parametrize("former_tickers", [[], ["ZZB"]])
def test_a_ticker_given_to_another_company_is_a_new_listing(live, former_tickers):
    former, other = hand_over(live)
    former.tickers = former_tickers
    live.yahoo.trade("ZZA", "2025-06-02", "2025-09-30", 9.0)
    other.file("2019-01-02", "8-K12B").file("2025-03-03", "10-K", ("Revenues", year(2024), 7))
    live.sync("us", "2025-07-29")
    assert set(listings(live)) >= {(date(2025, 7, 29), None)}
    own = live.stored("us", "statements").filter(code="ZZA", sales=7)
    assert own["disclosed_on"].to_list() == [date(2025, 7, 29)]
    before = live.stored("us", "statements", "2025-07-28").filter(code="ZZA")
    assert before["sales"].to_list() == [40, 10]
    assert list(live.closes("us", "ZZA").values())[-2:] == [400, 9]
    other.name = "Renamed Inc."
    live.sync("us", "2025-08-29")
    latest = live.stored("us", "listings").filter(code="ZZA").row(-1, named=True)
    assert (latest["name"], latest["listed_on"]) == ("Renamed Inc.", date(2025, 7, 29))


def test_a_subsidiary_whose_notes_are_listed_is_not_in_the_universe(live):
    live.add_us("ZZA")
    facts = ("Revenues", year(2024), 9), (COVER, "2025-02-14", 8e6), (FLOAT, "2024-06-28", 0)
    live.edgar.add("ZZB").file("2025-02-20", "10-K", *facts)
    for day in ("2025-07-28", "2025-08-29"):
        live.sync("us", day)
        assert live.universe("us", day) == ["ZZA"]


def test_rows_of_an_older_conversion_are_made_anew_once(live):
    company = live.add_us("ZZA")
    company.file("2025-05-30", "10-Q/A", ("GrossProfit", Q1, 2))
    company.file("2025-06-30", "10-Q/A", ("SalesRevenueGoodsNet", Q1, 3))
    live.sync("us", "2025-07-28")
    right = live.stored("us", "statements")
    part = right[-1:].with_columns(
        sales=3.0,
        disclosed_on=date(2025, 7, 1),
        disclosure_id=pl.lit(f"10-Q/A {company.filings[-1][2]}"),
    )
    users = part.with_columns(disclosure_id=pl.lit("my own"))
    with writing(Workspace.load(live.home), "test") as store:
        old = pl.concat([right, part]).with_columns(gross_profit=pl.lit(None, pl.Float64))
        upsert(store, "us", STATEMENTS, pl.concat([old, users]))
        store.database.execute(
            "UPDATE sync_marks SET value = json_remove(value, '$.conversion') "
            "WHERE kind = 'sec.filer'"
        )
    live.edgar.requests.clear()
    for day in ("2025-07-29", "2025-07-30"):
        live.sync("us", day)
    assert live.stored("us", "statements").rows() == [*right.rows(), *users.rows()]
    assert len(live.edgar.asked("companyfacts")) == 1
