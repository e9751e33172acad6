"""Importing users' files: all of them in one transaction, or none."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from meigara import clock
from meigara.errors import InputError
from meigara.market.codes import CODE_EXAMPLES, normalise_code
from meigara.market.tables import SOURCE_TABLES
from meigara.pipeline.desk import Desk, writing
from meigara.progress import progress
from meigara.settings.markets import MarketId
from meigara.sources.files.batch import joined, read_files
from meigara.sources.files.cells import DateOrder
from meigara.sources.files.findings import Options
from meigara.sources.files.opening import find_files
from meigara.storage.market_data import Upserted, upsert
from meigara.workspace import Workspace


@dataclass(frozen=True)
class Imported:
    """What an import did. `left_out` counts rows by table and reason."""

    stored: dict[str, Upserted]
    left_out: dict[tuple[str, str], int]
    skipped_files: list[str]
    notes: list[str]


def import_files(
    workspace: Workspace,
    market_id: MarketId,
    paths: Sequence[Path],
    *,
    code: str | None = None,
    date_order: DateOrder | None = None,
    is_adjusted: bool | None = None,
) -> Imported:
    """Read files and folders into a market's tables. Any bad file leaves the store untouched."""
    market, files = workspace.market(market_id), find_files(paths)
    options = Options(
        market, market.calendar.local_date(clock.now()), code, date_order, is_adjusted
    )
    with progress("Reading", len(files)) as advance:
        findings = read_files(files, options, advance)
    stored = {}
    with writing(workspace, "import") as store, store.database.transaction():
        for table in SOURCE_TABLES.values():
            if parts := [part for part in findings.parts if part.table is table]:
                stored[table.name] = upsert(store, market_id, table, joined(table, parts, findings))
    return Imported(stored, findings.left_out, findings.skipped_files, findings.notes)
