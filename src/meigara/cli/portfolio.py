"""`meigara portfolio`."""

from __future__ import annotations

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meigara.cli.common import (
    AnyDay,
    AnyMarket,
    TextCsvOrJson,
    day_option,
    workspace_of,
)
from meigara.cli.output import show

if TYPE_CHECKING:
    from meigara.portfolio.importing import Imported
    from meigara.workspace import Workspace

commands = typer.Typer()
portfolio = typer.Typer()
commands.add_typer(portfolio, name="portfolio")

_Since = Annotated[
    date | None, day_option("--date", "The day that it is of. Default: the file's, or else today.")
]


@portfolio.callback(invoke_without_command=True)
def _portfolio(
    context: typer.Context,
    market: AnyMarket = None,
    day: AnyDay = None,
    form: TextCsvOrJson = "text",
) -> None:
    """Show what you hold: its value, its day, its weights and its return beside the index."""
    if context.invoked_subcommand:
        if market or day:
            raise typer.BadParameter(f"Put its options after `{context.invoked_subcommand}`.")
        return
    from meigara.pages.portfolio import portfolio_page, read_portfolio
    from meigara.settings.markets import MARKET_IDS
    from meigara.storage.access import MarketContext, reading

    workspace = workspace_of(context)
    with reading(workspace) as store:
        markets = map(workspace.market, (market,) if market else MARKET_IDS)
        found = read_portfolio([MarketContext(workspace, store, each) for each in markets], day)
    show(portfolio_page(found, workspace.settings.report.language, form), form)


@portfolio.command("import")
def import_(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="FILE", help="CSV, Excel or text.")],
    day: _Since = None,
    market: AnyMarket = None,
    account: Annotated[
        str, typer.Option(metavar="NAME", help="Put before each account's name.")
    ] = "",
) -> None:
    """Replace the holdings of the accounts that a broker's export, or your own list, names."""
    from meigara.portfolio.importing import import_files

    workspace = workspace_of(context)
    _tell(workspace, import_files(workspace, paths, market, day, account))


@portfolio.command()
def close(
    context: typer.Context,
    account: Annotated[str, typer.Argument(help="As `portfolio` shows it.")],
    day: _Since = None,
    market: AnyMarket = None,
) -> None:
    """Empty an account. Earlier days still show what it held."""
    from meigara.portfolio.importing import close_account

    workspace = workspace_of(context)
    _tell(workspace, close_account(workspace, account, market, day))


@portfolio.command()
def undo(context: typer.Context) -> None:
    """Take back the last import of holdings."""
    from meigara.portfolio import importing

    workspace = workspace_of(context)
    _tell(workspace, importing.Imported(importing.undo(workspace)), is_undoing=True)


def _tell(workspace: Workspace, imported: Imported, *, is_undoing: bool = False) -> None:
    from meigara.portfolio.import_page import import_page

    show(import_page(imported, workspace.settings.report.language, is_undoing=is_undoing))
