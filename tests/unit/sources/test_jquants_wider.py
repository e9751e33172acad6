"""J-Quants beyond the daily three: bulk files, new fields' history, TOPIX, notices, dividends."""

import gzip
from dataclasses import replace
from datetime import date, timedelta

import polars as pl
import pytest
from tests.support.jquants_server import bar_row, csv_file, summary_row
from tests.support.live import kinds
from tests.support.loopback import DROP, Answer

from meigara.market.tables import STATEMENTS
from meigara.sources.jquants import bulk, client, convert, extras
from meigara.sources.market_data import upsert
from meigara.storage.access import writing
from meigara.workspace import Workspace

BARS_FILE = "/files/equities/bars"


@pytest.fixture
def month_end(jq, monkeypatch):
    """A plan from Wednesday 28 May, whose few days of May are worth a file."""
    monkeypatch.setattr(bulk, "FEWEST_DAYS", 3)
    jq.first = date(2025, 5, 28)
    jq.trade("99990", "2025-05-29", "2025-07-31", 500.0, AdjFactor=0.5, ExRT="1")
    jq.disclose("99990", "2025-05-31", NP=7, OdP=10)
    return jq


def days_asked(jq, endpoint):
    return [request.query["date"] for request in jq.asked(f"{endpoint}?date=2025")]


def test_bulk_files_give_what_the_daily_requests_give_and_never_see_the_key(live, month_end):
    live.sync("jp", "2025-06-02")
    assert days_asked(month_end, "daily") == days_asked(month_end, "master") == ["2025-06-02"]
    assert days_asked(month_end, "summary") == ["2025-06-01", "2025-06-02"]
    assert not any("x-api-key" in request.headers for request in month_end.asked("/files/"))
    daily = replace(live, home=live.home.with_name("daily"))
    daily.configure(plan="free")
    assert daily.sync("jp").notes == []
    assert len(days_asked(month_end, "daily")) == 5
    assert daily.contents("jp")[:3] == live.contents("jp")[:3]


@pytest.mark.parametrize(
    ("where", "fault"),
    [
        (BARS_FILE, DROP),
        (BARS_FILE, Answer(403, "expired")),
        (BARS_FILE, Answer(200, csv_file([bar_row("99990", "2025-05-28", 1.0)])[:-9])),
        (BARS_FILE, Answer(200, csv_file([{"Date": "2025-05-28", "Code": "99990", "C": 1}]))),
        (BARS_FILE, Answer(200, gzip.compress(b"a\n" * 9999))),
        ("bulk/get", Answer(200, {"url": "not an address"})),
        ("bulk/list", Answer(500)),
    ],
    ids=["dropped", "expired", "cut short", "no factor", "huge", "bad link", "no list"],
)
def test_days_of_a_file_that_fails_are_asked_for(live, month_end, monkeypatch, where, fault):
    monkeypatch.setattr(client, "MAX_FILE_BYTES", 9999)
    month_end.fail(where, fault)
    assert set(kinds(live.sync("jp", "2025-06-02"))) == {"bulk_failed"}
    assert list(live.closes("jp", "9999").values()) == [1000, 500, 500, 500]


def test_a_download_is_tried_again_by_a_new_link_and_a_missing_day_is_asked_for(live, month_end):
    month_end.fail(BARS_FILE, DROP, times=1)
    month_end.fail(BARS_FILE, Answer(200, csv_file([bar_row("99990", "2025-05-28", 1000.0)])))
    assert live.sync("jp", "2025-06-02").notes == []
    assert len({request.query["sig"] for request in month_end.asked(BARS_FILE)}) == 2
    assert live.stored("jp", "splits")["date"].to_list() == [date(2025, 5, 29)]


def test_an_older_workspace_gets_the_new_fields_once_even_through_an_outage(live, jq):
    live.configure(more="sources.jquants.overlap_days = 1")
    jq.disclose("99990", "2025-05-07", NP=7, OdP=10)
    jq.disclose("99990", "2025-05-09", NP=7, OdP=11)
    live.sync("jp", "2025-05-12")
    older = live.stored("jp", "statements").with_columns(ordinary_profit=None, debt=5.0)
    with writing(Workspace.load(live.home), "test") as store:
        upsert(store, "jp", STATEMENTS, older)
        store.database.execute("DELETE FROM sync_marks WHERE key LIKE 'without%'")

    def stored():
        return live.stored("jp", "statements").select("ordinary_profit", "debt").rows()

    jq.fail("summary?date=2025-05-08", Answer(500))
    assert kinds(live.sync("jp", "2025-05-13")) == ["older_results_failed"]
    assert stored() == [(None, 5), (11, 5)]
    jq.mend()
    jq.requests.clear()
    assert live.sync("jp").notes == []
    assert stored() == [(10, 5), (11, 5)]
    assert "2025-05-09" not in days_asked(jq, "summary")
    jq.requests.clear()
    live.sync("jp")
    assert days_asked(jq, "summary") == ["2025-05-13"]


def test_topix_comes_with_the_plan_that_has_it_and_its_outage_stops_nothing(live, jq):
    jq.topix("2025-05-07", 2700.0)
    jq.topix("2025-05-08", 2710.5)
    jq.plan = "free"
    assert live.sync("jp", "2025-05-08").notes == []
    jq.plan = "light"
    jq.fail("topix", Answer(500), times=4)
    assert kinds(live.sync("jp")) == ["topix_failed"]
    live.sync("jp")
    assert live.stored("jp", "indexes")["close"].to_list() == [2700, 2710.5]


def test_coming_results_are_known_as_last_announced(live, jq):
    for day, due in (
        ("2025-05-07", "2025-05-20"),
        ("2025-05-08", ""),
        ("2025-05-09", "2025-05-22"),
    ):
        jq.schedule("99990", day, due)
    live.sync("jp", "2025-05-09")
    due = [live.stored("jp", "upcoming", f"2025-05-{day:02}")["due_on"] for day in (7, 8, 9, 22)]
    assert [days.dt.day().to_list() for days in due] == [[20], [], [22], []]


def test_a_bar_has_the_dividend_that_was_announced_by_its_ex_date(live, jq, monkeypatch):
    monkeypatch.setattr(extras, "_DIVIDEND_NOTICE", timedelta(days=1))
    live.configure(plan="premium", more="sources.jquants.overlap_days = 2")
    jq.per_minute = 500
    jq.trade("99990", "2025-05-08", "2025-07-31", 500.0, AdjFactor=0.5)
    jq.declare("99990", "2025-05-07", 40, "2025-05-08")
    jq.declare("99990", "2025-05-09", 44, "2025-05-08")
    live.sync("jp", "2025-05-09")
    jq.fail("dividend", Answer(500), times=4)
    assert kinds(live.sync("jp", "2025-05-12")) == ["dividends_failed"]
    # The plan's first day has no notices before it, so nothing is known of it.
    assert live.stored("jp", "prices")["dividend"].to_list() == [None, 20, 0, None]
    live.sync("jp")
    assert live.stored("jp", "prices")["dividend"].to_list() == [None, 20, 0, 0]


@pytest.mark.parametrize(
    ("later", "paid"),
    [
        ({"DivRate": "-"}, [None, 0]),
        ({"StatCode": "3"}, [0, 0]),
        ({"ExDate": "2025-03-28"}, [0, 9]),
    ],
    ids=["undecided", "deleted", "moved"],
)
def test_a_later_notice_supersedes(later, paid):
    first = {"PubDate": "2025-02-03", "Code": "99990", "DivRate": 9}
    first |= {"RecDate": "2025-03-31", "ExDate": "2025-03-27"}
    notices = convert.as_frame([first, first | {"PubDate": "2025-03-03"} | later])
    bars = convert.as_frame([bar_row("99990", f"2025-03-{day}", 1.0) for day in (27, 28)])
    rows = convert.prices(bars).rows, convert.dividend_notices(notices).rows
    assert convert.dividends.with_dividends(*rows)["dividend"].to_list() == paid


def test_the_wider_fields_and_a_revision_of_the_dividend_alone():
    year = {
        "OdP": 9,
        "CFI": -4,
        "CashEq": 3,
        "NxtFYEn": "2026-03-31",
        "NxFOdP": 12,
        "NxFDivAnn": 20,
    }
    summary = [
        summary_row("99990", "2025-05-13", **year),
        summary_row(
            "99990", "2025-06-13", year=2025, DocType="DividendForecastRevision", FDivAnn=0
        ),
    ]
    rows = convert.statements(convert.as_frame(summary)).rows
    assert rows.select(
        "period_end", "ordinary_profit", "investing_cash_flow", "cash", "^forecast_(y|or|d).*$"
    ).rows() == [
        (date(2025, 3, 31), 9, -4, 3, date(2026, 3, 31), 12, 20),
        (None, None, None, None, date(2026, 3, 31), None, 0),
    ]


@pytest.mark.parametrize(
    ("split_on", "given", "forecast"),
    [
        ("2025-09-29", {"Div2Q": 50, "FDivFY": 12}, 22),
        ("2025-09-29", {"Div2Q": 50, "FDivFY": 12, "FDivAnn": 62}, 22),
        ("2025-09-29", {"Div2Q": 10, "FDivFY": 12, "FDivAnn": 22}, 22),
        ("2025-09-29", {"Div2Q": 0, "FDivFY": 12}, 12),
        ("2025-09-29", {"Div2Q": 50}, None),
        ("2025-09-29", {"FDivFY": 12}, None),
        ("2025-06-27", {"Div2Q": 10, "FDivFY": 12}, 22),
        ("2025-12-29", {"Div2Q": 50, "FDivFY": 12}, None),
    ],
    ids=["blank", "mixed", "restated", "no interim", "no final", "final only", "early", "to come"],
)
def test_a_forecast_dividend_across_a_five_for_one_split(split_on, given, forecast):
    summary = convert.as_frame(
        [summary_row("99990", "2025-11-10", "2Q", "2025-09-30", 2025, **given)]
    )
    splits = pl.DataFrame(
        {"code": "9999", "date": date.fromisoformat(split_on), "split_ratio": 5.0}
    )
    rows = convert.statements(summary, None, splits).rows
    assert rows["forecast_dividend_per_share"].to_list() == [forecast]
