"""The stored readings of signals, for those who show them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

from meigara.settings import Settings
from meigara.settings.report import Language
from meigara.settings.signals import Stage, has_reached
from meigara.signals import signal_named
from meigara.storage import runs
from meigara.storage.store import Store

if TYPE_CHECKING:
    from meigara.signals.definition import Signal

UNVERIFIED = "signal_unverified"


@dataclass(frozen=True)
class Reading:
    """What one signal says of one stock, as plain text."""

    title: str
    text: str


def signals_at(settings: Settings, wanted: Stage) -> list[Signal]:
    """The signals that are set to a stage, or to a later one."""
    stages = settings.signals.items()
    return [signal_named(name) for name, stage in stages if has_reached(stage, wanted)]


def shown_readings(
    store: Store,
    settings: Settings,
    market: str,
    day: date,
    codes: Sequence[str],
    language: Language,
) -> dict[str, list[Reading]]:
    """The day's readings by code, of the signals that are shown and did not fail its checks."""
    readings: dict[str, list[Reading]] = {}
    notes = runs.notes(store, market, day)
    failed = {note.figures["signal"] for note in notes if note.kind == UNVERIFIED}
    for signal in signals_at(settings, "shown"):
        from meigara.signals.tables import SIGNAL_TABLES  # it loads numpy

        if signal.name in failed:
            continue
        words = signal.wording[language]
        for row in store.daily.read(
            SIGNAL_TABLES[signal.name], market, day, codes=codes
        ).to_dicts():
            reading = Reading(words["title"], signal.describe(row, words))
            readings.setdefault(row["code"], []).append(reading)
    return readings
