"""Putting off a signal to stop, while replies that are paid for are on their way."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

_STOPS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def postponed(on_first: Callable[[], None]) -> Iterator[Sequence[int]]:
    """Collect signals to stop, and hand the first to its own handler when the block ends.

    Only a second Ctrl-C acts at once: a closing terminal or a supervisor sends several signals
    unasked. One that is ignored, as under `nohup`, stays so. Only the main thread can do this.
    """
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {number: signal.getsignal(number) for number in _STOPS if is_main}
    earlier = {number: own for number, own in handlers.items() if own not in (signal.SIG_IGN, None)}

    def collect(number: int, _: object) -> None:
        received.append(number)
        if number == signal.SIGINT:
            signal.signal(signal.SIGINT, earlier[signal.SIGINT])
        if len(received) == 1:
            on_first()

    for number in earlier:
        signal.signal(number, collect)
    try:
        yield received
    finally:
        for number, own in earlier.items():
            signal.signal(number, own)
        if received:
            signal.raise_signal(received[0])
