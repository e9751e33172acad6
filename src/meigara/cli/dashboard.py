"""`dashboard`."""

from typing import Annotated

import typer

from meigara.cli.common import (
    wording_of,
    workspace_of,
)
from meigara.errors import InputError, MeigaraError
from meigara.extras import require_extra

commands = typer.Typer()


@commands.command()
def dashboard(
    context: typer.Context,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1. 0 takes any free one.")
    ] = 8501,
    opens: Annotated[bool, typer.Option("--open/--no-open", help="Open it in a browser.")] = True,
) -> None:
    """Browse the results. Only this machine can reach it."""
    workspace = workspace_of(context)
    require_extra("dashboard")
    from meigara.flows.server import listen
    from meigara.web.server import serve

    try:
        listener = listen(port)  # a browser that comes before `serve` simply waits
    except MeigaraError as error:
        raise InputError(
            f"Port {port} is taken, or not yours to use. If the dashboard is already running, "
            "use that one; otherwise choose another port with --port."
        ) from error
    with listener:
        address = "http://{}:{}/".format(*listener.getsockname())
        typer.echo(wording_of(workspace)("serve.dashboard", home=workspace.home, address=address))
        if opens:
            typer.launch(address)
        serve(workspace.home, listener)
