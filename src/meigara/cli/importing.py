"""`meigara import`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from meigara.cli.common import OneMarket, workspace_of

if TYPE_CHECKING:
    from meigara.pipeline.importing import Imported

commands = typer.Typer()


@commands.command("import")
def import_(
    context: typer.Context,
    market: OneMarket,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Files or folders.")],
    code: Annotated[
        str | None, typer.Option(help="The stock of a price file that does not name it.")
    ] = None,
    date_order: Annotated[
        Literal["ymd", "mdy", "dmy"] | None,
        typer.Option(help="How to read a date such as 03/04/2025."),
    ] = None,
    adjusted: Annotated[
        bool | None,
        typer.Option(
            "--adjusted/--as-traded",
            help="Whether prices are adjusted for splits. Default: only a site's are.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Load listings, prices and statements. Files are CSV, Excel, Parquet or JSON."""
    from meigara.pipeline.importing import import_files
    from meigara.reporting.escaping import plain

    imported = import_files(
        workspace_of(context), market, paths, code=code, date_order=date_order, is_adjusted=adjusted
    )
    for line in _account(imported):
        typer.echo(plain(line))


def _account(imported: Imported) -> Iterator[str]:
    from meigara.sources.files.findings import some_of
    from meigara.storage.market_data import Upserted

    yield from (f"Read {table} from {some_of(files)}" for table, files in imported.sources.items())
    yield from (f"Left out: {reason}" for reason in imported.skipped_files)
    yield from (f"Note: {note}" for note in imported.notes)
    for table in dict.fromkeys([*imported.stored, *(table for table, _ in imported.left_out)]):
        stored = imported.stored.get(table, Upserted())
        reasons = {why: count for (of, why), count in imported.left_out.items() if of == table}
        changed = f" ({stored.changed:,} changed)" if stored.replaced else ""
        yield (
            f"{table}: {stored.added:,} added, {stored.replaced:,} replaced{changed}, "
            f"{sum(reasons.values()):,} left out"
        )
        yield from (f"- {why}: {count:,}" for why, count in reasons.items())
