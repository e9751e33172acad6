"""The dashboard as `meigara dashboard` serves it, used in Chromium by someone in a hurry."""

# ruff: noqa: F811
import csv
import re

import pytest
from playwright.sync_api import expect
from tests.support.browser import browser, open_page  # noqa: F401
from tests.support.dashboard import NASTY, draw, scene  # noqa: F401
from tests.support.dashboard_server import serving

from meigara.web.routes import ROUTES

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def address(scene):
    with serving(scene.home) as served:
        yield served


def on_screen(page):
    """Each row's code, and its PBR as it is printed."""
    expect(page.locator("[aria-busy]")).to_have_count(0)
    at = page.locator("[data-key=pbr]").evaluate("heading => heading.cellIndex")
    rows = page.locator("tbody tr").evaluate_all(
        "(rows, at) => rows.map(row => [row.cells[1].innerText, row.cells[at].innerText])", at
    )
    return [(name.removeprefix("★ ").split()[0], pbr.rstrip("×倍")) for name, pbr in rows]


def downloaded(page):
    with page.expect_download() as download:
        page.locator(".download").click()
    text = download.value.path().read_text(encoding="utf-8-sig")
    return list(csv.DictReader(text.splitlines()))


@pytest.mark.parametrize(
    ("language", "code", "pbr"), [("en", "code", "pbr"), ("ja", "コード", "PBR")]
)
def test_a_limit_typed_with_no_enter_holds_and_the_csv_equals_the_screen(
    open_page, address, language, code, pbr
):
    page = open_page(f"{address}?page=screener&language={language}").page
    limit, everything = page.locator(".field [name=max_pbr]"), on_screen(page)

    limit.press_sequentially("2")
    page.locator("[data-key=pbr] a").click()
    expect(page.locator("[data-key=pbr]")).to_have_attribute("aria-sort", "ascending")
    expect(limit).to_have_value("2")
    cheap = on_screen(page)
    assert 0 < len(cheap) < len(everything) and all(float(x) <= 2 for _, x in cheap)

    limit.fill("1.2")
    saved, shown = downloaded(page), on_screen(page)
    assert 0 < len(shown) < len(cheap)
    assert [row[code] for row in saved] == [each for each, _ in shown]
    assert [float(row[pbr]) for row in saved] == pytest.approx(
        [float(x) for _, x in shown], abs=0.006
    )

    limit.fill("9")
    page.locator("a[href*='view=watched']").click()
    expect(page).to_have_url(re.compile("view=watched"))
    expect(limit).to_have_value("9")


def test_back_keeps_what_was_typed_and_the_place_in_the_list(open_page, address):
    page = open_page(f"{address}?page=screener").page
    page.locator(".field [name=max_pbr]").press_sequentially("50")
    shown = on_screen(page)
    link = page.locator("tbody a").nth(30)
    link.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    link.click()
    expect(page.locator("h1")).to_contain_text(shown[30][0])
    page.go_back()
    expect(page.locator(".field [name=max_pbr]")).to_have_value("50")
    expect(link).to_be_in_viewport()
    assert on_screen(page) == shown and page.evaluate("scrollY") == place > 0

    page.locator(".field [name=max_pbr]").fill("3")
    page.get_by_label("Date", exact=True).select_option("2026-02-10")
    expect(page.locator("h1")).to_contain_text("2026-02-10")
    page.get_by_role("link", name="US", exact=True).click()
    expect(page.locator("h1")).to_contain_text("US, Tue 2026-02-10")
    expect(page.locator(".field [name=max_pbr]")).to_have_value("3")


def test_an_old_tab_downloads_from_a_restarted_server(open_page, scene):
    with serving(scene.home) as first:
        page = open_page(f"{first}?page=screener&view=watched").page
    with serving(scene.home, port=int(first.rstrip("/").rpartition(":")[2])):
        assert {row["name"] for row in downloaded(page) if row["code"] == scene.nasty} == {
            f"'{NASTY}"
        }


def test_a_chart_has_tooltips_and_ranges_that_the_keyboard_can_choose(open_page, address, scene):
    page = open_page(f"{address}?page=costs").page
    page.get_by_role("searchbox").fill(scene.nasty)
    page.keyboard.press("Enter")
    price = page.locator("figure").first
    price.locator(".scatterlayer .trace").first.wait_for(state="attached")
    price.get_by_role("button", name="1M").press("Enter")
    expect(page).to_have_url(re.compile("range=1m"))
    days = price.locator(".plot").evaluate("plot => plot.data[0].x")
    assert (days[0], days[-1]) == ("2026-01-13", "2026-02-13")
    price.locator(".plot").hover()
    expect(price.locator(".hoverlayer")).to_contain_text(re.compile(r"2026-0\d-\d\d.*¥\d"))
    assert NASTY in page.locator("h1").inner_text()


def test_names_are_offered_as_a_formula_is_typed_and_the_stocks_follow(open_page, address, scene):
    page = open_page(f"{address}?page=screen&language=ja").page
    box = page.locator(".field [name=formula]")
    box.press_sequentially("pbr < 2 and 配当")
    page.get_by_role("option").filter(has=page.get_by_text("dividend_yield", exact=True)).click()
    page.keyboard.type(" > 1% and quant_sc")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Tab")
    page.keyboard.type(" > 0")
    formula = "pbr < 2 and dividend_yield > 1% and quant_score > 0"
    expect(box).to_have_value(formula)
    saved = [row["code"] for row in downloaded(page)]
    expect(page.locator("[aria-busy]")).to_have_count(0)
    shown = [name.split()[0] for name in page.locator("#stocks tbody th").all_inner_texts()]
    assert (
        saved
        == shown
        == [row["code"] for row in draw(scene.home, "screen", formula=formula).download()]
    )


def test_every_page_fits_a_phone_with_its_whole_menu(open_page, address):
    seen = open_page(f"{address}?page=costs&language=ja", phone=True, dark=True)
    for name in (name for name, route in ROUTES.items() if route.menu):
        tab = seen.page.locator(f".top nav a[href*='page={name}&']")
        expect(tab).to_be_in_viewport(ratio=1)
        tab.click()
        expect(tab).to_have_attribute("aria-current", "page")
        assert not seen.overflows(), name
