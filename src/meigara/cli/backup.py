"""`backup` and `restore`."""

from pathlib import Path
from typing import Annotated

import typer

from meigara.cli.common import workspace_of

commands = typer.Typer()


@commands.command()
def backup(context: typer.Context) -> None:
    """Archive the store now, and print the archive's path."""
    from meigara.pipeline.backup import take
    from meigara.pipeline.desk import writing
    from meigara.storage.store import Store

    workspace = workspace_of(context)
    Store.require(workspace.data_dir)
    with writing(workspace, "backup") as store:
        archive = take(workspace, store.database, "manual")
    typer.echo("Backed up and read back. To copy it elsewhere, take the parquet folder beside it.")
    typer.echo(archive)


@commands.command()
def restore(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An archive in backups/.")],
) -> None:
    """Check an archive and put it back. The present store is set aside, not deleted."""
    from meigara.pipeline import backup

    restored = backup.restore(workspace_of(context), file.expanduser().resolve())
    taken = restored.archive.manifest.created_at
    typer.echo(f"Restored the backup of {taken:%Y-%m-%d %H:%M} UTC.")
    if restored.set_aside:
        typer.echo(f"The former store is in {restored.set_aside}. Delete it when you are sure.")
    if restored.carried_usd is None:
        typer.echo("Any model spending since that backup is unknown, so the caps do not count it.")
    elif restored.carried_usd:
        typer.echo(f"The caps still count the ${restored.carried_usd:,.2f} spent since then.")
