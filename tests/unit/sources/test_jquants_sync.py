import logging
from datetime import date, timedelta

import pytest
from tests.support.jquants_server import KEY, master_row
from tests.support.loopback import DROP, Answer

from meigara.errors import InputError, SourceError
from meigara.sources import service

BARS_OF_13TH = "bars/daily?date=2025-05-13"


@pytest.fixture
def jq(live):
    """One stock at 1000 from Wednesday 7 May 2025, where the plan begins."""
    live.jquants.list(master_row("99990"))
    live.jquants.trade("99990", "2025-05-07", "2025-07-31", 1000.0)
    return live.jquants


def last_day(live):
    return max(live.closes("jp", "9999"))


def test_a_split_in_the_middle_of_a_catch_up_is_not_missed(live, jq):
    live.sync("jp", "2025-05-12")
    jq.trade("99990", "2025-05-13", "2025-05-13", 500.0, AdjFactor=0.5, ExRT="1")
    jq.trade("99990", "2025-05-14", "2025-05-14", 510.0)
    live.sync("jp", "2025-05-14")
    adjusted = live.features("jp", "9999", "2025-05-14")["adj_closes"]
    assert adjusted["2025-05-14"] / adjusted["2025-05-12"] == pytest.approx(1.02)
    assert live.closes("jp", "9999")["2025-05-12"] == 1000


@pytest.mark.parametrize(("split_on", "shares"), [("2025-05-15", 1e6), ("2025-05-08", 5e6)])
def test_a_dividend_stated_before_a_split_does_not_inflate_the_yield(live, jq, split_on, shares):
    jq.trade("99990", "2025-05-07", split_on, 5000.0)
    jq.trade("99990", split_on, "2025-05-16", 1000.0, AdjFactor=0.2)
    jq.disclose("99990", "2025-05-13", NP=1, ShOutFY=shares, DivAnn=100, DivTotalAnn=100_000_000)
    live.sync("jp")
    assert live.features("jp", "9999", "2025-05-16")["dividend_yield"] == pytest.approx(0.02)


def test_disclosures_of_one_day_are_all_kept_and_apply_by_their_time(live, jq):
    jq.disclose("99990", "2025-05-13", NP=90, DiscNo="20250513500009", DiscTime="09:00:00")
    jq.disclose("99990", "2025-05-13", NP=100, DiscNo="20250513500001")
    jq.disclose("99990", "2025-05-13", DocType="DividendForecastRevision", DiscNo="20250513500002")
    live.sync("jp")
    live.sync("jp")
    assert live.stored("jp", "statements")["net_income"].to_list() == [90, 100, None]
    assert live.features("jp", "9999", "2025-05-16")["net_income_ttm"] == 100


def test_a_revision_is_no_result_and_a_forecast_ends_with_its_year(live, jq):
    jq.disclose("99990", "2025-05-07", "FY", "2024-03-31", 2023, Sales=1000, NP=50)
    jq.disclose("99990", "2025-05-08", "3Q", "2024-12-31", Sales=800, NP=45, FDivAnn=20, FNP=55)
    jq.disclose("99990", "2025-05-09", DocType="EarnForecastRevision", FSales=1200, FNP=60)
    jq.disclose("99990", "2025-05-13", Sales=1150, NP=58, DivAnn=10, NxtFYEn="2026-03-31")
    live.sync("jp")
    revised, reported = (live.features("jp", "9999", day) for day in ("2025-05-12", "2025-05-13"))
    assert revised["period_end"] == date(2024, 12, 31)
    assert revised["forecast_growth"] == pytest.approx(0.2)
    assert (reported["sales_ttm"], reported["forecast_growth"]) == (1150, None)
    assert reported["dividend_yield"] == pytest.approx(0.01)


def test_codes_with_letters_load_and_a_preferred_price_never_lands_on_the_ordinary(live, jq):
    for code, row in {"130A0": {}, "99995": {}, "99980": {"ProdCat": "014"}}.items():
        jq.list(master_row(code, **row))
        jq.trade(code, "2025-05-07", "2025-05-16", 7.0)
    live.sync("jp")
    assert live.universe("jp", "2025-05-16") == ["130A", "9999"]
    assert set(live.stored("jp", "prices").select("code", "close").rows()) == {
        ("130A", 7),
        ("9999", 1000),
    }


@pytest.fixture
def busy_day(jq):
    jq.page_size = 2
    for code in ("99970", "99980", "99990"):
        jq.disclose(code, "2025-05-13", NP=1)


def test_a_busy_day_is_read_to_its_last_page_through_a_429(live, jq, busy_day):
    jq.fail("pagination_key", Answer(429), times=1)
    live.sync("jp")
    assert live.stored("jp", "statements")["code"].to_list() == ["9997", "9998", "9999"]
    refused, repeated = jq.asked("pagination_key")
    assert repeated.at - refused.at >= timedelta(minutes=2)


def test_a_day_whose_last_page_never_comes_is_not_done(live, jq, busy_day):
    live.configure(more="sources.jquants.overlap_days = 1")
    jq.fail("pagination_key", Answer(429))
    with pytest.raises(SourceError, match=r"sources\.jquants\.plan"):
        live.sync("jp")
    assert (last_day(live), live.stored("jp", "statements").height) == ("2025-05-12", 0)
    jq.mend()
    jq.requests.clear()
    live.sync("jp")
    assert (last_day(live), live.stored("jp", "statements").height) == ("2025-05-16", 3)
    assert jq.requests[0].query["date"] == "2025-05-12"


def test_past_universes_hold_through_listing_delisting_and_a_new_sector(live, jq):
    jq.list(master_row("99960"), last=date(2025, 5, 9))
    jq.list(master_row("99960"), first=date(2025, 5, 15))
    jq.list(master_row("99970", sector="化学"), date(2025, 5, 9), date(2025, 5, 12))
    jq.list(master_row("99970", sector="医薬品"), first=date(2025, 5, 13))
    for day in ("2025-05-13", "2025-05-16", "2025-05-16"):
        live.sync("jp", day)
    assert live.universe("jp", "2025-05-08") == ["9996", "9999"]
    assert live.universe("jp", "2025-05-12") == ["9997", "9999"]
    assert live.universe("jp", "2025-05-15") == ["9996", "9997", "9999"]
    listings = live.stored("jp", "listings")
    assert listings.filter(code="9997")["sector"].to_list() == ["化学", "医薬品"]
    assert listings.height == 6


def test_a_later_night_takes_in_corrections_and_asks_only_for_the_overlap(live, jq):
    live.sync("jp", "2025-05-16")
    jq.trade("99990", "2025-05-13", "2025-05-13", 1001.0)
    jq.disclose("99990", "2025-05-16", NP=1)  # in the final file, after midnight
    jq.disclose("99990", "2025-05-17", NP=2)  # a Saturday
    jq.requests.clear()
    job = live.sync("jp", "2025-05-19")
    assert live.closes("jp", "9999")["2025-05-13"] == 1001
    assert (job.added["prices"], job.added["statements"]) == (1, 2)
    assert min(request.query["date"] for request in jq.requests) == "2025-05-12"


def test_a_parent_only_filer_is_remembered_from_night_to_night(live, jq):
    jq.disclose("99990", "2025-05-07", DocType="FYFinancialStatements_NonConsolidated_JP", NP=5)
    jq.disclose("99990", "2025-05-19", year=2025, DocType="EarnForecastRevision", FNCNP=7)
    live.sync("jp", "2025-05-16")
    live.sync("jp", "2025-05-19")
    assert live.stored("jp", "statements")["forecast_net_income"].to_list() == [None, 7]


def test_a_day_not_published_yet_is_a_note_and_comes_with_the_next_sync(live, jq):
    live.set_time("2025-05-16T16:00+09:00")
    assert [note.kind for note in live.sync("jp").notes] == ["not_published"]
    assert last_day(live) == "2025-05-15"
    assert live.sync("jp", "2025-05-16").notes == []
    assert last_day(live) == "2025-05-16"


def test_an_empty_day_among_full_ones_is_never_skipped_unless_it_was_closed(live, jq):
    jq.bars["2025-05-13"] = []
    with pytest.raises(SourceError, match=r"2025-05-13.*closed_days"):
        live.sync("jp")
    live.configure(more="markets.jp.closed_days = [2025-05-13]")
    live.sync("jp")
    assert last_day(live) == "2025-05-16"


@pytest.mark.parametrize("rows", [[], [master_row("99990", Date="2025-05-14")]])
def test_an_empty_list_of_stocks_or_another_days_is_not_believed(live, jq, rows):
    jq.fail("master?date=2025-05-13", Answer(200, {"data": rows}))
    with pytest.raises(SourceError, match="no full list of stocks for 2025-05-13"):
        live.sync("jp")
    assert live.universe("jp", "2025-05-13") == ["9999"]


def test_the_free_plan_keeps_its_pace_and_stops_at_the_newest_day_it_covers(live, jq):
    live.configure(plan="free")
    jq.per_minute, jq.delay_days = 5, 84
    for today, newest in (("2025-08-05", "2025-05-13"), ("2025-08-06", "2025-05-14")):
        (note,) = live.sync("jp", today).notes
        assert last_day(live) == newest
        assert f"up to {newest}, which is 84 days ago" in note.message
    assert not jq.was_overrun


def test_summaries_keep_their_own_limit_on_the_fastest_plan(live, jq):
    live.configure(plan="premium")
    jq.per_minute = 500
    live.sync("jp")
    asked = jq.asked("summary")
    assert asked[-1].at - asked[0].at >= timedelta(seconds=len(asked) - 1)


@pytest.mark.parametrize(
    "fault", [Answer(500), Answer(503, "<html>"), DROP, Answer(200, "<html>"), Answer(200, {})]
)
def test_a_passing_fault_is_outlasted_and_a_lasting_one_keeps_the_days_before(live, jq, fault):
    jq.fail("bars/daily?date=2025-05-08", fault, times=3)
    jq.fail(BARS_OF_13TH, fault)
    with pytest.raises(SourceError, match="ry again"):
        live.sync("jp")
    assert (last_day(live), len(jq.asked(BARS_OF_13TH))) == ("2025-05-12", 4)


@pytest.mark.parametrize(
    ("status", "message", "mend"),
    [
        (403, f"The incoming api key is invalid or expired.\x1b[2J {KEY}", "JQUANTS_API_KEY"),
        (403, "This API is not available on your subscription.", "Check your plan"),
        (403, "There is No Active Subscription", "Subscribe again"),
        (403, "The requested endpoint does not exist.", "base_url"),
        (410, "J-QuantsはV2に移行しました。", "base_url"),
        (403, None, "Check your key and plan"),
    ],
)
def test_a_refusal_names_its_mend_once_and_never_the_key(live, jq, caplog, status, message, mend):
    caplog.set_level(logging.DEBUG)
    jq.fail("", Answer(status, {"message": message}))
    with pytest.raises(InputError, match=mend) as refusal:
        live.sync("jp")
    assert len(jq.requests) == 1
    assert KEY not in str(refusal.value) + caplog.text
    assert str(refusal.value).isprintable()


@pytest.mark.parametrize("key", ["", "ａｂｃ", "abc def"])
def test_an_unusable_key_is_refused_before_any_request(live, jq, key):
    live.configure(key=key)
    with pytest.raises(InputError, match="JQUANTS_API_KEY"):
        live.sync("jp")
    assert jq.requests == []


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(200, {"data": [], "pagination_key": "same"}), "never end"),
        (Answer(200, {"data": [{"Code": "99990", "Date": "2025-05-13"}]}), "no longer sends C"),
        (Answer(200, " " * 20_000), "a reply of over"),
        (Answer(302, "", {"Location": "/v2/elsewhere"}), "status 302"),
    ],
)
def test_a_reply_that_no_real_one_is_like_is_refused(live, jq, monkeypatch, answer, cause):
    monkeypatch.setattr(service, "MAX_REPLY_BYTES", 10_000)
    jq.fail(BARS_OF_13TH, answer)
    with pytest.raises(SourceError, match=cause):
        live.sync("jp")
    assert (last_day(live), jq.asked("elsewhere")) == ("2025-05-12", [])
