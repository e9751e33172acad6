"""The `meigara` command line."""

import importlib
import io
import pkgutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from meigara.errors import MeigaraError

app = typer.Typer(
    help="Nightly stock evaluation for Tokyo and US markets. New here? Try `meigara demo`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.callback()
def _options(
    context: typer.Context,
    home: Annotated[
        Path,
        typer.Option(envvar="MEIGARA_HOME", metavar="DIR", file_okay=False, help="The workspace."),
    ] = Path(),
) -> None:
    context.obj = home


for _found in pkgutil.iter_modules(__path__):
    if not _found.name.startswith("_"):
        _module = importlib.import_module(f"{__name__}.{_found.name}")
        if hasattr(_module, "commands"):
            app.add_typer(_module.commands)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Exit 0 on success or a skip, 2 for wrong input, 1 for failed work."""
    for stream in (sys.stdout, sys.stderr):
        # A console or pipe in a legacy code page must not end a run over one character.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        app(arguments, prog_name="meigara")
    except MeigaraError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(error.exit_code)
