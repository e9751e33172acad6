"""`sweep`."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from meigara.cli.common import (
    OneMarket,
    day_option,
    wording_of,
    workspace_of,
)
from meigara.cli.output import show
from meigara.errors import InputError

commands = typer.Typer()


@commands.command()
def sweep(
    context: typer.Context,
    grid: Annotated[
        Path,
        typer.Argument(exists=True, dir_okay=False, help="TOML settings with lists of values."),
    ],
    market: OneMarket,
    first: Annotated[date, day_option("--from", "The first day.")],
    held_out: Annotated[date, day_option("--held-out", "The first day that picks no trial.")],
    last: Annotated[date, day_option("--to", "The last day.")],
    workers: Annotated[int, typer.Option(min=1, max=200, help="Trials at once.")] = 2,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run them on.")
    ] = None,
    direct: Annotated[bool, typer.Option("--direct", help="One by one, with no Prefect.")] = False,
) -> None:
    """Replay a grid of settings, and test the best on held-out days."""
    from meigara.experiments.sweep.replays import plan_sweep, sweep_directly

    if direct and cluster:
        raise InputError("--direct runs here and --cluster elsewhere. Give one of them.")
    workspace = workspace_of(context)
    planned = plan_sweep(workspace, market, grid, first, held_out, last)
    trials, words = planned.trials, wording_of(workspace)
    typer.echo(words("replay.trials", days=len(trials[0].days), trials=len(trials)), err=True)
    if direct:
        show(sweep_directly(workspace, planned))
    else:
        from meigara.flows.sweep import launch_sweep

        show(launch_sweep(workspace, planned, workers, cluster))
