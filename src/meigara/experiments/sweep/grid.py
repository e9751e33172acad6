"""A grid of settings: a file laid out like `meigara.toml`, whose values are lists of candidates."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any

from meigara.errors import InputError
from meigara.settings import read_toml

MAX_TRIALS = 200

Changes = dict[str, Any]  # values by dotted name


def read_grid(path: Path) -> list[Changes]:
    """Every combination of the file's candidates."""
    axes = dict(_leaves(read_toml(path)))
    if not axes:
        raise InputError(f"{path} varies nothing. Write `rotation.damping_days = [1, 3]`, say.")
    for name, candidates in axes.items():
        if not isinstance(candidates, list) or not candidates:
            raise InputError(f"{path}: {name} needs a list of values to try, as in [1, 3].")
    if (count := math.prod(map(len, axes.values()))) > MAX_TRIALS:
        raise InputError(f"{path} makes {count:,} trials, and {MAX_TRIALS} is the most. Cut some.")
    combinations = (dict(zip(axes, each, strict=True)) for each in product(*axes.values()))
    return [dict(_leaves(combination)) for combination in combinations]


def nested(changes: Changes) -> dict[str, Any]:
    """The changes laid out like `meigara.toml`."""
    tables: dict[str, Any] = {}
    for name, value in changes.items():
        *path, key = name.split(".")
        table = tables
        for part in path:
            table = table.setdefault(part, {})
        table[key] = value
    return tables


def differences(settings: Mapping[str, Any], before: Mapping[str, Any]) -> Changes:
    """The settings that are not as they were."""
    old = dict(_leaves(before))
    return {name: value for name, value in _leaves(settings) if value != old.get(name)}


def _leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, entry in table.items():
        if isinstance(entry, dict):
            yield from _leaves(entry, f"{prefix}{name}.")
        else:
            yield prefix + name, entry
