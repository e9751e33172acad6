import logging
import random
from datetime import date, datetime, timedelta
from itertools import pairwise

import pytest
from tests.support import edinet_server
from tests.support.clocks import simulated_clock
from tests.support.edgar_server import THROTTLED
from tests.support.edinet_server import KEY, EdinetServer
from tests.support.filings import CYBER, QUAKE, accounts, large_holding_zip, sec_exhibit, sec_html
from tests.support.loopback import DROP, Answer

from meigara.filings.as_of import FilingsAsOf
from meigara.night import filings, wrong_clock
from meigara.portfolio import holdings, watchlist
from meigara.portfolio.snapshot import Account, Held, Snapshot
from meigara.sources.edinet import documents
from meigara.sources.filings import fetching
from meigara.sources.job import SyncJob
from meigara.storage import runs
from meigara.storage.access import MarketContext, reading, writing
from meigara.workspace import Workspace

TODAY = date(2025, 6, 27)


@pytest.fixture
def edinet(monkeypatch):
    """Two companies' reports within three weeks, which is as far as the index reaches here."""
    for module in (documents, fetching):
        monkeypatch.setattr(module, "REACH", timedelta(days=21))
    monkeypatch.setenv("EDINET_API_KEY", KEY)
    monkeypatch.setattr(filings, "_passing", lambda *_: ["1A01"])
    with (
        simulated_clock(datetime.fromisoformat(f"{TODAY}T19:00+09:00")) as time,
        EdinetServer() as server,
    ):
        monkeypatch.setenv("MEIGARA_SOURCES__EDINET__BASE_URL", f"{server.url}/api/v2")
        server.time = time
        server.file("1A01", "2025-06-09", period_end="2023-03-31", risks=QUAKE)
        server.file("1A01", "2025-06-10", period_end="2024-03-31", risks=QUAKE)
        facts = accounts(flows={"NetSales~": 5})
        server.file("1A01", "2025-06-11", risks=f"{QUAKE}\n{CYBER}", facts=facts)
        server.file("2A02", "2025-06-12", risks=QUAKE)
        holding = large_holding_zip("2A02", "2025-06-13")
        server.file("3A03", "2025-06-13", "350", holding, {"issuerEdinetCode": "E2A02"})
        server.file("3A03", "2025-06-13", risks=QUAKE)
        server.file(
            "2A02", "2025-06-16", "180", entry={"currentReportReason": "第19条第2項第9号の2"}
        )
        server.file("2A02", "2025-06-16", entry={"ordinanceCode": "030"})
        yield server


WANTED = ["S1000001", "S1000002", "S1000003", "S1000004"]


def fetch(home, market="jp", watched="2A02", **settings):
    workspace = Workspace.load(home, settings)
    with writing(workspace, "test") as store:
        watchlist.add(store, market, [watched])
        context = MarketContext(workspace, store, workspace.market(market))
        job = SyncJob(workspace, store, context.market, date.max)
        job.until = job.today
        filings.fetch_filings(context, job)
    return job


def stored(home, market="jp"):
    with reading(Workspace.load(home)) as store:
        reader = FilingsAsOf(store, market, date.max)
        found = reader.filings()
        return found, reader.passages([each.filing_id for each in found])


def downloads(server):
    return [request.path[-8:] for request in server.asked("/documents/")]


def test_a_first_load_takes_two_years_watched_first_and_later_ones_what_is_new(edinet, home):
    assert not fetch(home).notes
    assert downloads(edinet) == ["S1000003", "S1000004", "S1000001", "S1000002"]
    times = [request.at for request in edinet.requests]
    assert min(b - a for a, b in pairwise(times)) >= timedelta(seconds=1.5)

    edinet.requests.clear()
    edinet.time.now += timedelta(days=1)
    late = edinet.file("1A01", str(TODAY), "220", kind="buyback", Status="取得しました。")
    edinet.withdraw("S1000004", "2025-06-28")
    fetch(home)
    assert downloads(edinet) == [late] and len(edinet.asked("documents.json")) == 3
    assert {x.filing_id: x.withdrawn_on for x in stored(home)[0]}["S1000004"] == date(2025, 6, 28)


def test_a_load_that_is_killed_at_random_or_runs_out_of_time_ends_the_same(
    edinet, tmp_path, monkeypatch
):
    fetch(tmp_path / "calm")
    edinet.on_request = lambda request: setattr(
        edinet.time, "now", request.at + timedelta(seconds=9)
    )
    draw = random.Random(1)

    def dying(function):
        def call(*arguments):
            result = function(*arguments)
            if draw.random() < 0.4:
                raise KeyboardInterrupt  # within the transaction, so the batch is lost
            return result

        return call

    monkeypatch.setattr(fetching.Loader, "_commit", dying(fetching.Loader._commit))
    monkeypatch.setattr(documents._Index, "_commit", dying(documents._Index._commit))
    ends = []
    while not ends or ends[-1]:
        try:
            job = fetch(tmp_path / "rough", sources={"filings": {"minutes": 2}})
            ends.append([note.kind for note in job.notes])
        except KeyboardInterrupt:
            ends.append("killed")
    assert "killed" in ends and ["filings_loading"] in ends
    assert stored(tmp_path / "rough") == stored(tmp_path / "calm")


def test_passing_faults_are_outlasted_and_a_bad_document_holds_up_no_other(edinet, home):
    for answer in (edinet_server.THROTTLED, edinet_server.MAINTENANCE, edinet_server.error(500)):
        edinet.fail("date=2025-06-11", answer, 1)
    for answer in (Answer(429), DROP, Answer(200, edinet.documents["S1000002"][:-30])):
        edinet.fail("S1000002", answer, 1)
    edinet.fail("S1000001", edinet_server.error(500), 4)
    del edinet.documents["S1000004"]
    job = fetch(home)
    assert [note.kind for note in job.notes] == ["filings_missed"]
    assert job.left_out == {("filings", "gone"): 1}
    assert not fetch(home).notes
    assert [each.filing_id for each in stored(home)[0]] == WANTED[:3]


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (edinet_server.BAD_KEY, "refused the key"),
        (edinet_server.MAINTENANCE, "maintenance"),
        (Answer(302, f"moved from ?Subscription-Key={KEY}"), "status 302"),
    ],
)
def test_the_key_is_in_no_log_message_or_file(edinet, meigara, home, caplog, answer, said):
    caplog.set_level(logging.DEBUG)
    edinet.fail("documents", answer)
    ran = meigara("sync")
    assert ran.code and said in ran.out and "documents.json" in caplog.text
    assert KEY not in ran.out + ran.err + caplog.text + meigara("doctor").out
    assert not any(KEY.encode() in x.read_bytes() for x in home.rglob("*") if x.is_file())


def test_the_sec_gives_reports_with_the_exhibits_that_they_point_to(live, monkeypatch):
    monkeypatch.setattr(filings, "_passing", lambda *_: ["ZZB"])
    watched, other = live.add_us("ZZA"), live.add_us("ZZB")
    pointer = "The information is incorporated by reference to the Annual Report, Exhibit 13."
    analysis = "Management’s Discussion and Analysis\n" + "Widgets sold well this year. " * 60
    report = sec_html(item_1="We make widgets.", item_1A="Demand may fall.", item_7=pointer)
    watched.file_document("2025-02-20", "10-K", report, EX_13=sec_exhibit(13, analysis))
    results = sec_html("8-K", item_2_02="See Exhibit 99.1.")
    release = sec_exhibit(99.1, "Net income was $44 million.")
    watched.file_document("2025-07-01", "8-K", results, "2.02,9.01", EX_99_1=release)
    watched.file_document("2025-07-01", "8-K", b"votes", "5.07")
    live.sync("us", "2025-07-01")
    live.edgar.fail("main.htm", THROTTLED, 1)
    assert not fetch(live.home, "us", "ZZA").notes
    found, passages = stored(live.home, "us")
    assert [(each.title, each.absent) for each in found] == [("10-K", ()), ("8-K", ())]
    assert found[0].url.startswith(f"https://www.sec.gov/Archives/edgar/data/{watched.cik}/")
    assert all(any(words in x.text for x in passages) for words in ("sold well", "$44 million"))

    other.file_document("2025-07-02", "8-K", sec_html("8-K", item_4_01="A new auditor."), "4.01")
    live.set_time("2025-07-03T19:00-05:00")
    fetch(live.home, "us", "ZZA")
    assert stored(live.home, "us")[0][-1].topics == ("auditor",)


def test_a_missing_key_is_told_of_on_one_night(live):
    workspace, days = Workspace.load(live.home), (date(2025, 5, 15), date(2025, 5, 16))
    with writing(workspace, "test") as store:
        for day in days:
            filings.fetch_for_night(MarketContext(workspace, store, workspace.market("jp")), day)
            runs.record(
                store, runs.Run("jp", day, "completed", False, "night", "rules", live.time.now)
            )
        said = [[note.kind for note in runs.notes(store, "jp", day)] for day in days]
    assert said == [["no_edinet_key"], []]


def test_a_held_stock_gets_its_filings_though_it_fails_the_filters(edinet, home):
    with writing(Workspace.load(home), "test") as store:
        held = (Held("2A02", quantity=100),)
        holdings.add(store, [Snapshot(Account("jp", "", ""), TODAY, TODAY, held)])
    fetch(home, watched="1A01")
    assert sorted(downloads(edinet)) == WANTED


def test_a_list_that_was_read_with_the_clock_ahead_is_read_again(edinet, home):
    edinet.time.now += timedelta(days=5)
    fetch(home)
    edinet.time.now -= timedelta(days=5)
    workspace = Workspace.load(home)
    with writing(workspace, "test") as store:
        assert wrong_clock.recover(MarketContext(workspace, store, workspace.market("jp")))
    late = edinet.file("1A01", "2025-06-30", "220", kind="buyback", Status="取得しました。")
    edinet.time.now += timedelta(days=6)
    fetch(home)
    assert late in downloads(edinet)
