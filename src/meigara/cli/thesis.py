"""`meigara thesis`."""

from __future__ import annotations

from typing import Annotated

import typer

from meigara.cli.common import (
    AnyMarket,
    TextOrJson,
    say,
    workspace_of,
)
from meigara.cli.output import show

commands = typer.Typer()
thesis = typer.Typer()
commands.add_typer(thesis, name="thesis")

_STOCK = typer.Argument(metavar="STOCK", help="A code or a company's name.")


@thesis.callback(invoke_without_command=True)
def _thesis(context: typer.Context) -> None:
    """Keep your reasons for owning a stock, and be told when one breaks."""
    if context.invoked_subcommand is None:
        list_(context)


@thesis.command()
def add(
    context: typer.Context,
    stock: Annotated[str, _STOCK],
    text: Annotated[str, typer.Argument(help="Why you own or follow it.")],
    unless: Annotated[
        list[str] | None,
        typer.Option(metavar="FORMULA", help="What would show it to be wrong. May be repeated."),
    ] = None,
    market: AnyMarket = None,
) -> None:
    """Add a thesis. Its formulas are checked every night."""
    from meigara.portfolio.theses import commands

    say(*commands.add(workspace_of(context), market, stock, text, unless or ()))


@thesis.command("list")
def list_(
    context: typer.Context,
    market: AnyMarket = None,
    form: TextOrJson = "text",
) -> None:
    """Show the theses, and which of their tripwires have fired."""
    from meigara.portfolio.theses import commands

    show(commands.listed(workspace_of(context), market), form)


@thesis.command()
def remove(
    context: typer.Context,
    stock: Annotated[str | None, _STOCK] = None,
    numbers: Annotated[
        list[int] | None, typer.Option("--id", help="A thesis's number, as `list` shows it.")
    ] = None,
    market: AnyMarket = None,
) -> None:
    """Remove a stock's thesis, or one of several by its number."""
    from meigara.portfolio.theses import commands

    say(commands.remove(workspace_of(context), market, stock, numbers or ()))
