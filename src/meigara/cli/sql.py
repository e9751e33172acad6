"""`sql`."""

from typing import Annotated, Literal

import typer

from meigara.cli.common import workspace_of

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
    from meigara.pipeline.desk import reading
    from meigara.reporting import rows
    from meigara.storage import views

    with reading(workspace_of(context)) as store:
        result = views.query(store, query)
    render = {"table": rows.as_table, "csv": rows.as_csv, "json": rows.as_json}[form]
    typer.echo(render(result))
