"""Make the README's pictures in docs/pictures/ from the demo. Needs Chromium and a Japanese font.

python -m docs.make_pictures
"""

import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright
from tests.support.browser import PHONE, launch, visit
from tests.support.dashboard_server import serving

from meigara.pages.morning.briefing import read_briefing
from meigara.pages.morning.page import morning_page
from meigara.pages.stored_day import StoredDay
from meigara.render.html import as_html
from meigara.render.wording import Wording
from meigara.settings.report import Language
from meigara.storage.access import reading
from meigara.workspace import Workspace

PICTURES = Path(__file__).parent / "pictures"
WIDTH = 1160
WIDE = {"viewport": {"width": WIDTH, "height": 860}, "device_scale_factor": 1.5}


def main(folder: Path) -> None:
    """Run the demo in a folder, and photograph its Tokyo market."""
    demo = [sys.executable, "-m", "meigara", "--home", folder, "demo", "--direct"]
    subprocess.run(demo, check=True, stdout=subprocess.DEVNULL)
    photograph(folder / "demo")


def photograph(home: Path) -> None:
    """The report on a desk and on a phone, a watched stock's page, and the scorecard."""
    PICTURES.mkdir(exist_ok=True)
    with serving(home) as address, sync_playwright() as playwright:
        browser = launch(playwright)
        day = liveliest_day(home)
        save(opened(browser, report(home, None, "en"), WIDE), "report", down_to="#watchlist")
        save(opened(browser, report(home, day, "ja"), PHONE), "phone")

        page = opened(browser, f"{address}?date={day}", WIDE)
        page.locator("#watchlist a").first.click()
        page.locator(".plot .main-svg").first.wait_for()
        save(page, "dashboard", down_to="figure")

        page = opened(browser, f"{address}?page=scorecard", WIDE)
        page.locator(".plot .main-svg").first.wait_for()
        save(page, "scorecard", down_to="figure")


def liveliest_day(home: Path) -> date:
    """Of the last three months, the day on which most watched stocks had news."""
    workspace = Workspace.load(home)
    with reading(workspace) as store:
        days = [StoredDay.of(store, workspace.market("jp"), workspace.settings)]
        while len(days) < 60 and (before := days[-1].previous):
            days.append(before)
        return max(days, key=lambda each: len({*each.events["code"]} & {*each.watched})).day


def report(home: Path, day: date | None, language: Language) -> Path:
    """A day's report, or else the latest, in a language. It is written beside the workspace."""
    workspace = Workspace.load(home, {"report": {"language": language}})
    market = workspace.market("jp")
    with reading(workspace) as store:
        briefing = read_briefing(StoredDay.of(store, market, workspace.settings, day))
    path = home.with_name(f"report-{language}.html")
    path.write_text(
        as_html(morning_page(briefing, Wording(language, market.currency))), encoding="utf-8"
    )
    return path


def opened(browser: Browser, target: Path | str, screen: dict[str, object]) -> Page:
    """A file or an address in a window of its own."""
    return visit(browser.new_context(color_scheme="light", **screen), target).page


def save(page: Page, name: str, down_to: str = "") -> None:
    """Keep the window, or the page down to the end of an element."""
    if down_to and (box := page.locator(down_to).first.bounding_box()):
        page.set_viewport_size({"width": WIDTH, "height": int(box["y"] + box["height"]) + 12})
    page.mouse.move(0, 0)
    path = PICTURES / f"{name}.png"
    page.screenshot(path=path, animations="disabled")
    print(f"{path}: {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
