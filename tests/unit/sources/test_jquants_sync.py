import logging
from datetime import date, timedelta

import pytest
from tests.support.jquants_server import KEY, master_row
from tests.support.loopback import DROP, Answer

from meigara.errors import InputError, SourceError
from meigara.sources import service

BARS_OF_13TH = "bars/daily?date=2025-05-13"


def last_day(live):
    return max(live.closes("jp", "9999"))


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
    assert min(request.query.get("date", "9") for request in jq.requests) == "2025-05-12"


def test_a_parent_only_filer_is_remembered_from_night_to_night(live, jq):
    jq.disclose("99990", "2025-05-07", DocType="FYFinancialStatements_NonConsolidated_JP", NP=5)
    jq.disclose("99990", "2025-05-19", year=2025, DocType="EarnForecastRevision", FNCNP=7)
    live.sync("jp", "2025-05-16")
    live.sync("jp", "2025-05-19")
    assert live.stored("jp", "statements")["forecast_net_income"].to_list() == [None, 7]


@pytest.mark.parametrize("hour", ["16:00", "17:00"], ids=["no bars", "no disclosures"])
def test_a_day_not_published_yet_is_awaited_and_comes_with_the_next_sync(live, jq, hour):
    live.set_time(f"2025-05-16T{hour}+09:00")
    job = live.sync("jp")
    assert (job.awaited, job.notes[0].kind) == (date(2025, 5, 16), "not_published")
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
    assert len(jq.requests) - len(jq.asked("bulk/list")[:1]) <= 1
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
