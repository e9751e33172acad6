"""Keeping the UI's Submit button from failing while the server's SQLite is busy.

Prefect answers 503, with nothing written, if another write falls between a request's read and its
own. Its Python client then tries again, but its UI shows "Unknown error".
"""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_TRIES, _PAUSE_SECONDS = 20, 0.2


@dataclass(frozen=True)
class Resubmitting:
    """Middleware that repeats a request for a new run until the server is not busy."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].endswith("/create_flow_run"):
            return await self.app(scope, receive, send)
        body = await Request(scope, receive).body()
        for _ in range(_TRIES):
            answer = await self._ask(scope, body, receive)
            if answer[0]["status"] != 503:
                break
            await asyncio.sleep(_PAUSE_SECONDS)
        for part in answer:
            await send(part)

    async def _ask(self, scope: Scope, body: bytes, receive: Receive) -> list[Message]:
        unread: Iterator[Message] = iter([{"type": "http.request", "body": body}])
        answer: list[Message] = []

        async def replay() -> Message:
            return next(unread, None) or await receive()

        async def keep(part: Message) -> None:
            answer.append(part)

        await self.app(dict(scope), replay, keep)
        return answer
