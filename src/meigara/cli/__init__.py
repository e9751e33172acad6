"""The `meigara` command line."""

import importlib
import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from meigara.errors import MeigaraError

# In the order of `--help`. The last two add to the groups `verify` and `bench`.
_MODULES = (
    *("start", "importing", "sync", "check", "nights", "unattended"),
    *("results", "dashboard", "watch", "relations", "scorecard", "costs", "sql"),
    *("backup", "sweep", "assistant", "bench", "signals", "calibrate"),
)

app = typer.Typer(
    help="Nightly stock evaluation for Tokyo and US markets. New here? Try `meigara demo`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"max_content_width": 100, "help_option_names": ["--help", "-h"]},
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        typer.echo(version("meigara"))
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    home: Annotated[
        Path,
        typer.Option(envvar="MEIGARA_HOME", metavar="DIR", file_okay=False, help="The workspace."),
    ] = Path(),
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    context.obj = home


for _name in _MODULES:
    _module = importlib.import_module(f"{__name__}.{_name}")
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
