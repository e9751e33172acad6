"""`meigara watch`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meigara.cli.common import (
    AnyMarket,
    say,
    workspace_of,
)

if TYPE_CHECKING:
    from meigara.portfolio.watch import Change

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

    _tell(watch.add(workspace_of(context), market, stocks), "Added", "Already watched")


@watch.command()
def remove(context: typer.Context, stocks: Stocks, market: AnyMarket = None) -> None:
    """Stop watching stocks."""
    from meigara.portfolio import watch

    _tell(watch.remove(workspace_of(context), market, stocks), "Removed", "Was not watched")


@watch.command("list")
def list_(context: typer.Context, market: AnyMarket = None) -> None:
    """Show the watched stocks."""
    from meigara.portfolio import watch

    workspace = workspace_of(context)
    stocks = watch.watched(workspace, market)
    held = [f"{stock} (held)" for stock in watch.held(workspace, market) if stock not in stocks]
    say(*map(str, stocks), *held)
    if not (stocks or held):
        say("No stock is watched. Try `meigara watch add` with a code or a name.")


@watch.command("import")
def import_(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="FILE", help="CSV, Excel or text.")],
    market: AnyMarket = None,
) -> None:
    """Watch the stocks of a broker's portfolio export, or of a list."""
    from meigara.portfolio import watch

    _tell(watch.add_from_files(workspace_of(context), market, paths), "Added", "Already watched")


def _tell(change: Change, done: str, needless: str) -> None:
    for stock in change.changed:
        say(f"{done}: {stock}")
    for stock in change.unchanged:
        say(f"{needless}: {stock}")
    for holding in change.left_out:
        say(f"Left out (no single listed company): {holding}")
