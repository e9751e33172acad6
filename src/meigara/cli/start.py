"""`demo` and `init`."""

import os
from typing import Annotated

import typer

from meigara.cli.common import (
    wording_of,
    workspace_of,
)

commands = typer.Typer()
_TOP_SHOWN = 10


@commands.command()
def demo(
    context: typer.Context,
    direct: Annotated[bool, typer.Option("--direct", help="Run with no Prefect server.")] = False,
) -> None:
    """Try everything on invented companies, with no key or network."""
    from meigara.cli.nights import run_market
    from meigara.cli.results import print_top
    from meigara.experiments.demo import build_demo

    outer = workspace_of(context)
    words = wording_of(outer)
    # The user's own sources, targets, servers and backup folder must play no part in the demo.
    for name in list(os.environ):
        if name.upper().startswith(("MEIGARA_", "PREFECT_API_")):
            del os.environ[name]
    typer.echo(words("demo.building"), err=True)
    workspace, tonight = build_demo(outer.home / "demo", outer.settings.report.language)
    results = [
        run_market(workspace, market, day, force=False, direct=direct)
        for market, day in tonight.items()
    ]
    for result in results:
        print_top(workspace, result.market, _TOP_SHOWN)
    typer.echo("\n" + words("demo.next", home=workspace.home))
    for result in results:
        if result.report:
            typer.echo(words("demo.report", market=result.market, path=result.report.html_path))


@commands.command()
def init(
    context: typer.Context,
    afresh: Annotated[
        bool,
        typer.Option("--afresh", help="Start a new history. Any present store is set aside."),
    ] = False,
) -> None:
    """Make a workspace: settings, a file for keys, and a store."""
    from meigara.notify.loss import announcing_loss
    from meigara.storage.setup import initialise, start_afresh

    workspace = workspace_of(context)
    words = wording_of(workspace)
    if afresh and (aside := start_afresh(workspace)):
        typer.echo(words("init.set_aside", path=aside))
    with announcing_loss(workspace, "init"):
        created = initialise(workspace)
    for path in created:
        typer.echo(words("init.created", path=path))
    typer.echo(words("init.ready", home=workspace.home))
