"""Make the README's pictures in docs/pictures/ from the demo. Needs Chromium and a Japanese font.

python -m docs.make_pictures
"""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright
from tests.support.browser import PHONE, launch, visit
from tests.support.dashboard_server import serving, settled

from meigara.pipeline.desk import reading
from meigara.reporting.briefing import read_briefing
from meigara.reporting.html import render_html
from meigara.reporting.stored_day import StoredDay
from meigara.reporting.wording import Wording
from meigara.settings.report import Language
from meigara.workspace import Workspace

PICTURES = Path(__file__).parent / "pictures"
WIDE = {"viewport": {"width": 1160, "height": 860}, "device_scale_factor": 1.5}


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
        save(opened(browser, report(home, "en"), WIDE), "report")
        save(opened(browser, report(home, "ja"), PHONE), "phone")

        page = opened(browser, address, WIDE)
        settled(page)
        link = page.locator("a.watched").first
        stock = link.inner_text()
        link.click()
        settled(page, stock)
        page.locator(".vega-embed svg.marks").nth(1).wait_for()
        price = page.locator(".vega-embed").first.bounding_box()
        page.set_viewport_size(WIDE["viewport"] | {"height": int(price["y"] + price["height"] + 8)})
        save(page, "dashboard")

        page = opened(browser, f"{address}?page=scorecard", WIDE)
        settled(page, "Scorecard")
        save(page, "scorecard")


def report(home: Path, language: Language) -> Path:
    """The latest report in a language, written beside the workspace."""
    workspace = Workspace.load(home, {"report": {"language": language}})
    market = workspace.market("jp")
    with reading(workspace) as store:
        briefing = read_briefing(StoredDay.of(store, market, workspace.settings))
    path = home.with_name(f"report-{language}.html")
    path.write_text(render_html(briefing, Wording(language, market.currency)), encoding="utf-8")
    return path


def opened(browser: Browser, target: Path | str, screen: dict[str, object]) -> Page:
    """A file or an address in a window of its own."""
    return visit(browser.new_context(color_scheme="light", **screen), target).page


def save(page: Page, name: str) -> None:
    """Keep what the window shows in 256 colours, which is a third of the size."""
    page.mouse.move(0, 0)
    picture = Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
    path = PICTURES / f"{name}.png"
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
    print(f"{path}: {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
