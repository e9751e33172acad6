"""A simulated clock, in place of the one that the package reads."""

from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from types import SimpleNamespace
from unittest.mock import patch

from meigara import clock


@dataclass
class SimulatedClock:
    """A clock that stands still until it is set or slept on."""

    now: datetime

    def sleep(self, seconds):
        self.now += timedelta(seconds=seconds)


@contextmanager
def simulated_clock(start):
    """Replace this process's clock for the length of the block."""
    simulated = SimulatedClock(start)
    # Replacing what `clock` reads, rather than its functions, also reaches those held by reference.
    reading = SimpleNamespace(now=lambda zone: simulated.now.astimezone(zone))
    with patch.multiple(clock, datetime=reading, time=simulated):
        yield simulated
