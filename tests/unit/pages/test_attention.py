import json
from dataclasses import replace
from datetime import date, timedelta

import polars as pl
import pytest
from tests.support.markets import LAST, load_market

from meigara.filings.documents import Filing
from meigara.filings.news import FilingNews
from meigara.market.tables import LISTINGS, PRICES
from meigara.pages.attention.ranking import Followed, ranked
from meigara.pages.attention.wording import sentence
from meigara.portfolio.theses.tripwires import Tripwire
from meigara.portfolio.valuing import Close
from meigara.render.wording import Wording
from meigara.rotation.results.findings import (
    AgainstForecast,
    Comparison,
    Disclosure,
    DividendChange,
    ForecastChange,
)
from meigara.sources.market_data import upsert
from meigara.storage.access import writing

DAY, EVE = date(2026, 2, 13), date(2026, 2, 12)


def stock(code="1001", value=0, prices=(), **news):
    days = [DAY - timedelta(days=back) for back in reversed(range(len(prices)))]
    closes = [Close(day, price, price, 1) for day, price in zip(days, prices, strict=True)]
    return Followed(code, "", EVE, DAY, abs(value), value, closes, **news)


def disclosed(*findings, **more):
    return {"disclosure": Disclosure("1001", DAY, findings, **more)}


def filed(kind, **more):
    return {"filings": [FilingNews(kind, Filing("jp", "S1", "1001", DAY, "annual", "", **more))]}


def tripwire(thesis, track):
    fired = Tripwire(1, EVE, "1001", thesis, track, "Cheap", "per > 20", "set", DAY, None, [])
    return {"tripwires": [fired]}


TO_LOSS = disclosed(
    ForecastChange("operating_profit", 1e10, 8e10),
    ForecastChange("ordinary_profit", 2e10, 8e10),
    ForecastChange("net_income", -1e10, 5e10),
)


@pytest.mark.parametrize(
    ("news", "reasons", "said"),
    [
        (TO_LOSS, "forecast_loss forecast_cut", "to a loss, ¥50.0B → −¥10.0B."),
        (disclosed(DividendChange(30, 50, True, "forecast")), "dividend_cut", "¥50 to ¥30"),
        (disclosed(AgainstForecast("net_income", 9e9, 1e10)), "miss", "by 10.0%"),
        (disclosed(ForecastChange("net_income", None, 1e10)), "no_forecast", "was ¥10.0B"),
        (disclosed(quarter=3, growth={"net_income": Comparison(-3e9, 2e9)}), "loss", "−¥3.00B"),
        (disclosed(guidance={"net_income": Comparison(-1e9, 2e9)}), "forecast_loss", "−¥1.00B"),
        (disclosed(guidance={"net_income": Comparison(1e9, 2e9)}), "lower_forecast", "−50.0%"),
        ({"prices": (1000, 950), "value": 95_000}, "large_move", "5.0% to ¥950 (−¥5.00K for you)"),
        ({"prices": (1000, 1100), "disclosed_on": [EVE]}, "large_move", "after its disclosure"),
        ({"prices": (1000, 810, 790)}, "deep_fall", "21% below its year's high of ¥1,000"),
        ({"suspect": (400, 0.4)}, "suspect_price", "¥400 (−60.0%)"),
        (tripwire(7, None), "thesis", "per > 20"),
        (tripwire(None, "model"), "tripwire", "per > 20"),
        (filed("new_risks", new_risks=(3, 4)), "new_risk", "2 new passages"),
        (filed("large_holding"), "large_holder", "large holding"),
        (filed("current_report", topics=("listing",)), "grave_filing", "its listing"),
        ({"doubts": [({"kind": "missing_quarters"}, True)]}, "data_doubt", "quarters are missing"),
        ({"delisted_on": date(2026, 3, 2)}, "delisting", "to be delisted on Mon 2026-03-02"),
    ],
)
def test_each_kind_of_news_has_a_sentence_with_its_figures(news, reasons, said):
    found = ranked([stock(**news)])
    assert [each.reason for each in found] == reasons.split()
    assert said in sentence(found[0], Wording("en", "JPY")).text
    assert "{" not in sentence(found[0], Wording("ja", "JPY")).text


def test_good_results_and_small_moves_need_no_attention():
    raised = disclosed(ForecastChange("net_income", 6e9, 5e9))
    assert ranked([stock(prices=(1000, 1049), **raised, **filed("buyback"))]) == []


def test_the_order_is_by_money_times_gravity_and_holdings_come_first():
    fell = {"prices": (100, 92)}
    stocks = [
        stock("watched", **TO_LOSS),
        stock("rose", 100, prices=(100, 108)),
        stock("fell", 100, **fell),
        stock("loss", 100, **TO_LOSS),
        stock("large", 2000, **fell),
        stock("short", -150, prices=(100, 108)),
    ]
    order = dict.fromkeys(each.stock.code for each in ranked(stocks))
    assert list(order) == ["large", "loss", "short", "fell", "rose", "watched"]


@pytest.mark.parametrize(
    ("prices", "is_new"),
    [((100, 81, 79), True), ((100, 78, 81, 79), False), ((100, 72, 69), True)],
)
def test_a_deep_fall_is_news_once_at_each_tenth(prices, is_new):
    assert [each.is_new for each in ranked([stock(prices=prices)])] == [is_new]


def test_a_move_on_a_day_of_which_nobody_was_told_is_dated():
    (move,) = ranked([replace(stock(prices=(100, 110, 110)), since=EVE - timedelta(days=1))])
    assert sentence(move, Wording("en", "JPY")).text == "Rose 10.0% to ¥110 on Thu 2026-02-12."


def test_the_portfolio_needs_no_night_and_a_past_day_knows_no_later_delisting(
    workspace, meigara, tmp_path
):
    days = load_market(workspace, stocks=3, days=5).days
    ending = {"1001": None, "1002": date(2026, 12, 1)}
    listings = [
        {"code": x, "name": x, "sector": "銀行業", "delisted_on": ending[x]} for x in ending
    ]
    bars = [
        {"code": code, "date": day, "volume": 1e6}
        | dict.fromkeys(
            ("open", "high", "low", "close"), 900 if (code, day) == ("1001", LAST) else 1e3
        )
        for code in ending
        for day in days
    ]
    with writing(workspace, "test") as store:
        upsert(store, "jp", LISTINGS, pl.DataFrame(listings, LISTINGS.schema))
        upsert(store, "jp", PRICES, pl.DataFrame(bars, PRICES.schema))
    file = tmp_path / "held.csv"
    file.write_text("code,quantity\n1001,1000\n1002,100\n", "utf-8")
    meigara("portfolio", "import", file, "--date", str(days[0]))

    def attention(*more):
        found = json.loads(meigara("portfolio", "--format", "json", *more).out)["attention"]
        return [(each["code"], each["reason"]) for each in found]

    assert attention() == [("1001", "large_move"), ("1002", "delisting")]
    assert attention("--date", str(days[-2])) == []
    assert "Fell 10.0% to ¥900 (−¥100K for you)." in meigara("portfolio").out
