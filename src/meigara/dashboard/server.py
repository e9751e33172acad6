"""Serving the dashboard to this machine alone, with nothing sent anywhere else."""

import socket
from contextlib import suppress
from functools import partial
from pathlib import Path

import streamlit as st
import uvicorn
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.web.bootstrap import load_config_options

from meigara.dashboard.app import show

_LOOPBACK = "127.0.0.1"
# Whatever a page came to hold, the browser would load nothing from another host.
_POLICY = (
    "default-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "script-src 'self' blob: 'unsafe-inline' 'wasm-unsafe-eval'; frame-ancestors 'none'"
)
_COLOURS = ("background", "secondaryBackground", "text", "primary", "border")
# Those of the report's page.css, for Streamlit's own widgets and charts.
_THEMES = {
    "light": ("#f7f5f0", "#ffffff", "#1d2430", "#23487c", "#e2ded4"),
    "dark": ("#12161d", "#1b212b", "#e6e9ef", "#9cbdf2", "#2d3542"),
}
# These go before the user's own Streamlit settings.
_OPTIONS = {
    "browser.gatherUsageStats": False,
    "client.disableDataExport": True,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "minimal",
    "logger.level": "warning",
    "runner.postScriptGC": False,
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "theme.baseFontSize": 15,
    "theme.font": '-apple-system, "Segoe UI", "Hiragino Sans", "Yu Gothic UI", Roboto, '
    '"Noto Sans CJK JP", sans-serif',
    "theme.showWidgetBorder": True,
    **{
        f"theme.{theme}.{name}Color": colour
        for theme, colours in _THEMES.items()
        for name, colour in zip(_COLOURS, colours, strict=True)
    },
}


def serve(home: Path, listener: socket.socket) -> None:
    """Serve a workspace until interrupted.

    Streamlit's own launcher is left out: it asks for an e-mail address, may look up the machine's
    external address, and lets a settings file open the server to the network.
    """
    app = st.App(partial(show, home))
    load_config_options(_OPTIONS)
    config = uvicorn.Config(LocalOnly(app), log_level="warning", timeout_graceful_shutdown=2)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


class LocalOnly:
    """Lets through only what the dashboard's own pages ask for, under a loopback name.

    So no web site open in the same browser can read the results. It also keeps foreign origins
    from Streamlit, which would ask an outside service whether they are this machine.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        if scope["type"] == "lifespan" or _is_local(Headers(scope=scope)):
            await self._app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            refusal = f"The dashboard answers only at {_LOOPBACK} and localhost."
            await PlainTextResponse(refusal, 403)(scope, receive, send)


def _is_local(headers: Headers) -> bool:
    host = headers.get("host", "")
    is_own_page = headers.get("origin") in (None, f"http://{host}")
    return host.partition(":")[0] in (_LOOPBACK, "localhost") and is_own_page
