"""A Prefect server inside this process, so that it cannot outlive it however the process ends."""

import asyncio
import atexit
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock

from meigara.errors import MeigaraError
from meigara.night.schedule.processes import prefect_home, served_api
from meigara.workspace import Workspace

from .environment import prepare

HOST = "127.0.0.1"
_SECONDS_TO_STOP = 10
# Blocks and automations are made in the UI, which a temporary server lacks. They slow its start.
_WHEN_TEMPORARY = {
    "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    "PREFECT_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
}


def listen(port: int) -> socket.socket:
    """Take the port, before the long wait for Prefect to load."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise MeigaraError(
            f"Port {port} cannot be used: {os.strerror(error.errno or 0)}. Set schedule.port to a "
            "free one, or PREFECT_API_URL to a Prefect server that you already run."
        ) from None


def connect(workspace: Workspace) -> None:
    """Point Prefect at the user's own server, else a running `serve`'s, else a temporary one.

    Prefect reads its address once, so the temporary server lasts until this process ends, and a
    later call finds it in the environment. The one that Prefect would start answers any web page.
    """
    name = "PREFECT_API_URL"
    if api_url := workspace.secret(name) or served_api(workspace):
        return prepare(workspace, api_url)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(0))
        prepare(workspace, f"http://{HOST}:{listener.getsockname()[1]}/api")
        for setting, value in _WHEN_TEMPORARY.items():
            os.environ.setdefault(setting, value)
        # Should it not start, the next market must not be sent to it.
        stack.callback(os.environ.pop, name)
        stack.enter_context(prefect_server(workspace, listener, is_temporary=True))
        asyncio.run(_forget_old_runs())
        atexit.register(stack.pop_all().close)


@contextmanager
def prefect_server(
    workspace: Workspace, listener: socket.socket, *, is_temporary: bool = False
) -> Iterator[None]:
    """Serve the API for the length of the block, with the scheduler and the UI unless temporary."""
    import uvicorn
    from prefect.server.api.server import create_app

    from meigara.local_only import LocalOnly

    from .resubmission import Resubmitting

    app = LocalOnly(Resubmitting(create_app(ephemeral=is_temporary, final=True)))
    config = uvicorn.Config(app, lifespan="on", log_config=None, timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    try:
        # Two servers may share a database, but not while one is creating its tables.
        with FileLock(prefect_home(workspace) / "starting.lock"):
            thread.start()
            while not server.started:
                thread.join(0.1)
                if not thread.is_alive():
                    raise RuntimeError("its server did not start")
        yield
    finally:
        server.should_exit = True
        if thread.is_alive():
            thread.join(_SECONDS_TO_STOP)


async def _forget_old_runs() -> None:
    """A temporary server leaves out the service that does this."""
    from prefect.server.database import provide_database_interface
    from prefect.server.services import db_vacuum
    from prefect.settings import get_current_settings

    if "flow_runs" in get_current_settings().server.services.db_vacuum.enabled_vacuum_types:
        database = provide_database_interface()
        await db_vacuum.vacuum_old_flow_runs(db=database)
        await db_vacuum.vacuum_stale_artifact_collections(db=database)
