"""`bench`: the group to which each bench's own module adds its command."""

import typer

commands = typer.Typer()
benches = typer.Typer(
    help="Measure a model or an agent, before you rely on it.", no_args_is_help=True
)
commands.add_typer(benches, name="bench")
