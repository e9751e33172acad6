"""The evaluation step for 30 stocks, at a second a reply from a scripted loopback service."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from tests.support.clocks import simulated_clock
from tests.support.messages_server import MessagesServer
from tests.support.model_rig import TONIGHT, rig_in

from benchmarks.harness import Row, Timing


def rows(scratch: Path) -> Iterator[Row]:
    """The default of 8 at once, in which the first stock still goes alone, against 1."""
    with tempfile.TemporaryDirectory() as folder:
        _evaluation(Path(folder), concurrency=8, delay=0)  # the SDK's import is no part of it
        together, in_turn = (_evaluation(Path(folder), count, delay=1) for count in (8, 1))
    yield Row("30 evaluations, 1 s a reply", "one at a time", together, in_turn, reach=5)


def _evaluation(folder: Path, concurrency: int, delay: float) -> Timing:
    with MessagesServer() as claude, simulated_clock(TONIGHT) as now:
        rig = rig_in(folder / f"{concurrency} at {delay} s", folder, claude, now)
        claude.delay, rig.settings["concurrency"] = delay, concurrency
        started = time.perf_counter()
        rig.evaluate()
        seconds = time.perf_counter() - started
    assert rig.fates == ["evaluated"] * 30
    return Timing([seconds], psutil.Process().memory_info().rss / 1e6)
