"""Count the requests of a first J-Quants load of three years, against the loopback server.

python -m benchmarks.first_load
"""

import random
import sys
import tempfile
from datetime import date, datetime
from pathlib import Path

from tests.support.live import TOKYO_EVENING, serving
from tests.support.loopback import DROP, Answer

from meigara.errors import SourceError

TODAY = date(2025, 5, 16)
FAULT_ODDS = 0.1


def load(way: str, home: Path) -> list[object]:
    """Print what one way of loading took, and return the listings, prices and statements."""
    with serving(home) as live:
        server, rng = live.jquants, random.Random(0)
        for day in map(str, live.serve("jp", stocks=5, days=740, last=TODAY).days):
            server.disclose("99990", day, NP=1)  # a whole market has some every day
            server.schedule("99990", day, "2025-05-30")
        if way == "faults":

            def sometimes_fail(request) -> None:
                if rng.random() < FAULT_ODDS:
                    fault = rng.choice([DROP, Answer(500), Answer(429), Answer(200, "<html>")])
                    server.fail(request.target, fault, times=1)

            server.on_request = sometimes_fail
        try:
            live.sync("jp")
        except SourceError:
            live.sync("jp")
        downloads = len(server.asked("/files/"))
        waited = live.time.now - datetime.fromisoformat(f"{TODAY}{TOKYO_EVENING}")
        print(
            f"{way}: {len(server.requests) - downloads:,} requests and {downloads} downloads, "
            f"{waited.total_seconds() / 60:.0f} minutes of waiting at the Light plan's pace"
        )
        return live.contents("jp")[:3]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        calm, faulty = (load(way, Path(folder) / way) for way in ("calm", "faults"))
    if calm != faulty:
        sys.exit("The stores differ.")
    print("The stores are equal.")
