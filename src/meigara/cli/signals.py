"""`verify NAME`, for each signal on trial."""

import typer

from meigara.cli.common import AnyDay, AnyMarket, workspace_of
from meigara.cli.nights import checks
from meigara.errors import InputError
from meigara.signals import NAMES, signal_named

_VERDICTS = {True: "ok", False: "FAILED", None: ""}


def _verify(context: typer.Context, market: AnyMarket = None, day: AnyDay = None) -> None:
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


for _name in NAMES:
    checks.command(_name)(_verify)
