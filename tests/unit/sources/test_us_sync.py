from datetime import date, timedelta

import polars as pl
import pytest
from tests.support.edgar_server import (
    AVERAGE,
    CONTACT,
    COVER,
    NO_FILE,
    THROTTLED,
    UNDECLARED,
    year,
)
from tests.support.loopback import DROP, Answer

from meigara.errors import InputError, SourceError
from meigara.sources.yahoo.convert import CHART, prices

Q1, Q2 = ("2025-01-01", "2025-03-31"), ("2025-04-01", "2025-06-30")
TEN = [f"ZZ{letter}" for letter in "ABCDEFGHIJ"]


def add(live, *tickers, **about):
    """A company with 1,000 shares at $400, and results up to March 2025."""
    live.yahoo.trade(tickers[0], "2025-06-02", "2025-09-30", 400.0)
    facts = ("Revenues", Q1, 10), (COVER, "2025-04-25", 1000), (AVERAGE, Q1, 990)
    return live.edgar.add(*tickers, **about).file("2025-04-30", "10-Q", *facts)


def kinds(job):
    return [note.kind for note in job.notes]


def test_the_universe_is_companies_on_an_exchange_with_us_reports(live):
    add(live, "ZZA-B", "ZZA-A", sic="2834")
    add(live, "ZZB", exchange="OTC")
    add(live, "ZZC", sic="6770")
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
    classes, gone, renamed = add(live, "ZZA", "ZZAB"), add(live, "ZZB"), add(live, "ZZC")
    live.sync("us", "2025-07-28")
    classes.tickers.reverse()
    gone.tickers, renamed.tickers = [], ["ZZN"]
    live.yahoo.closes["ZZN"] = live.yahoo.closes.pop("ZZC")
    live.sync("us", "2025-07-29")
    assert live.universe("us", "2025-07-28") == ["ZZA", "ZZB", "ZZC"]
    assert live.universe("us", "2025-07-29") == ["ZZA", "ZZN"]
    assert live.features("us", "ZZN", "2025-07-29")["market_cap"] == 400_000


def test_a_short_list_of_tickers_delists_nobody(live):
    companies = [add(live, code) for code in TEN[:3]]
    live.sync("us", "2025-07-28")
    companies[0].tickers = companies[1].tickers = []
    with pytest.raises(SourceError, match="missing or short"):
        live.sync("us", "2025-07-29")
    assert live.universe("us", "2025-07-29") == TEN[:3]


def test_after_the_first_load_only_companies_that_filed_are_asked(live):
    filer = add(live, "ZZA").file("2025-07-28", "10-Q", ("Revenues", Q2, 12))
    add(live, "ZZB").file("2025-07-28", "8-K")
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


def test_a_filer_stays_pending_until_the_facts_of_its_report_arrive(live):
    add(live, "ZZA").file("2025-07-30", "10-Q", ("Revenues", Q2, 12), arrives="2025-08-20")
    live.sync("us", "2025-07-29")
    for day in ("2025-07-31", "2025-08-19"):
        assert kinds(live.sync("us", day)) == ["facts_pending"]
    assert live.features("us", "ZZA", "2025-08-19")["period_end"] == date(2025, 3, 31)
    assert kinds(live.sync("us", "2025-08-20")) == []
    assert live.features("us", "ZZA", "2025-08-20")["period_end"] == date(2025, 6, 30)
    live.edgar.requests.clear()
    live.sync("us", "2025-08-21")
    assert live.edgar.asked("CIK") == []


def test_an_amendment_without_figures_is_not_waited_for(live):
    add(live, "ZZA").file("2025-07-01", "10-K/A", (COVER, "2025-06-20", 5))
    assert kinds(live.sync("us", "2025-07-28")) == []


@pytest.mark.parametrize(("is_late", "found_on"), [(True, "2025-07-31"), (False, "2025-08-27")])
def test_a_report_is_found_though_its_index_is_late_or_never_comes(live, is_late, found_on):
    add(live, "ZZA").file("2025-07-29", "10-Q", ("Revenues", Q2, 12))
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
    add(live, "ZZA")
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
    broken, _ = add(live, "ZZA"), add(live, "ZZB")
    live.edgar.fail(f"companyfacts/CIK{broken.cik:010d}", Answer(200, {"facts": {"dei": 1}}))
    assert kinds(live.sync("us", "2025-07-28")) == ["filers_failed"]
    assert live.universe("us", "2025-07-28") == ["ZZB"]
    live.edgar.mend()
    live.sync("us", "2025-07-29")
    assert live.universe("us", "2025-07-29") == ["ZZA", "ZZB"]


def test_old_reports_are_kept_as_far_back_as_growth_needs(live):
    company = add(live, "ZZA")
    for number in (2015, 2022):
        company.file(f"{number + 1}-02-20", "10-K", ("Revenues", year(number), number))
    live.sync("us", "2025-07-28")
    assert live.stored("us", "statements")["sales"].to_list() == [2022, 10]


def test_a_split_leaves_no_cliff_and_no_change_in_market_cap(live):
    add(live, "ZZA")
    live.yahoo.trade("ZZA", "2025-07-29", "2025-07-29", 102.0, split=4)
    live.sync("us", "2025-07-28")
    live.sync("us", "2025-07-29")
    before, after = (live.features("us", "ZZA", day) for day in ("2025-07-28", "2025-07-29"))
    assert (before["market_cap"], after["market_cap"]) == (400_000, 408_000)
    adjusted = after["adj_closes"]
    assert adjusted["2025-07-29"] / adjusted["2025-07-28"] == pytest.approx(1.02)
    assert set(live.stored("us", "prices")["volume"]) == {500_000}


@pytest.mark.parametrize("moment", ["11:00", "16:10"])
def test_an_unfinished_bar_is_not_stored_but_its_split_is_undone(live, moment):
    add(live, "ZZA")
    live.yahoo.trade("ZZA", "2025-07-29", "2025-07-29", 102.0, split=4)
    live.set_time(f"2025-07-29T{moment}-04:00")
    live.sync("us")
    closes = live.closes("us", "ZZA")
    assert (max(closes), set(closes.values())) == ("2025-07-28", {400})


def test_a_past_adjusted_before_its_split_is_named_is_held_back(live):
    add(live, "ZZA")
    live.configure(more="markets.us.min_coverage = 0")
    live.sync("us", "2025-07-28")
    live.yahoo.trade("ZZA", "2025-06-02", "2025-07-30", 200.0)
    assert live.sync("us", "2025-07-29").notes[0].figures["to_retry"] == 1
    live.yahoo.trade("ZZA", "2025-06-02", "2025-07-28", 400.0)
    live.yahoo.trade("ZZA", "2025-07-29", "2025-07-30", 200.0, split=2)
    live.sync("us", "2025-07-30")
    assert set(live.features("us", "ZZA", "2025-07-30")["adj_closes"].values()) in ({400}, {200})


def test_a_lasting_restatement_reloads_the_whole_history(live):
    add(live, "ZZA")
    live.sync("us", "2025-07-28")
    live.yahoo.trade("ZZA", "2025-06-02", "2025-08-04", 300.0)
    live.sync("us", "2025-08-04")
    assert set(live.closes("us", "ZZA").values()) == {300}


def test_one_corrected_close_is_taken_in_at_once(live):
    add(live, "ZZA")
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
    rows = [(date(2025, 7, 28), *[before] * 5, 0.0), (date(2025, 7, 29), *[102.0] * 5, split)]
    bars = prices(pl.DataFrame(rows, CHART, orient="row"), "ZZA")
    assert (bars["close"][0], bars["split_ratio"][1], bars["price_factor"][1]) == expected


def test_throttling_is_not_taken_for_unknown_symbols(live):
    for code in TEN:
        add(live, code)
    del live.yahoo.closes["ZZC"]
    for code in TEN[3:]:
        live.yahoo.fail(f"chart/{code}", Answer(429, "Too Many Requests"))
    with pytest.raises(SourceError, match="2 loaded, 1 unknown, 7 to retry"):
        live.sync("us", "2025-07-28")
    assert live.yahoo.asked("chart/ZZE") == []
    live.yahoo.mend()
    live.yahoo.requests.clear()
    (note,) = live.sync("us").notes
    assert note.figures == {"loaded": 9, "unknown": 1, "to_retry": 0}
    assert [request.path[-3:] for request in live.yahoo.asked("chart")] == TEN[3:]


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
        add(live, code)
    live.yahoo.fail("chart/ZZA", fault)
    live.yahoo.fail("chart/ZZB", fault, times=3)
    (note,) = live.sync("us", "2025-07-28").notes
    assert note.figures == {"loaded": 4, "unknown": 0, "to_retry": 1}


def test_yfinance_uses_sockets_that_the_suites_guard_can_see():
    from yfinance import _http

    assert not _http.HAS_CURL_CFFI
