"""`meigara --help`, beside starting Python and importing typer."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, pooled, timed_command

_REPEATS = 15


def rows(scratch: Path) -> Iterator[Row]:
    """The two take turns, so that a busy moment hits both."""
    commands = (("-m", "meigara", "--help"), ("-c", "import typer"))
    turns = [[timed_command(sys.executable, *each) for each in commands] for _ in range(_REPEATS)]
    ours, bare = (pooled(list(side)) for side in zip(*turns, strict=True))
    yield Row("`meigara --help`", "Python importing typer", ours, bare, 2, at_most=True)
