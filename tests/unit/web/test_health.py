"""What has gone wrong shows where the reader looks."""

import re
from datetime import UTC, date, datetime

import polars as pl
import pytest
from tests.support.clocks import simulated_clock
from tests.support.dashboard import EVE, draw
from tests.support.markets import LAST, invent, load_market
from tests.support.views import rows

from meigara.errors import MeigaraError
from meigara.market.tables import LISTINGS
from meigara.night.night import run_night
from meigara.sources.market_data import upsert
from meigara.storage.access import writing

SOUND = "Data and run are sound"


@pytest.fixture(autouse=True)
def time(workspace):
    """The evening of a good night in Tokyo."""
    with simulated_clock(datetime(2026, 2, 12, 13, tzinfo=UTC)) as time:
        load_market(workspace, "jp", stocks=20, days=130)
        run_night(workspace, "jp", EVE)
        yield time


def fail(workspace, market, day):
    unpriced = invent(market, stocks=20, days=130).listings.with_columns(pl.col("code") + "X")
    with writing(workspace, "test") as store:
        upsert(store, market, LISTINGS, unpriced)
    with pytest.raises(MeigaraError):
        run_night(workspace, market, day)


def test_today_warns_of_a_failed_night_and_of_stale_data_and_leads_to_the_cause(workspace, time):
    assert SOUND in draw(workspace.home).text
    time.now = datetime(2026, 2, 13, 13, tzinfo=UTC)
    fail(workspace, "jp", LAST)
    today = draw(workspace.home)
    assert SOUND not in today.text
    cause = today.click(f"Tokyo: The run of {LAST} failed").rows[-2]["cells"]
    assert cause[1] == "failed" and "Coverage is too low" in cause[-1]
    time.now = datetime(2026, 2, 18, 13, tzinfo=UTC)
    assert re.search(r"Tokyo: Prices for 2026-02-1\d are due", draw(workspace.home).text)


def test_a_failed_us_night_shows_on_tokyos_pages(workspace):
    load_market(workspace, "us", stocks=20, days=130)
    fail(workspace, "us", date(2026, 2, 11))
    for page in ("today", "runs"):
        assert "US: The run of 2026-02-11 failed" in draw(workspace.home, page, market="jp").text


def test_a_forced_run_that_fails_at_the_report_shows_on_runs(workspace, monkeypatch):
    def broken(*_):
        raise MeigaraError("The disk is full.")

    monkeypatch.setattr("meigara.pages.morning.steps.read_briefing", broken)
    with pytest.raises(MeigaraError):
        run_night(workspace, "jp", EVE, force=True)
    runs = draw(workspace.home, "runs")
    assert f"A forced run of {EVE} failed at report" in runs.text
    assert "The disk is full." in runs.rows[-1]["cells"][-1]


def test_old_prices_are_told_once(workspace, time):
    time.now = datetime(2026, 3, 18, 13, tzinfo=UTC)
    run_night(workspace, "jp")
    assert rows(workspace, "SELECT 1 FROM run_notes WHERE message LIKE 'The newest prices%'")
    today = draw(workspace.home).text
    assert "are due. The newest" in today and "The newest prices are of" not in today
