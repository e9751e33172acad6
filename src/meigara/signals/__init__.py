"""Signals on trial, which enter no score. Pure.

A signal called `name` is two files in this folder: `name.py`, which defines `SIGNAL`, and
`name.toml`, which holds its wording. Once it is in `settings.signals.SIGNAL_NAMES`, its setting,
view and `verify` command follow.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from meigara.signals.definition import Signal


def signal_named(name: str) -> Signal:
    """One of the signals in `SIGNAL_NAMES`."""
    signal: Signal = import_module(f"{__name__}.{name}").SIGNAL
    return signal
