"""`meigara serve`: a Prefect server, a deployment for each market, and their runner."""

import asyncio
import os
import signal
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress

import psutil

from meigara.errors import MeigaraError
from meigara.night.schedule.processes import prefect_home, serving
from meigara.settings.markets import MarketId
from meigara.workspace import Workspace

from .environment import in_one_line, prepare, treat_hangup_as_sigterm
from .server import HOST, listen, prefect_server


def serve(
    workspace: Workspace, markets: Sequence[MarketId], on_ready: Callable[[str], None]
) -> None:
    """Run the schedule until a signal stops it. `on_ready` is given the UI's address."""
    port, theirs = workspace.settings.schedule.port, workspace.secret("PREFECT_API_URL")
    api_url = theirs or f"http://{HOST}:{port}/api"
    prepare(workspace, api_url)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    treat_hangup_as_sigterm()
    try:
        with suppress(KeyboardInterrupt), ExitStack() as stack:
            stack.enter_context(serving(workspace, api_url))
            if not theirs:
                # The UI must ask at whichever name and port it was opened, or it would be refused.
                os.environ["PREFECT_SERVER_UI_API_URL"] = "/api"
                stack.enter_context(prefect_server(workspace, stack.enter_context(listen(port))))
            stack.callback(_end_descendants)
            from .deployments import run_deployments

            asyncio.run(run_deployments(workspace, markets, on_ready))
    except MeigaraError:
        raise
    except Exception as error:
        mend = (
            "Check PREFECT_API_URL and that server"
            if theirs
            else f"Check the disk, or delete {prefect_home(workspace)}, which holds no results"
        )
        raise MeigaraError(f"Prefect failed: {in_one_line(workspace, error)}. {mend}.") from None


def _end_descendants() -> None:
    """The runner has given its runs time to end. A night may be killed at any point."""
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.kill()
