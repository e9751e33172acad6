import socket
from datetime import date, timedelta

import polars as pl
import pytest
from tests.support.edgar_server import (
    CONTACT,
    COVER,
    NO_FILE,
    THROTTLED,
    UNDECLARED,
    year,
)
from tests.support.live import Q2, TEN, kinds
from tests.support.loopback import DROP, Answer

from meigara.errors import InputError, SourceError
from meigara.sources import job as job_module
from meigara.sources.yahoo import sync as yahoo_sync
from meigara.sources.yahoo.convert import CHART, prices


def test_the_universe_is_companies_on_an_exchange_with_us_reports(live):
    live.add_us("ZZA-B", "ZZA-A", sic="2834")
    live.add_us("ZZB", exchange="OTC")
    live.add_us("ZZC", sic="6770")
    live.edgar.add("ZZD").file("2025-04-01", "20-F")
    live.edgar.add("ZZE").file("2025-04-01", "N-CSR")
    job = live.sync("us", "2025-07-28")
    assert live.stored("us", "listings").select("code", "sector").rows() == [("ZZA-B", "Health")]
    assert job.left_out.total() == 3
    assert (len(live.edgar.asked("companyfacts")), len(live.yahoo.asked("chart"))) == (1, 1)
    asked = live.edgar.requests
    assert {request.headers["user-agent"] for request in asked} == {CONTACT}
    assert asked[-1].at - asked[0].at >= timedelta(seconds=(len(asked) - 1) / 5)


def test_later_changes_of_the_list_leave_past_universes_alone(live):
    classes, gone, renamed = live.add_us("ZZA", "ZZAB"), live.add_us("ZZB"), live.add_us("ZZC")
    live.sync("us", "2025-07-28")
    classes.tickers.reverse()
    gone.tickers, renamed.tickers = [], ["ZZN"]
    live.yahoo.closes["ZZN"] = live.yahoo.closes.pop("ZZC")
    live.sync("us", "2025-07-29")
    assert live.universe("us", "2025-07-28") == ["ZZA", "ZZB", "ZZC"]
    assert live.universe("us", "2025-07-29") == ["ZZA", "ZZN"]
    assert live.features("us", "ZZN", "2025-07-29")["market_cap"] == 400_000


def test_a_short_list_of_tickers_delists_nobody(live):
    companies = [live.add_us(code) for code in TEN[:3]]
    live.sync("us", "2025-07-28")
    companies[0].tickers = companies[1].tickers = []
    with pytest.raises(SourceError, match="missing or short"):
        live.sync("us", "2025-07-29")
    assert live.universe("us", "2025-07-29") == TEN[:3]


def test_after_the_first_load_only_companies_that_filed_are_asked(live):
    filer = live.add_us("ZZA").file("2025-07-28", "10-Q", ("Revenues", Q2, 12))
    live.add_us("ZZB").file("2025-07-28", "8-K")
    live.sync("us", "2025-07-25")
    live.sync("us", "2025-07-28")
    live.edgar.requests.clear()
    live.sync("us", "2025-07-29")
    assert [request.path[-15:-5] for request in live.edgar.asked("CIK")] == [
        f"{filer.cik:010d}"
    ] * 2
    assert live.features("us", "ZZA", "2025-07-28")["period_end"] == date(2025, 3, 31)
    assert live.features("us", "ZZA", "2025-07-29")["period_end"] == date(2025, 6, 30)
    live.edgar.requests.clear()
    live.yahoo.requests.clear()
    live.sync("us")
    assert (len(live.edgar.requests), live.yahoo.requests) == (1, [])


def test_an_amendment_without_figures_is_not_waited_for(live):
    live.add_us("ZZA").file("2025-07-01", "10-K/A", (COVER, "2025-06-20", 5))
    assert kinds(live.sync("us", "2025-07-28")) == []


@pytest.mark.parametrize(("is_late", "found_on"), [(True, "2025-07-31"), (False, "2025-08-27")])
def test_a_report_is_found_though_its_index_is_late_or_never_comes(live, is_late, found_on):
    live.add_us("ZZA").file("2025-07-29", "10-Q", ("Revenues", Q2, 12))
    live.sync("us", "2025-07-28")
    live.edgar.fail("20250729", NO_FILE, times=1 if is_late else 99)
    assert kinds(live.sync("us", "2025-07-30")) == ["filing_index_missing"]
    live.sync("us", found_on)
    assert live.stored("us", "statements")["sales"].to_list() == [10, 12]


@pytest.mark.parametrize(
    ("fault", "seconds"),
    [(THROTTLED, 600), (Answer(429, "", {"Retry-After": 90}), 90), (Answer(503), 2), (DROP, 2)],
)
def test_the_sec_is_given_the_pause_that_its_fault_calls_for(live, fault, seconds):
    live.add_us("ZZA")
    live.edgar.fail("companyfacts", fault, times=1)
    live.sync("us", "2025-07-28")
    refused, repeated = live.edgar.asked("companyfacts")
    assert (repeated.at - refused.at).total_seconds() == pytest.approx(seconds, abs=0.5)
    assert live.stored("us", "statements").height == 1


@pytest.mark.parametrize("contact", ["", "No Address", "名前 tests@example.invalid"])
def test_an_unusable_contact_is_refused_before_any_request(live, contact):
    live.configure(contact=contact)
    with pytest.raises(InputError, match=r"sources\.sec\.contact"):
        live.sync("us")
    assert live.edgar.requests == []


def test_a_contact_that_the_sec_refuses_is_not_sent_again(live):
    live.edgar.fail("", UNDECLARED)
    with pytest.raises(InputError, match=r"sources\.sec\.contact"):
        live.sync("us")
    assert len(live.edgar.requests) == 1


def test_one_broken_filer_does_not_hold_up_the_rest_and_is_asked_again(live):
    broken, _ = live.add_us("ZZA"), live.add_us("ZZB")
    live.edgar.fail(f"companyfacts/CIK{broken.cik:010d}", Answer(200, {"facts": {"dei": 1}}))
    assert kinds(live.sync("us", "2025-07-28")) == ["filers_failed"]
    assert live.universe("us", "2025-07-28") == ["ZZB"]
    live.edgar.mend()
    live.sync("us", "2025-07-29")
    assert live.universe("us", "2025-07-29") == ["ZZA", "ZZB"]


def test_old_reports_are_kept_as_far_back_as_growth_needs(live):
    company = live.add_us("ZZA")
    for number in (2015, 2022):
        company.file(f"{number + 1}-02-20", "10-K", ("Revenues", year(number), number))
    live.sync("us", "2025-07-28")
    assert live.stored("us", "statements")["sales"].to_list() == [2022, 10]


@pytest.mark.parametrize("moment", ["11:00", "16:10"])
def test_an_unfinished_bar_is_not_stored_but_its_split_is_undone(live, moment):
    live.add_us("ZZA")
    live.yahoo.trade("ZZA", "2025-07-29", "2025-07-29", 102.0, split=4)
    live.set_time(f"2025-07-29T{moment}-04:00")
    live.sync("us")
    closes = live.closes("us", "ZZA")
    assert (max(closes), set(closes.values())) == ("2025-07-28", {400})


def test_a_past_adjusted_before_its_split_is_named_is_held_back(live):
    live.add_us("ZZA")
    live.configure(more="markets.us.min_coverage = 0")
    live.sync("us", "2025-07-28")
    live.yahoo.trade("ZZA", "2025-06-02", "2025-07-30", 200.0)
    assert live.sync("us", "2025-07-29").notes[0].figures["to_retry"] == 1
    live.yahoo.trade("ZZA", "2025-06-02", "2025-07-28", 400.0)
    live.yahoo.trade("ZZA", "2025-07-29", "2025-07-30", 200.0, split=2)
    live.sync("us", "2025-07-30")
    assert set(live.features("us", "ZZA", "2025-07-30")["adj_closes"].values()) in ({400}, {200})


def test_a_lasting_restatement_reloads_the_whole_history(live):
    live.add_us("ZZA")
    live.sync("us", "2025-07-28")
    live.yahoo.trade("ZZA", "2025-06-02", "2025-08-04", 300.0)
    live.sync("us", "2025-08-04")
    assert set(live.closes("us", "ZZA").values()) == {300}


def test_one_corrected_close_is_taken_in_at_once(live):
    live.add_us("ZZA")
    live.sync("us", "2025-07-28")
    live.yahoo.trade("ZZA", "2025-07-28", "2025-07-28", 380.0)
    live.sync("us", "2025-07-29")
    assert list(live.closes("us", "ZZA").values())[-3:] == [400, 380, 400]
    assert live.yahoo.asked("chart")[-1].query["range"] == "1mo"


@pytest.mark.parametrize(
    ("before", "split", "expected"),
    [
        (100.0, 4.0, (400, 4, None)),
        (400.0, 4.0, (400, 4, None)),  # Yahoo forgot to adjust
        (25.0, 4.0, (400, 4, None)),  # or adjusted twice
        (100.0, 0.1, (10, 0.1, None)),
        (100.0, 1.5, (150, 1.5, None)),
        (100.0, 1.253, (125.3, 1, 1.253)),  # a spin-off
    ],
)
def test_yahoos_adjustment_is_undone_as_often_as_it_was_applied(before, split, expected):
    rows = [(date(2025, 7, 28), *[before] * 5, 0, 0), (date(2025, 7, 29), *[102.0] * 5, split, 0)]
    bars = prices(pl.DataFrame(rows, CHART, orient="row"), "ZZA")
    assert (bars["close"][0], bars["split_ratio"][1], bars["price_factor"][1]) == expected


@pytest.mark.parametrize(
    "fault",
    [
        Answer(500, "<html>"),
        Answer(401, {"finance": {"error": {"description": "Invalid Crumb"}}}),
        Answer(200, "Will be right back"),
        DROP,
    ],
)
def test_a_failure_of_yahoo_is_to_be_retried_and_never_a_delisting(live, fault):
    for code in TEN[:5]:
        live.add_us(code)
    live.yahoo.fail("chart/ZZA", fault)
    live.yahoo.fail("chart/ZZB", fault, times=3)
    (note,) = live.sync("us", "2025-07-28").notes
    assert note.figures == {"loaded": 4, "unknown": 0, "to_retry": 1}


def test_a_stock_that_has_not_traded_for_a_month_is_no_failure(live):
    live.add_us("ZZA")
    live.sync("us", "2025-09-30")
    job = live.sync("us", "2025-11-10")
    assert (kinds(job), len(live.yahoo.asked("chart"))) == (["not_published"], 2)


def test_a_bar_that_yahoo_has_not_filled_in_is_awaited_and_erases_nothing(live):
    live.add_us("ZZA")
    live.sync("us", "2025-07-28")
    live.yahoo.trade("ZZA", "2025-07-28", "2025-07-29", None)
    assert live.sync("us", "2025-07-29").awaited == date(2025, 7, 29)
    assert max(live.closes("us", "ZZA").items()) == ("2025-07-28", 400)


def test_a_day_that_the_first_stocks_lack_is_not_asked_of_the_rest(live, monkeypatch):
    monkeypatch.setattr(yahoo_sync, "_STOCKS_TO_TRY", 1)
    for code in TEN[:3]:
        live.add_us(code)
        live.yahoo.trade(code, "2025-07-29", "2025-07-29", None)
    live.configure(more="markets.us.min_coverage = 0.3")
    live.sync("us", "2025-07-28")
    assert live.sync("us", "2025-07-29").awaited == date(2025, 7, 29)
    assert len(live.yahoo.asked("chart")) == 3 + 1
    live.yahoo.trade("ZZA", "2025-07-29", "2025-07-29", 401.0)
    assert [live.sync("us").awaited for _ in range(2)] == [None, None]


def test_companies_that_always_fail_are_not_taken_for_an_outage(live, monkeypatch):
    monkeypatch.setattr(job_module, "_FAILURES_IN_A_ROW", 2)
    for company in [live.add_us(code) for code in TEN[:3]][:2]:
        live.edgar.fail(f"submissions/CIK{company.cik:010d}", Answer(404))
    with pytest.raises(SourceError, match="no submissions"):
        live.sync("us", "2025-07-28")
    assert kinds(live.sync("us")) == ["filers_failed"]
    assert list(live.closes("us", "ZZC"))[-1] == "2025-07-28"


def test_yfinances_own_session_goes_through_the_suites_guard(live, monkeypatch):
    """Left alone it uses libcurl, whose connections Python never sees."""
    from yfinance._http import new_session

    resolve, hosts = socket.getaddrinfo, []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *to: hosts.append(to[0]) or resolve(*to))
    with new_session() as session:
        session.get(live.yahoo.url)
    assert (hosts, len(live.yahoo.requests)) == (["127.0.0.1"], 1)
