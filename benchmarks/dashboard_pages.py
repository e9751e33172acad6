"""The dashboard on 4,000 stocks: the server's CPU time to start, and to answer each page.

python -m benchmarks.dashboard_pages [SCRATCH]
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil
from tests.support.dashboard_server import serving

from benchmarks.harness import LAST_DAY, market_home
from meigara.night.replay import replay
from meigara.pages.stored_day import StoredDay
from meigara.storage.access import reading
from meigara.storage.backups import backup
from meigara.workspace import Workspace

NIGHTS, WARM_ROUNDS = 60, 5
# `{code}` and `{round}` differ in each round, so those answers cannot have been remembered.
PAGES = {
    "Today": "today",
    "Screener": "screener",
    "Screener, by name and limit": "screener&name=a&max_per=1{round}&sort=-yield",
    "Screener as CSV, every stock": "screener&format=csv",
    "Results of 20 days": "results&since=20",
    "A stock, each time another": "stock&code={code}",
    "A stock, the same again": "stock&code={first}",
    "Search, each time another": "stock&code=holdings+{round}",
    "A formula, each time another": "screen&formula=pbr<1.{round}+and+roe>8%25",
    "Relations": "relations",
    "Scorecard": "scorecard",
    "Runs": "runs",
    "Costs": "costs",
    "Gate": "gate",
}


def replayed(scratch: Path) -> Path:
    """The benchmarks' market after some months of nights. It is made once for a scratch folder."""
    home = scratch / "dashboard"
    if not home.exists():
        shutil.copytree(market_home(scratch), home)
        workspace = Workspace.load(home)
        first = workspace.market("jp").calendar.shift(LAST_DAY, 1 - NIGHTS)
        replay(workspace, "jp", first, LAST_DAY)
        with reading(workspace) as store:
            backup.take(workspace, store.database, reason="manual")
    return home


def main(scratch: Path) -> None:
    """Print the start, then each page's first time and its median after that."""
    home = replayed(scratch)
    with reading(workspace := Workspace.load(home)) as store:
        codes = StoredDay.of(store, workspace.market("jp"), workspace.settings).scores["code"]
    started = time.perf_counter()
    with (
        serving(home) as address,
        httpx.Client(base_url=address, timeout=300, trust_env=False) as client,
    ):
        (server,) = (each for each in psutil.Process().children() if "dashboard" in each.cmdline())

        def seconds(path: str) -> tuple[float, float]:
            """The server's CPU time for an answer, and the time waited for it."""
            before, asked = sum(server.cpu_times()[:2]), time.perf_counter()
            client.get(path).raise_for_status()
            return sum(server.cpu_times()[:2]) - before, time.perf_counter() - asked

        seconds("static/icon.svg")
        cpu, waited = sum(server.cpu_times()[:2]), time.perf_counter() - started
        print(f"Start, to the first answer: {cpu:.2f} s of CPU, {waited:.2f} s waited\n")
        times: dict[str, list[tuple[float, float]]] = {name: [] for name in PAGES}
        for turn in range(1 + WARM_ROUNDS):
            for name, page in PAGES.items():
                times[name].append(
                    seconds(f"?page={page.format(round=turn, code=codes[turn], first=codes[0])}")
                )
        memory = server.memory_info().rss
    print("| Page | First, CPU | Warm, CPU | Warm, waited |\n|---|---|---|---|")
    for name, (first, *later) in times.items():
        cpu, waited = map(statistics.median, zip(*later, strict=True))
        print(f"| {name} | {first[0]:.2f} s | {cpu:.2f} s | {waited:.2f} s |")
    print(f"\nThe server then holds {memory / 1e6:,.0f} MB.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1] if sys.argv[1:] else folder))
