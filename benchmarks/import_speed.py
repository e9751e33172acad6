"""Time `meigara import` of a large price file against polars reading the same CSV unchecked.

python benchmarks/import_speed.py [STOCKS DAYS]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

import polars as pl

from meigara.pipeline.importing import import_files
from meigara.sources.synthetic import synthetic_market
from meigara.workspace import Workspace


def seconds(work: Callable[[], object]) -> float:
    """How long some work takes."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main(folder: Path, stocks: int = 4000, days: int = 1250) -> None:
    """Print each format's time, and its ratio to the bare read."""
    market = Workspace.load(folder).market("jp")
    bars = synthetic_market(market, stocks=stocks, days=days, last=date(2026, 2, 13)).prices
    bars.write_csv(folder / "prices.csv")
    bars.write_parquet(folder / "prices.parquet")
    print(f"{bars.height:,} bars")
    schema = bars.schema
    del bars
    bare = seconds(partial(pl.read_csv, folder / "prices.csv", schema=schema))
    print(f"polars.read_csv alone  {bare:5.1f} s")
    for name in ("prices.csv", "prices.parquet"):
        workspace = Workspace.load(folder / name.replace(".", "-"))
        took = seconds(partial(import_files, workspace, "jp", [folder / name]))
        print(f"import {name:15} {took:5.1f} s  {took / bare:.1f} times that")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *map(int, sys.argv[1:]))
