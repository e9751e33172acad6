"""Kill real `meigara sync` processes at random moments, and compare the store that they end with.

python -m benchmarks.killed_syncs
"""

import random
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace
from datetime import date
from pathlib import Path

from tests.support.live import serving

ROUNDS = 3
# The child shares the services' day, waits for nothing, and commits in small batches.
CHILD = """
import sys
from datetime import datetime
from tests.support.clocks import simulated_clock
from meigara import cli
from meigara.sources.jquants import sync as jquants
from meigara.sources.sec import sync as sec
from meigara.sources.yahoo import sync as yahoo

jquants.BATCH_DAYS = sec.BATCH_FILERS = yahoo.BATCH_STOCKS = 4
with simulated_clock(datetime.fromisoformat(sys.argv[1])):
    cli.main(sys.argv[2:])
"""


def sync(live, market: str, rng: random.Random | None = None) -> bool:
    """Run a sync, and say whether it ended before a random request's reply had been dealt with."""
    fatal, requests = threading.Event(), iter(range(rng.randrange(1, 60) if rng else 10**9))
    for server in (live.jquants, live.edgar, live.yahoo):
        server.on_request = lambda _: next(requests, None) is None and fatal.set()
    arguments = [live.time.now.isoformat(), "--home", live.home, "sync", "--market", market]
    with subprocess.Popen(
        [sys.executable, "-c", CHILD, *arguments], stdout=subprocess.PIPE
    ) as child:
        while child.poll() is None:
            if fatal.wait(0.01) and rng:
                time.sleep(rng.uniform(0, 0.2))
                child.kill()
    return child.returncode == 0


def main() -> None:
    """Print each round's kills, and fail if a store differs."""
    rng = random.Random(1)
    for market in ("jp", "us"):
        with tempfile.TemporaryDirectory() as folder, serving(Path(folder, "calm")) as live:
            live.serve(market, stocks=40, days=40, last=date(2025, 5, 16))
            live.set_time("2025-05-17T12:00+09:00")
            live.jquants.per_minute = 10**9  # the services' clock stands still
            assert sync(live, market)
            for number in range(ROUNDS):
                killed, kills = replace(live, home=Path(folder, str(number))), 0
                killed.configure()
                while not sync(killed, market, rng):
                    kills += 1
                    assert kills < 100, "the sync makes no headway"
                assert killed.contents(market) == live.contents(market)
                print(f"{market}: killed {kills} times, and the store is the same")


if __name__ == "__main__":
    main()
