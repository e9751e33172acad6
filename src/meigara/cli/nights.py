"""`run`, `replay` and `verify`."""

from __future__ import annotations

from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meigara.cli.common import AnyDay, AnyMarket, MarketName, OneMarket, day_option, workspace_of
from meigara.errors import InputError, MeigaraError

if TYPE_CHECKING:
    from meigara.night.night import NightResult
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
                print_result(result)
        except MeigaraError as error:
            typer.echo(f"Error: {each}: {error}", err=True)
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
    from rich.console import Console

    from meigara.night.night import run_night
    from meigara.night.planning import refuse_future
    from meigara.night.schedule.scheduled import run_scheduled

    if direct and scheduled:
        return run_scheduled(workspace, market)
    if direct:
        return run_night(workspace, market, day, force=force)
    if day:
        refuse_future(workspace, market, day)  # before the wait for Prefect
    Console(stderr=True).print(f"Running the {market} night as a Prefect flow...", style="dim")
    from meigara.flows.launch import launch_night

    result: NightResult = launch_night(workspace, market, day, force, scheduled)
    return result


def print_result(result: NightResult) -> None:
    """Say how a night ended, and where its report is."""
    typer.echo(f"{result.market} {result.day or 'night'}: {result.status}.")
    for remark in result.remarks:
        typer.echo(f"  {remark}")
    if result.report:
        typer.echo(f"  Report: {result.report.html_path}")


def _print_preview(workspace: Workspace, market: MarketName, day: date | None, force: bool) -> None:
    from meigara.cli.output import show
    from meigara.night.preview import preview_night
    from meigara.night.preview_page import preview_page
    from meigara.render.wording import Wording

    words = Wording(workspace.settings.report.language, "USD")
    show(preview_page(preview_night(workspace, market, day, force), words))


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
    from meigara.errors import DataError
    from meigara.night.replay import replay

    result = replay(workspace_of(context), market, first, last, into, by_imported=imported)
    done, unranked = result.completed, result.unranked
    if unranked:
        day = min(unranked)
        passed_over = f"Days that failed the data check: {len(unranked)}. On {day}: {unranked[day]}"
        if not done:
            raise DataError(passed_over)
        typer.echo(passed_over, err=True)
    if done:
        typer.echo(f"{market}: replayed {len(done)} trading days, from {done[0]} to {done[-1]}.")
    else:
        typer.echo(f"{market}: that range is already replayed.")
    typer.echo(f'See what it shows: meigara --home "{result.home}" scorecard')


checks = typer.Typer(invoke_without_command=True)
commands.add_typer(checks, name="verify")


@checks.callback()
def verify(context: typer.Context, market: AnyMarket = None, day: AnyDay = None) -> None:
    """Check a day's stored rows against each other and against its report."""
    if context.invoked_subcommand:
        return
    from meigara.night.planning import markets_in_use
    from meigara.night.verify import verify_day
    from meigara.storage import runs
    from meigara.storage.access import MarketContext, reading

    workspace, verdicts = workspace_of(context), []
    with reading(workspace) as store:
        for each in markets_in_use(workspace, market):
            latest = runs.latest_completed(
                store, each, day + timedelta(days=1) if day else date.max
            )
            if latest is None or (day and latest != day):
                continue
            typer.echo(f"{each} {latest}")
            for check in verify_day(
                MarketContext(workspace, store, workspace.market(each)), latest
            ):
                typer.echo(
                    f"  {'ok    ' if check.passed else 'FAILED'} {check.name}: {check.detail}"
                )
                verdicts.append(check.passed)
    if not verdicts:
        raise InputError(
            f"No run is completed{f' for {day}' if day else ''}. See `meigara status`."
        )
    raise typer.Exit(0 if all(verdicts) else 1)
