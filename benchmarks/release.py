"""What the comparisons with version 0.1 share. `--release` names that version's Python."""

import os
import shutil
from pathlib import Path

from benchmarks.harness import (
    RELEASE,
    Timing,
    command,
    copy_of,
    side_by_side,
    timed_command,
)
from meigara import query


def python() -> str:
    """The release's interpreter, or "" when none was named."""
    return os.environ.get(RELEASE, "")


def pair(market: Path, name: str) -> tuple[Path, Path]:
    """Today's workspace and the release's, each with the market's data and no runs."""
    theirs = market.with_name(f"{market.name}-0.1")
    if not theirs.exists():
        files = theirs / "files"
        files.mkdir(parents=True)
        (theirs / "meigara.toml").write_text('[evaluator]\nbackend = "rules"\n', encoding="utf-8")
        for table in ("listings", "prices", "statements"):
            rows = query(f"SELECT * EXCLUDE (market) FROM {table}", home=market)
            rows.write_parquet(files / f"{table}.parquet")
        timed_command(*command(theirs, "import", "--market", "jp", files, python=python()))
        shutil.rmtree(files)
    ours = copy_of(market, name)
    shutil.copy(theirs / "meigara.toml", ours)
    return ours, copy_of(theirs, f"{name}-0.1")


def both(homes: tuple[Path, Path], *arguments: object) -> list[Timing]:
    """One command, by today's code in the first workspace and by the release in the second."""
    ours, theirs = homes
    return side_by_side(command(ours, *arguments), command(theirs, *arguments, python=python()))
