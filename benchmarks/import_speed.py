"""Importing a large price file, with every check and the write, beside a bare conversion."""

import tempfile
from collections.abc import Callable, Generator, Iterator
from pathlib import Path

import polars as pl

from benchmarks import harness
from benchmarks.harness import LAST_DAY, Row, timed
from meigara.market.tables import PRICES
from meigara.sources.importing import Imported, import_files
from meigara.storage.access import reading
from meigara.storage.as_of import AsOf
from meigara.workspace import Workspace


def rows(scratch: Path) -> Iterator[Row]:
    """Each import goes into an empty workspace."""
    path, workspace = scratch / "prices.csv", Workspace.load(harness.market_home(scratch))
    with reading(workspace) as store:
        bars = AsOf(store, workspace.market("jp"), LAST_DAY).prices()
    bars.write_csv(path)
    ours = timed("benchmarks.import_speed:load", path, bars.height)
    bare = timed("benchmarks.import_speed:convert", path)
    work = f"Importing {bars.height:,} bars from CSV"
    yield Row(work, "polars turning it into Parquet, unchecked", ours, bare, 10, at_most=True)


def load(path: str, count: str) -> Generator[Callable[[], Imported], Imported, None]:
    """Meigara's side."""
    with tempfile.TemporaryDirectory() as homes:
        imported = yield lambda: import_files(
            Workspace.load(tempfile.mkdtemp(dir=homes)), "jp", [Path(path)]
        )
    assert imported.stored[PRICES.name].added == int(count)


def convert(path: str) -> Generator[Callable[[], None], None, None]:
    """The least that any import must do."""
    target = Path(path).with_suffix(".parquet")
    yield lambda: pl.read_csv(path, schema=PRICES.schema).write_parquet(target)
