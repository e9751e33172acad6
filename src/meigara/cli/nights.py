"""`run` and `replay`."""

from __future__ import annotations

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meigara.cli.common import (
    AnyDay,
    AnyMarket,
    MarketName,
    OneMarket,
    day_option,
    say,
    wording_of,
    workspace_of,
)
from meigara.cli.output import show
from meigara.errors import DataError, InputError, MeigaraError

if TYPE_CHECKING:
    from meigara.night.night import NightResult
    from meigara.render.wording import Wording
    from meigara.workspace import Workspace

commands = typer.Typer()


@commands.command()
def run(
    context: typer.Context,
    market: AnyMarket = None,
    day: AnyDay = None,
    force: Annotated[bool, typer.Option("--force", help="Run a completed day again.")] = False,
    direct: Annotated[bool, typer.Option("--direct", help="Run with no Prefect server.")] = False,
    scheduled: Annotated[
        bool,
        typer.Option("--scheduled", help="For a scheduler: run what is due, and wait if need be."),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show who would be evaluated, and write nothing.")
    ] = False,
) -> None:
    """Run the night: score, select, evaluate, rank, report and notify."""
    from meigara.night.planning import markets_in_use
    from meigara.night.schedule.scheduled import markets_to_run
    from meigara.notify.messages import load_for_run

    if scheduled and (day or force or dry_run):
        raise InputError("--scheduled finds its own day. Leave out --date, --force and --dry-run.")
    workspace = workspace_of(context) if dry_run else load_for_run(context.obj, market)
    exit_code = 0
    markets = (
        markets_in_use(workspace, market) if dry_run else markets_to_run(workspace, market, day)
    )
    for each in markets:
        # One market's failure must not cost the other its night.
        try:
            if dry_run:
                _print_preview(workspace, each, day, force)
            else:
                result = run_market(
                    workspace, each, day, force=force, direct=direct, scheduled=scheduled
                )
                _print_result(result, wording_of(workspace))
        except MeigaraError as error:
            say(f"Error: {each}: {error}", err=True)
            exit_code = max(exit_code, error.exit_code)
    raise typer.Exit(exit_code)


def run_market(
    workspace: Workspace,
    market: MarketName,
    day: date | None,
    *,
    force: bool,
    direct: bool,
    scheduled: bool = False,
) -> NightResult:
    """One market's night, as a Prefect flow unless `direct`."""
    from meigara.night.night import run_night
    from meigara.night.planning import refuse_future
    from meigara.night.schedule.scheduled import run_scheduled

    if direct and scheduled:
        return run_scheduled(workspace, market)
    if direct:
        return run_night(workspace, market, day, force=force)
    if day:
        refuse_future(workspace, market, day)  # before the wait for Prefect
    typer.secho(wording_of(workspace)("run.as_flow", market=market), dim=True, err=True)
    from meigara.flows.launch import launch_night

    result: NightResult = launch_night(workspace, market, day, force, scheduled)
    return result


def _print_result(result: NightResult, words: Wording) -> None:
    day = result.day or words("run.night")
    typer.echo(words(f"run.{result.status}", market=result.market, day=day))
    say(*(f"  {remark}" for remark in result.remarks))
    if result.report:
        typer.echo("  " + words("run.report", path=result.report.html_path))


def _print_preview(workspace: Workspace, market: MarketName, day: date | None, force: bool) -> None:
    from meigara.night.preview import preview_night
    from meigara.night.preview_page import preview_page

    show(preview_page(preview_night(workspace, market, day, force), wording_of(workspace)))


@commands.command()
def replay(
    context: typer.Context,
    market: OneMarket,
    first: Annotated[date, day_option("--from", "The first day.")],
    last: Annotated[date, day_option("--to", "The last day.")],
    into: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Replay in a workspace of its own."),
    ] = None,
    imported: Annotated[
        bool, typer.Option("--imported", help="Rank by your imported evaluations, not by rules.")
    ] = False,
) -> None:
    """Run past nights on the free `rules` track, to get a scorecard."""
    from meigara.night.replay import replay

    workspace = workspace_of(context)
    result = replay(workspace, market, first, last, into, by_imported=imported)
    done, unranked, words = result.completed, result.unranked, wording_of(workspace)
    if unranked:
        day = min(unranked)
        passed_over = words("replay.unranked", count=len(unranked), day=day, cause=unranked[day])
        if not done:
            raise DataError(passed_over)
        typer.echo(passed_over, err=True)
    if done:
        typer.echo(
            words("replay.done", market=market, days=len(done), first=done[0], last=done[-1])
        )
    else:
        typer.echo(words("replay.needless", market=market))
    typer.echo(words("replay.next", home=result.home))
