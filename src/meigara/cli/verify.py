"""`verify`, and `verify NAME` for each signal on trial."""

from datetime import date, timedelta

import typer

from meigara.cli.common import (
    AnyDay,
    AnyMarket,
    say,
    workspace_of,
)
from meigara.errors import InputError
from meigara.settings.signals import SIGNAL_NAMES
from meigara.signals import signal_named

commands = typer.Typer()
checks = typer.Typer(invoke_without_command=True)
commands.add_typer(checks, name="verify")
_VERDICTS = {True: "ok", False: "FAILED", None: ""}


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
                say(f"  {_VERDICTS[check.passed]:6} {check.name}: {check.detail}")
                verdicts.append(check.passed)
    if not verdicts:
        raise InputError(
            f"No run is completed{f' for {day}' if day else ''}. See `meigara status`."
        )
    raise typer.Exit(0 if all(verdicts) else 1)


def _verify_signal(context: typer.Context, market: AnyMarket = None, day: AnyDay = None) -> None:
    """Check this signal. That is its coverage, ranges, consistency, changes and worked cases."""
    from meigara.learning.history import markets_with_runs
    from meigara.signals.steps import verify_signal
    from meigara.storage import runs
    from meigara.storage.access import MarketContext, reading

    workspace, signal, failed = workspace_of(context), signal_named(str(context.info_name)), False
    outer = context.parent.params if context.parent else {}  # `verify --market us NAME` works too
    market, day = market or outer.get("market"), day or outer.get("day")
    with reading(workspace) as store:
        for each in [market] if market else markets_with_runs(store):
            last = day or runs.latest_completed(store, each)
            run = runs.find(store, each, last) if last else None
            if run is None or run.status != "completed":
                when = f" on {day}" if day else ""
                raise InputError(f"{each} has no completed run{when}. See `meigara status`.")
            found = verify_signal(
                MarketContext(workspace, store, workspace.market(each)), signal, run.date
            )
            typer.echo(
                f"{each} {run.date}: {signal.name} is {workspace.settings.signals[signal.name]}"
            )
            for finding in found:
                verdict = f"  {_VERDICTS[finding.passed]:6} {finding.title}"
                typer.echo("\n           ".join((verdict, *finding.lines)))
                failed |= finding.passed is False
    if failed:
        typer.echo(
            "If prices were corrected after a day was run, `meigara run --date DAY --force` "
            "computes that day again."
        )
    raise typer.Exit(int(failed))


for _name in SIGNAL_NAMES:
    checks.command(_name)(_verify_signal)
