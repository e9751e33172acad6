"""`sql`."""

from contextlib import ExitStack
from typing import Annotated, Literal

import typer

from meigara.cli.common import (
    workspace_of,
)

commands = typer.Typer()


@commands.command()
def sql(
    context: typer.Context,
    query: Annotated[str, typer.Argument(help="One SELECT. `show tables` lists the views.")],
    form: Annotated[
        Literal["table", "csv", "json"], typer.Option("--format", case_sensitive=False)
    ] = "table",
) -> None:
    """Query the views, read-only."""
    from meigara.night.steps import DAILY_TABLES
    from meigara.render import rows
    from meigara.storage import views
    from meigara.storage.access import reading

    render = {"table": rows.table_text, "csv": rows.csv_text, "json": rows.json_text}[form]
    with ExitStack() as stack:
        with reading(workspace_of(context)) as store:
            result = stack.enter_context(views.selecting(store, DAILY_TABLES, query))
        for text in render(result):
            typer.echo(text.encode(), nl=False)  # UTF-8, whatever the code page
