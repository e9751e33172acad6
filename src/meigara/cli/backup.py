"""`backup` and `restore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meigara.cli.common import (
    wording_of,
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
    typer.echo(wording_of(workspace)("backup.taken"))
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
    restored, words = restore_archive(workspace, file), wording_of(workspace)
    typer.echo(words("backup.restored", moment=restored.archive.manifest.created_at))
    if restored.set_aside:
        typer.echo(words("backup.set_aside", path=restored.set_aside))
    for path in restored.own_files:
        if path.match("meigara-*.toml"):
            typer.echo(words("backup.settings", path=path))
        else:
            typer.echo(
                words("backup.prompt" if path.suffix == ".md" else "backup.rubric", path=path)
            )
    if lost := restored.lost_reports:
        typer.echo(words("backup.lost_reports", count=len(lost), path=lost[0]))
    if restored.carried is None:
        typer.echo(words("backup.spending_on_record"))
    elif restored.carried:
        typer.echo(words("backup.spending", usd=restored.carried))


def _repair(workspace: "Workspace", beside: Path | None) -> None:
    from meigara.storage.backups import backup

    repaired, words = backup.repair(workspace, beside), wording_of(workspace)
    for path in repaired.mended:
        typer.echo(words("backup.mended", path=path))
    for path in repaired.lost_reports:
        typer.echo(words("backup.lacks", path=path))
    if lost := repaired.lost_data:
        more = f" (and {len(lost) - 1} more)" if lost[1:] else ""
        raise StoreError(
            f"No backup has a sound copy of {lost[0]}{more}, so the whole store must go back. "
            f"{backup.way_back(workspace)}"
        )
    if not repaired.lost_reports:
        typer.echo(words("backup.sound"))
