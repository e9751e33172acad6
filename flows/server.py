"""A Prefect server inside this process, so that it cannot outlive it however the process ends."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from meigara.errors import MeigaraError

HOST = "127.0.0.1"
_SECONDS_TO_STOP = 10


def listen(port: int) -> socket.socket:
    """Take the port, before the long wait for Prefect to load."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise MeigaraError(
            f"Port {port} cannot be used: {os.strerror(error.errno or 0)}. Set schedule.port to a "
            "free one, or PREFECT_API_URL to a Prefect server that you already run."
        ) from None


@contextmanager
def prefect_server(listener: socket.socket) -> Iterator[None]:
    """Serve the API, the scheduler and the UI for the length of the block."""
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    from .resubmission import Resubmitting

    # The server has no login, so a web page must not reach it under a name of its own.
    app = TrustedHostMiddleware(Resubmitting(create_app(final=True)), [HOST, "localhost"])
    config = uvicorn.Config(app, lifespan="on", log_config=None, timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        while not server.started:
            thread.join(0.1)
            if not thread.is_alive():
                raise RuntimeError("its server did not start")
        yield
    finally:
        server.should_exit = True
        thread.join(_SECONDS_TO_STOP)
