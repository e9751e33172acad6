"""Serving the dashboard to this machine alone, with nothing sent anywhere else."""

import socket
from contextlib import suppress
from functools import partial
from pathlib import Path

import streamlit as st
import uvicorn
from streamlit.web.bootstrap import load_config_options

from meigara.local_only import NO_FRAMING, LocalOnly
from meigara.web.app import show

# Whatever a page came to hold, the browser would load nothing from another host.
POLICY = (
    "default-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    f"script-src 'self' blob: 'unsafe-inline' 'wasm-unsafe-eval'; {NO_FRAMING}"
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
    # Given a foreign origin, Streamlit would ask an outside service whether it is this machine.
    app = LocalOnly(st.App(partial(show, home)), POLICY)
    load_config_options(_OPTIONS)
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
