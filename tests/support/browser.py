"""Chromium for tests. Import both fixtures, and mark the test `browser`.

from tests.support.browser import browser, open_page  # noqa: F401
"""

import shutil
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import pytest

PHONE = {"viewport": {"width": 390, "height": 844}, "device_scale_factor": 2, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1200, "height": 900}}
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@dataclass
class Visit:
    """An open page, with the errors it logged and the outside requests it was refused."""

    page: object
    errors: list = field(default_factory=list)
    outside_requests: list = field(default_factory=list)

    def overflows(self):
        """Whether the page as a whole scrolls sideways."""
        width = self.page.evaluate("document.documentElement.scrollWidth")
        return width > self.page.viewport_size["width"]


def launch(playwright):
    return playwright.chromium.launch(executable_path=_chromium(), args=_QUIET)


def visit(context, target):
    """Open a file or a loopback address in a browser context."""
    seen = Visit(context.new_page())

    def refuse(route):
        seen.outside_requests.append(route.request.url)
        route.abort()

    def log(message):
        if message.type == "error":
            seen.errors.append(message.text)

    context.route(_is_outside, refuse)
    seen.page.on("console", log)
    seen.page.on("pageerror", lambda error: seen.errors.append(str(error)))
    seen.page.goto(target.as_uri() if isinstance(target, Path) else target)
    return seen


@pytest.fixture(scope="module")
def browser():
    if not _chromium():
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def open_page(browser):
    """`open_page(path or address, phone=False, dark=False)` gives a `Visit`.

    The test fails if any page that it opened logged an error or asked an outside host.
    """
    visits = []

    def opened(target, *, phone=False, dark=False, **options):
        screen = PHONE if phone else DESKTOP
        context = browser.new_context(color_scheme="dark" if dark else "light", **screen, **options)
        visits.append(visit(context, target))
        return visits[-1]

    yield opened
    for seen in visits:
        seen.page.context.close()
    assert [fault for seen in visits for fault in seen.errors + seen.outside_requests] == []


def _chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


def _is_outside(url):
    return urlsplit(url).hostname not in (None, "127.0.0.1", "localhost")
