"""Time each page of the dashboard on 4,000 stocks, from the click until it is drawn in Chromium.

python -m benchmarks.dashboard_pages [SCRATCH]
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from tests.support.browser import DESKTOP, launch, visit
from tests.support.dashboard_server import serving, settled

from benchmarks.harness import LAST_DAY, market_home
from meigara.night.replay import replay
from meigara.workspace import Workspace

NIGHTS, WARM_ROUNDS = 120, 5
# What to click, and the heading that it leads to. Costs, with no model call, has nothing to read.
CLICKS = {
    "costs": ("nav a[href*=costs]", "Costs"),
    "today": ("nav a[href*=today]", "Tokyo"),
    "screener": ("nav a[href*=screener]", "Screener"),
    "stock": ("table a.stock", None),
    "results": ("nav a[href*=results]", "Results"),
    "relations": ("nav a[href*=relations]", "Competitors"),
    "scorecard": ("nav a[href*=scorecard]", "Scorecard"),
    "gate": ("nav a[href*=gate]", "learned weights"),
    "runs": ("nav a[href*=runs]", "Runs"),
}


def replayed(scratch: Path) -> Path:
    """The benchmarks' market after some months of nights. It is made once for a scratch folder."""
    home = scratch / "dashboard"
    if not home.exists():
        shutil.copytree(market_home(scratch), home)
    workspace = Workspace.load(home)
    replay(workspace, "jp", workspace.market("jp").calendar.shift(LAST_DAY, 1 - NIGHTS), LAST_DAY)
    return home


def seconds(page: Page, selector: str, heading: str | None) -> float:
    """How long a click takes to be answered. A stock's heading is its link's text."""
    link = page.locator(selector).first
    heading = heading or link.inner_text()
    started = time.perf_counter()
    link.dispatch_event("click")
    settled(page, heading)
    return time.perf_counter() - started


def main(scratch: Path) -> None:
    """Print each page's first time, its median after that, and that over the emptiest page's."""
    with serving(replayed(scratch)) as address, sync_playwright() as playwright:
        page = visit(launch(playwright).new_context(**DESKTOP), f"{address}?page=runs").page
        settled(page, "Runs")
        first, *later = (
            {name: seconds(page, *click) for name, click in CLICKS.items()}
            for _ in range(1 + WARM_ROUNDS)
        )
    warm = {name: statistics.median(times[name] for times in later) for name in CLICKS}
    print("| Page | First | Warm | Warm / costs |\n|---|---|---|---|")
    for name, took in warm.items():
        print(f"| {name} | {first[name]:.2f} s | {took:.2f} s | {took / warm['costs']:.1f}× |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1] if sys.argv[1:] else folder))
