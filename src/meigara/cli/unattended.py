"""`serve`, `status` and `doctor`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from meigara.cli.common import workspace_of

if TYPE_CHECKING:
    from meigara.night.health.status import MarketStatus, Status

commands = typer.Typer()
_MOMENT = "%a %Y-%m-%d %H:%M %Z"


@commands.command()
def serve(context: typer.Context) -> None:
    """Run each market's nights on schedule, with the Prefect UI, until stopped."""
    from meigara import clock
    from meigara.flows.serve import serve
    from meigara.night.schedule.scheduled import markets_to_run
    from meigara.night.schedule.timetable import Timetable
    from meigara.notify.messages import load_for_run

    workspace = load_for_run(context.obj)
    markets = markets_to_run(workspace)

    def say_ready(ui_url: str) -> None:
        for market in markets:
            next_run = Timetable.of(workspace, market).next_run(clock.now())
            typer.echo(f"{market}: whatever is due runs now; the next is {next_run:{_MOMENT}}.")
        typer.echo(f"Serving. The Prefect UI is at {workspace.redact(ui_url)} (Ctrl-C stops it).")

    typer.echo("Starting Prefect...", err=True)
    serve(workspace, markets, say_ready)
    typer.echo("Stopped.")


@commands.command()
def status(context: typer.Context) -> None:
    """Show the last runs, what is due, and what needs attention."""
    from meigara.night.health.status import read_status
    from meigara.storage.access import reading

    workspace = workspace_of(context)
    with reading(workspace) as store:
        found = read_status(workspace, store)
    for market in found.markets:
        _print_rows(market.market, _market_rows(market, found.is_serving))
    _print_rows("workspace", _workspace_rows(found))
    for problem in found.problems:
        where = f"{problem.market}: " if problem.market else ""
        typer.echo(f"! {where}{problem.message}\n  {problem.mend}")
    if not found.problems:
        typer.echo("Nothing needs attention.")


@commands.command()
def doctor(
    context: typer.Context,
    send_test: Annotated[
        bool, typer.Option("--send-test", help="Send a test message to every target.")
    ] = False,
) -> None:
    """Check the settings, keys, store, disk, prices and targets. It spends nothing."""
    from meigara.night.health.doctor import examine

    has_fault = False
    for finding in examine(workspace_of(context), send_test=send_test):
        has_fault |= finding.verdict == "fault"
        mark = "FAULT" if finding.verdict == "fault" else finding.verdict
        typer.echo(f"{mark:<8}{finding.subject:<10}{finding.text}")
    raise typer.Exit(1 if has_fault else 0)


def _print_rows(heading: str, rows: Iterator[tuple[str, str]]) -> None:
    typer.echo("\n".join((heading, *(f"  {label:<11}{text}" for label, text in rows), "")))


def _market_rows(market: MarketStatus, is_serving: bool) -> Iterator[tuple[str, str]]:
    last_runs = [
        f"{run.date}  {run.status}"
        + (f" at `{run.step}`" if run.step else "")
        + ("" if run.kind == "night" else f" ({run.kind.replace('_', '-')})")
        for run in market.last_runs
    ]
    for place, text in enumerate(last_runs or ["none"]):
        yield "" if place else "Last runs", text
    yield (
        "Next run",
        f"{market.next_run_at:{_MOMENT}}"
        + ("" if is_serving else ", if a scheduler starts it (`serve` is not running)"),
    )
    age = market.data_age_days
    behind = f"{age} trading day{'s' * (age > 1)} behind" if age else "up to date"
    yield "Prices", f"to {market.newest_prices}, {behind}" if market.newest_prices else "none"
    if backlog := market.backlog:
        then = (
            f" ({backlog.waiting_then:,} on {backlog.earlier_day})" if backlog.earlier_day else ""
        )
        yield "Backlog", f"{backlog.waiting:,} waiting for an evaluation{then}"


def _workspace_rows(status: Status) -> Iterator[tuple[str, str]]:
    yield (
        "Budget",
        f"${status.budget.left_usd:,.2f} of ${status.budget.cap_usd:,.2f} left this month",
    )
    unsent = [f"{m.kind} {m.market} {m.date} to {m.target}: {m.status}" for m in status.unsent]
    for place, text in enumerate(unsent or ["none"]):
        yield "" if place else "Unsent", text
    last = status.last_backup
    yield "Backup", f"{last.taken_at:{_MOMENT}}, {last.path}" if last else "none"
