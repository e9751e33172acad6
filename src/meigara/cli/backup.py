"""`backup` and `restore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meigara.cli.common import (
    workspace_of,
)
from meigara.errors import InputError, StoreError

if TYPE_CHECKING:
    from meigara.workspace import Workspace

commands = typer.Typer()


@commands.command()
def backup(
    context: typer.Context,
    new_folder: Annotated[
        bool, typer.Option("--new-folder", help="Start backup.folder: its disk is mounted.")
    ] = False,
) -> None:
    """Archive the store now, and print the archive's path."""
    from meigara.learning.simulation import trials
    from meigara.storage.access import require_store, writing
    from meigara.storage.backups.backup import start_folder, take

    workspace = workspace_of(context)
    require_store(workspace)
    if new_folder:
        start_folder(workspace)
    with writing(workspace, "backup") as store:
        trials.file_away(store)
        archive = take(workspace, store.database, "manual")
    typer.echo("Backed up and read back. To copy it elsewhere, take the parquet folder beside it.")
    typer.echo(archive)


@commands.command()
def restore(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="An archive in backups/.")
    ] = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Put back damaged files only, and keep later work.")
    ] = False,
) -> None:
    """Check an archive and put it back. The present store is set aside, not deleted."""
    from meigara.cli.restoring import restore_archive

    workspace, file = workspace_of(context), file and file.expanduser().resolve()
    if repair:
        return _repair(workspace, file)
    if file is None:
        raise InputError("Name an archive to restore, or add --repair to mend damaged files.")
    restored = restore_archive(workspace, file)
    taken = restored.archive.manifest.created_at
    typer.echo(f"Restored the backup of {taken:%Y-%m-%d %H:%M} UTC.")
    if restored.set_aside:
        typer.echo(f"The former store is in {restored.set_aside}. Delete it when you are sure.")
    for path in restored.own_files:
        if path.match("meigara-*.toml"):
            typer.echo(f"Its settings differ from yours. To use them, copy them from {path}")
        else:
            typer.echo(f"Put back your {'prompt' if path.suffix == '.md' else 'rubric'} {path}")
    if lost := restored.lost_reports:
        typer.echo(f"{len(lost):,} of its report files had no sound copy, such as {lost[0]}.")
    if restored.carried is None:
        typer.echo(
            "Of the model spending since then, the caps count what is on record in spending/."
        )
    elif restored.carried:
        typer.echo(f"The caps still count the ${restored.carried:,.2f} spent since then.")


def _repair(workspace: "Workspace", beside: Path | None) -> None:
    from meigara.storage.backups import backup

    repaired = backup.repair(workspace, beside)
    for path in repaired.mended:
        typer.echo(f"Put back {path}")
    for path in repaired.lost_reports:
        typer.echo(f"No backup has {path}. `meigara run --force` writes a day's report anew.")
    if lost := repaired.lost_data:
        more = f" (and {len(lost) - 1} more)" if lost[1:] else ""
        raise StoreError(
            f"No backup has a sound copy of {lost[0]}{more}, so the whole store must go back. "
            f"{backup.way_back(workspace)}"
        )
    if not repaired.lost_reports:
        typer.echo("Every file that the store lists is sound.")
