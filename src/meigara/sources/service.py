"""Asking a data service: at its pace, again after a passing fault, and for a bounded reply."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import httpx
from pyrate_limiter import InMemoryBucket, Rate, RateItem
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from meigara import clock, deadline
from meigara.errors import SourceError

Answer = TypeVar("Answer")

MAX_REPLY_BYTES = 100 * 2**20  # after unpacking
MAX_CALL_SECONDS = 300
SILENCE_SECONDS = 30
_ATTEMPTS = 4
_QUOTED_CHARACTERS = 200
# The service counts requests as they arrive, which is less evenly than they leave.
_PACE_MARGIN = 1.05


class PassingError(SourceError):
    """A fault that may be gone in a few seconds."""


class ThrottledError(PassingError):
    """The service wants no request for some `seconds`."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class Pace:
    """Requests spread evenly over each minute."""

    def __init__(self, per_minute: int) -> None:
        self._bucket = InMemoryBucket([Rate(1, max(1, int(60_000 * _PACE_MARGIN / per_minute)))])

    def wait(self) -> None:
        """Return when the next request may go."""
        while not self._bucket.put(turn := RateItem("", int(clock.now().timestamp() * 1000))):
            clock.sleep(max(1, self._bucket.waiting(turn)) / 1000)  # type: ignore[operator,type-var]
        self._bucket.leak(turn.timestamp)


def with_retries(attempt: Callable[[], Answer]) -> Answer:
    """Try up to four times: after 2, 4 and 8 seconds, or as long as a throttling service needs."""
    retrying = Retrying(
        retry=retry_if_exception_type(PassingError),
        stop=stop_after_attempt(_ATTEMPTS),
        wait=_pause,
        sleep=clock.sleep,
        reraise=True,
    )
    return retrying(attempt)


def _pause(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return error.seconds if isinstance(error, ThrottledError) else 2.0**state.attempt_number


def in_time(service: str, call: Callable[[], Answer]) -> Answer:
    """One whole call, from connecting to the last byte. One that is too slow is not tried again."""
    try:
        return deadline.within(MAX_CALL_SECONDS, call)
    except TimeoutError:
        raise SourceError(
            f"{service} took over {MAX_CALL_SECONDS:g} seconds for one reply. Check the network "
            "and try again."
        ) from None


def quoted(text: object) -> str:
    """Outside text as one short line that is safe to print. Redact it first."""
    printable = "".join(letter if letter.isprintable() else " " for letter in str(text)[:2000])
    return " ".join(printable.split())[:_QUOTED_CHARACTERS]


@dataclass(frozen=True)
class Response:
    """A whole response."""

    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode("utf-8", "replace")

    def json(self) -> Any:
        return json.loads(self.body)


@dataclass(frozen=True)
class Service:
    """A service's `name` for messages, and the way to it. Redirects are not followed."""

    name: str
    client: httpx.Client
    pace: Pace
    redact: Callable[[str], str]

    def get(
        self, url: str, read: Callable[[Response], Answer], query: Mapping[str, str] | None = None
    ) -> Answer:
        """What `read` makes of the reply. A `ValueError` from it marks the reply as garbled."""
        return with_retries(partial(self.attempt, url, read, query))

    def attempt(
        self, url: str, read: Callable[[Response], Answer], query: Mapping[str, str] | None = None
    ) -> Answer:
        """One try of `get`."""
        self.pace.wait()
        try:
            reply = in_time(self.name, partial(self._fetch, url, query))
        except httpx.HTTPError as error:
            cause = quoted(self.redact(str(error))) or type(error).__name__
            raise PassingError(
                f"{self.name} could not be reached ({cause}). Check the network and try again."
            ) from None
        if reply.status >= 500:
            raise PassingError(f"{self.name} failed with status {reply.status}. Try again later.")
        try:
            return read(reply)
        except (ValueError, RecursionError):
            raise PassingError(
                f"{self.name} sent a reply that cannot be read, for {httpx.URL(url).path}. "
                "Try again later; if it lasts, the format has changed, so upgrade Meigara."
            ) from None

    def _fetch(self, url: str, query: Mapping[str, str] | None) -> Response:
        with self.client.stream("GET", url, params=query, timeout=SILENCE_SECONDS) as response:
            return Response(response.status_code, response.headers, self._body(response))

    def _body(self, response: httpx.Response) -> bytes:
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise SourceError(
                    f"{self.name} sent a reply of over {MAX_REPLY_BYTES / 2**20:.0f} MB, which no "
                    "real one is. Check its address under [sources]."
                )
        return bytes(body)
