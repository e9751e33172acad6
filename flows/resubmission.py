"""Keeping the UI's buttons from failing while the server's SQLite is busy.

Prefect answers 503, with nothing written, if another write falls between a request's read and its
own. No timeout helps, since SQLite does not wait there. Prefect's Python client then tries again,
but its UI shows "Unknown error".
"""

from collections.abc import Iterator
from dataclasses import dataclass

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from tenacity import AsyncRetrying, retry_if_result, stop_after_delay, wait_fixed

_BUSY = 503
_SECONDS_TO_TRY, _PAUSE_SECONDS = 30, 0.2


@dataclass(frozen=True)
class Resubmitting:
    """Middleware that repeats a request to write until the server is not busy."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] == "GET":
            return await self.app(scope, receive, send)
        body = await Request(scope, receive).body()
        retrying = AsyncRetrying(
            retry=retry_if_result(lambda answer: answer[0]["status"] == _BUSY),
            stop=stop_after_delay(_SECONDS_TO_TRY),
            wait=wait_fixed(_PAUSE_SECONDS),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        answer: list[Message] = await retrying(self._ask, scope, body, receive)
        for part in answer:
            await send(part)

    async def _ask(self, scope: Scope, body: bytes, receive: Receive) -> list[Message]:
        unread: Iterator[Message] = iter([{"type": "http.request", "body": body}])
        answer: list[Message] = []

        async def replay() -> Message:
            return next(unread, None) or await receive()

        async def keep(part: Message) -> None:
            answer.append(part)

        try:
            await self.app(dict(scope), replay, keep)
        except Exception:
            # Starlette raises an error again after Prefect has answered it.
            if not answer:
                raise
        return answer
