"""Serving the dashboard on a socket that is already listening."""

import socket
from contextlib import suppress
from pathlib import Path

import uvicorn

from meigara.web.app import dashboard


def serve(home: Path, listener: socket.socket) -> None:
    """Serve a workspace until interrupted."""
    config = uvicorn.Config(
        dashboard(home), log_level="warning", timeout_graceful_shutdown=2, ws="none"
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
