"""`meigara watch`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meigara.cli.common import (
    AnyMarket,
    say,
    wording_of,
    workspace_of,
)

if TYPE_CHECKING:
    from meigara.portfolio.watch import Change
    from meigara.workspace import Workspace

commands = typer.Typer()
watch = typer.Typer()
commands.add_typer(watch, name="watch")

Stocks = Annotated[list[str], typer.Argument(metavar="STOCK", help="Codes or company names.")]


@watch.callback(invoke_without_command=True)
def _watch(context: typer.Context) -> None:
    """Keep a list of stocks that come first in reviews and reports."""
    if context.invoked_subcommand is None:
        list_(context)


@watch.command()
def add(context: typer.Context, stocks: Stocks, market: AnyMarket = None) -> None:
    """Watch stocks."""
    from meigara.portfolio import watch

    workspace = workspace_of(context)
    _tell(workspace, watch.add(workspace, market, stocks), "added", "already")


@watch.command()
def remove(context: typer.Context, stocks: Stocks, market: AnyMarket = None) -> None:
    """Stop watching stocks."""
    from meigara.portfolio import watch

    workspace = workspace_of(context)
    _tell(workspace, watch.remove(workspace, market, stocks), "removed", "absent")


@watch.command("list")
def list_(context: typer.Context, market: AnyMarket = None) -> None:
    """Show the watched stocks."""
    from meigara.portfolio import watch

    workspace = workspace_of(context)
    stocks, words = watch.watched(workspace, market), wording_of(workspace)
    held = [stock for stock in watch.held(workspace, market) if stock not in stocks]
    say(*map(str, stocks), *(words("watching.held", stock=stock) for stock in held))
    if not (stocks or held):
        say(words("watching.none"))


@watch.command("import")
def import_(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="FILE", help="CSV, Excel or text.")],
    market: AnyMarket = None,
) -> None:
    """Watch the stocks of a broker's portfolio export, or of a list."""
    from meigara.portfolio import watch

    workspace = workspace_of(context)
    _tell(workspace, watch.add_from_files(workspace, market, paths), "added", "already")


def _tell(workspace: Workspace, change: Change, done: str, needless: str) -> None:
    words = wording_of(workspace)
    say(*(words(f"watching.{done}", stock=stock) for stock in change.changed))
    say(*(words(f"watching.{needless}", stock=stock) for stock in change.unchanged))
    say(*(words("watching.left_out", stock=holding) for holding in change.left_out))
