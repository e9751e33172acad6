"""Progress of long work, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

_SECONDS_BETWEEN_LOG_LINES = 10


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the number of items just finished.

    A terminal gets a bar with the time left. A log file gets a line now and then.
    """
    console = Console(stderr=True, markup=False, highlight=False)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(title, total=total)
        logged_at = time.monotonic()

        def advance(count: int) -> None:
            nonlocal logged_at
            bar.advance(task, count)
            if bar.disable and time.monotonic() - logged_at >= _SECONDS_BETWEEN_LOG_LINES:
                logged_at = time.monotonic()
                state = bar.tasks[0]
                seconds = state.time_remaining
                left = f", about {timedelta(seconds=seconds)} left" if seconds else ""
                console.print(f"{title}: {state.completed:.0f}/{total}{left}")

        yield advance
