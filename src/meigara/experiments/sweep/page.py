"""A sweep's result."""

import json
from collections.abc import Sequence
from datetime import date

from meigara.experiments.sweep.grid import Changes
from meigara.experiments.sweep.judging import SweepResult
from meigara.learning.periods import Estimate
from meigara.learning.scorecard.text import figure, interval
from meigara.render.page import Cell, Column, Page, Table, Text
from meigara.render.wording import Wording

_FORMATS = {"trial": "d", "tuning": "+.3f", "held_out": "figure", "edge": "+.2%", "changes": ""}


def sweep_page(
    changes: Sequence[Changes], held_out_from: date, comparison: SweepResult, words: Wording
) -> Page:
    """The table of trials, and the verdict on the one that the tuning period picked."""
    best, gain = comparison.results[0], comparison.gain
    rows: list[list[Cell]] = [
        [
            result.number,
            result.tuning_ic.mean,
            _estimate(result.held_out_ic, words),
            result.held_out_edge.mean,
            _described(changes[result.number]) or words("sweep.unchanged"),
        ]
        for result in comparison.results
    ]
    verdict = words.joined(
        words("sweep.gain", gain=str(_estimate(gain, words)), periods=gain.periods),
        words(f"sweep.verdict.{gain.verdict}"),
    )
    picked = words("sweep.picked", trial=best.number, count=len(changes), day=held_out_from)
    return Page(
        words("sweep.title"),
        words,
        [
            Table([Column(key, words(f"sweep.{key}"), x) for key, x in _FORMATS.items()], rows),
            words.joined(picked, verdict if best.number else words("sweep.keep")),
            Text(words("sweep.caution"), "muted"),
        ],
    )


def _described(changes: Changes) -> str:
    said = (f"{name} = {json.dumps(value).removesuffix('.0')}" for name, value in changes.items())
    return ", ".join(said)


def _estimate(estimate: Estimate, words: Wording) -> Text:
    spread = "" if estimate.low is None else interval(estimate, "ic", words)
    return Text(figure(estimate.mean, "ic"), value=estimate.mean, aside=spread)
