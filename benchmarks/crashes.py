"""Nights killed with SIGKILL at random moments: python -m benchmarks.crashes [KILLS]

Half of the moments are drawn evenly over the night's time, and half evenly over its steps, so that
the short ones are hit too. Any broken promise is an AssertionError. Last, `meigara serve` is killed
in the middle of a night, and started again. It needs a system that can fork.
"""

import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.crashes import Crashes
from tests.support.markets import LAST, load_market
from tests.support.unattended import FOUR_SLOTS, free_port, outside_world, serving, wait_for
from tests.support.views import rows

from meigara.progress import progress


def kill_nights(scratch, outside, count):
    """Kill `count` runs, and print where they were and what it cost."""
    crashes, draw, kills = Crashes(scratch, outside, stocks=60, slots=12), random.Random(0), []
    steps, seconds = list(crashes.seconds), list(crashes.seconds.values())
    with progress("Kills", count) as advance:
        while len(kills) < count:
            (step,) = draw.choices(steps, seconds if len(kills) % 2 else None)
            if kill := crashes.kill_in(step, draw.random()):
                kills.append(kill)
                advance(1)
    print(f"{count} kills, each followed by the state of an undisturbed night.")
    print(f"Killed in: {dict(Counter(kill.step for kill in kills).most_common())}")
    print(f"Requests of an undisturbed night: {crashes.requests}")
    print(f"Requests in flight at a kill: {sum(kill.in_flight for kill in kills)}")
    print(f"Requests paid twice, all among those: {sum(kill.bought_twice for kill in kills)}")
    print(f"Nights by digests that arrived: {dict(Counter(kill.digests for kill in kills))}")


def kill_serve(scratch, outside):
    """Kill `serve` and its run as the first request arrives, as a power cut would."""
    settings = FOUR_SLOTS, f"schedule.port = {free_port()}", "schedule.wait_hours = 0"
    workspace = outside.workspace(scratch / "served", *settings)
    load_market(workspace, stocks=20, days=130)
    outside.forget()
    outside.claude.delay = 60
    with serving(workspace):
        wait_for(lambda: outside.claude.calls)
    outside.claude.delay = 0
    with serving(workspace) as served:
        served.ended(f"jp {LAST} scheduled")
        served.ended(f"jp {LAST} scheduled", "CRASHED")
    assert rows(workspace, "SELECT count(*) FROM evaluations") == [(4,)]
    assert len(outside.sink.of_kind("digest")) == 1
    print("A killed `serve` started again, completed its night, and sent one digest.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, outside_world() as world:
        kill_nights(Path(folder), world, int(sys.argv[1]) if sys.argv[1:] else 100)
        kill_serve(Path(folder), world)
