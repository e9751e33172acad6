"""The one source of time, which tests can replace."""

import time
from datetime import UTC, datetime


def now() -> datetime:
    """The present moment, in UTC."""
    return datetime.now(UTC)


def sleep(seconds: float) -> None:
    """Wait for some seconds."""
    time.sleep(seconds)
