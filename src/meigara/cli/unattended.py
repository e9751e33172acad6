"""`serve`, `status` and `doctor`."""

from typing import Annotated

import typer

from meigara.cli.common import (
    say,
    wording_of,
    workspace_of,
)
from meigara.cli.output import show

commands = typer.Typer()


@commands.command()
def serve(context: typer.Context) -> None:
    """Run each market's nights on schedule, with the Prefect UI, until stopped."""
    from meigara import clock
    from meigara.flows.serve import serve
    from meigara.night.schedule.scheduled import markets_to_run
    from meigara.night.schedule.timetable import Timetable
    from meigara.notify.messages import load_for_run

    workspace = load_for_run(context.obj)
    markets, words = markets_to_run(workspace), wording_of(workspace)

    def say_ready(ui_url: str) -> None:
        for market in markets:
            next_run = Timetable.of(workspace, market).next_run(clock.now())
            typer.echo(words("serve.next", market=market, moment=next_run))
        typer.echo(words("serve.ready", address=workspace.redact(ui_url)))

    typer.echo(words("serve.starting"), err=True)
    serve(workspace, markets, say_ready)
    typer.echo(words("serve.stopped"))


@commands.command()
def status(context: typer.Context) -> None:
    """Show the last runs, what is due, and what needs attention."""
    from meigara.night.health.page import status_page
    from meigara.night.health.status import read_status
    from meigara.storage.access import reading

    workspace = workspace_of(context)
    with reading(workspace) as store:
        found = read_status(workspace, store)
    show(status_page(found, wording_of(workspace)))


@commands.command()
def doctor(
    context: typer.Context,
    send_test: Annotated[
        bool, typer.Option("--send-test", help="Send a test message to every target.")
    ] = False,
    live: Annotated[
        bool,
        typer.Option("--live", help="Ask each service once, and your own targets. Under $0.05."),
    ] = False,
) -> None:
    """Check the settings, keys, store, disk, prices and targets. Only --live spends."""
    from meigara.night.health.doctor import examine

    has_fault = False
    for finding in examine(workspace_of(context), send_test=send_test, live=live):
        has_fault |= finding.verdict == "fault"
        mark = "FAULT" if finding.verdict == "fault" else finding.verdict
        say(f"{mark:<8}{finding.subject:<10}{finding.text}")
    raise typer.Exit(1 if has_fault else 0)
