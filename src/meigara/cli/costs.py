"""`costs`."""

from datetime import date
from typing import Annotated

import typer

from meigara.cli.common import (
    parse_day,
    wording_of,
    workspace_of,
)
from meigara.cli.output import show

commands = typer.Typer()


def _parse_month(text: str) -> date:
    try:
        return parse_day(f"{text}-01")
    except typer.BadParameter:
        raise typer.BadParameter(f"{text!r} is not a month. Write it as 2026-02.") from None


@commands.command()
def costs(
    context: typer.Context,
    month: Annotated[
        date | None,
        typer.Option(parser=_parse_month, metavar="YYYY-MM", help="Default: this month, in UTC."),
    ] = None,
) -> None:
    """Show what the model has cost, by day, role and model."""
    from meigara.evaluation.costs.page import costs_page
    from meigara.evaluation.costs.spending import read_spending
    from meigara.storage.access import reading

    workspace = workspace_of(context)
    with reading(workspace) as store:
        spending = read_spending(store, workspace.settings, month)
    show(costs_page(spending, wording_of(workspace)))
