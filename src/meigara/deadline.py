"""A limit on the whole of an outside call.

An HTTP client's own timeout is for each read, so a reply that trickles in never meets it.
"""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

_Result = TypeVar("_Result")


def within(seconds: float, call: Callable[[], _Result]) -> _Result:
    """What `call` returns or raises, or `TimeoutError` once `seconds` have really passed.

    A late call is abandoned, not stopped, so it must store nothing itself. It ends when its client
    is closed, and never keeps the program from exiting.
    """
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    return outcome.result(seconds)
