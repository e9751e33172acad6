"""The dashboard as `meigara dashboard` serves it, in Chromium."""

import csv
import re

import pytest
from playwright.sync_api import expect
from tests.support.browser import browser, open_page  # noqa: F401
from tests.support.dashboard import NASTY, scene  # noqa: F401
from tests.support.dashboard_server import serving, settled

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)
AT_REST = "at => Promise.allSettled(at.getAnimations({subtree: true}).map(each => each.finished))"
HEADINGS = {
    "Screener": "Screener",
    "Results": "Results and revisions",
    "Relations": "Competitors and themes",
    "Scorecard": "Scorecard",
    "Gate": "Should the learned weights rank?",
    "Costs": "Costs",
    "Runs": "Runs",
    "Today": "Tokyo, Fri 2026-02-13",
}


@pytest.fixture(scope="module")
def address(scene):  # noqa: F811
    with serving(scene.home) as served:
        yield served


def test_every_page_fits_a_phone_with_no_error_or_outside_request(open_page, address, scene):  # noqa: F811
    page = open_page(address, phone=True, dark=True).page
    frame = page.get_by_test_id("stMain")
    for tab, heading in HEADINGS.items():
        page.locator("nav").get_by_text(tab, exact=True).click()
        settled(page, heading)
        assert frame.evaluate("frame => frame.scrollWidth <= frame.clientWidth"), tab

    page.locator("table a", has_text=scene.nasty).first.click()
    settled(page, NASTY)
    expect(page.locator("h1")).to_be_in_viewport()
    expect(page.locator(".vega-embed svg.marks")).to_have_count(3)
    assert frame.evaluate("frame => frame.scrollWidth <= frame.clientWidth")
    assert page.locator(".review > p").inner_text() == NASTY
    page.go_back()
    settled(page, HEADINGS["Today"])


def test_a_bookmarked_list_downloads_as_text_and_follows_the_day(open_page, address, scene):  # noqa: F811
    page = open_page(f"{address}?page=screener&view=watched&language=ja").page
    settled(page, "スクリーナー")
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    rows = list(csv.reader(download.value.path().read_text(encoding="utf-8-sig").splitlines()))
    assert download.value.suggested_filename == "meigara-stocks-jp-2026-02-13.csv"
    assert len(rows) == 3
    assert f"'{NASTY}" in next(row for row in rows if scene.nasty in row)

    page.get_by_role("combobox").first.click()
    page.get_by_role("option", name="2026-02-12").click()
    settled(page, "2026年2月12日")
    expect(page).to_have_url(re.compile("view=watched.*date=2026-02-12"))

    page.get_by_text("絞り込む").click()
    # The list closes if the page moves under it, as it does while the panel unfolds.
    sector = page.get_by_role("combobox", name="業種")
    sector.hover()
    page.get_by_test_id("stExpander").evaluate(AT_REST)
    sector.click()
    page.get_by_role("option", name=NASTY, exact=True).click()
    expect(page.locator("tbody tr")).to_have_count(1)
