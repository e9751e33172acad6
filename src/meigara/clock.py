"""The one source of time, which tests can replace."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta


@dataclass
class SimulatedClock:
    """A clock that stands still until it is set or slept on."""

    now: datetime


_simulated: SimulatedClock | None = None


def now() -> datetime:
    """The present moment, in UTC."""
    return _simulated.now.astimezone(UTC) if _simulated else datetime.now(UTC)


def sleep(seconds: float) -> None:
    """Wait. A simulated clock jumps ahead instead."""
    if _simulated:
        _simulated.now += timedelta(seconds=seconds)
    else:
        time.sleep(seconds)


@contextmanager
def simulated(start: datetime) -> Iterator[SimulatedClock]:
    """Replace this process's clock for the length of the block."""
    global _simulated
    outer, _simulated = _simulated, SimulatedClock(start)
    try:
        yield _simulated
    finally:
        _simulated = outer
