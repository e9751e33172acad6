"""The guard around each of Meigara's web servers, none of which has a login."""

from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_NAMES = ("127.0.0.1", "localhost")
NO_FRAMING = "frame-ancestors 'none'"


@dataclass(frozen=True)
class LocalOnly:
    """Lets through only programs and the server's own pages, and only under a loopback name.

    So no web site open in the user's browser can read from the server, write to it, or show it in
    a frame. CORS would not do: it stops neither a simple POST nor a WebSocket. A page on another
    port of this machine is another site. `policy` is each answer's Content-Security-Policy.
    """

    app: ASGIApp
    policy: str = NO_FRAMING

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = self.policy
            await send(message)

        if scope["type"] == "lifespan" or _is_local(Headers(scope=scope)):
            await self.app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            refusal = f"Meigara answers only its own pages, at {' and '.join(_NAMES)}."
            await PlainTextResponse(refusal, 403)(scope, receive, send)


def _is_local(headers: Headers) -> bool:
    host = headers.get("host", "")
    is_own_page = headers.get("origin") in (None, f"http://{host}")
    return host.partition(":")[0] in _NAMES and is_own_page
