"""A sweep's result, as text that reads well both plain and as Markdown."""

import json
from collections.abc import Iterator, Sequence
from datetime import date

from meigara.experiments.sweep.grid import Changes
from meigara.experiments.sweep.judging import SweepResult
from meigara.learning.periods import Estimate

_HEADER = ("Trial", "Tuning IC", "Held-out IC (95%)", "Held-out top edge", "Changes")
_VERDICTS = {
    "positive": "It held up. To adopt it, put its changes into meigara.toml.",
    "negative": "It did worse. Keep the present settings.",
    "unclear": "That may well be chance. Keep the present settings.",
    "too_early": "That is too few periods to tell. Hold out more days.",
}


def sweep_text(changes: Sequence[Changes], held_out_from: date, comparison: SweepResult) -> str:
    """The table of trials, and the verdict on the one that the tuning period picked."""
    best, gain = comparison.results[0], comparison.gain
    picked = f"Trial {best.number} was the best of {len(changes)} before {held_out_from}."
    verdict = (
        f"From then on, its IC less that of the present settings is {_interval(gain)}, "
        f"over {gain.periods} separate 20-day periods. {_VERDICTS[gain.verdict]}"
        if best.number
        else "It is the present settings, so there is nothing to change."
    )
    caution = (
        "The best of many trials always looks good where it was picked. Picking by the held-out "
        "figures, or sweeping again on the same days, uses them up too. Trials run on the `rules` "
        "track, and returns leave out dividends and trading costs."
    )
    return "\n\n".join(("\n".join(_table(changes, comparison)), f"{picked} {verdict}", caution))


def _table(changes: Sequence[Changes], comparison: SweepResult) -> Iterator[str]:
    rows = [
        (
            str(result.number),
            _figure(result.tuning_ic.mean),
            _interval(result.held_out_ic),
            _figure(result.held_out_edge.mean, "+.2%"),
            _described(changes[result.number]),
        )
        for result in comparison.results
    ]
    widths = [max(map(len, column)) for column in zip(_HEADER, *rows, strict=True)]
    widths[-1] = len(_HEADER[-1])  # the changes may be long, and nothing follows them
    for row in (_HEADER, ["-" * width for width in widths], *rows):
        yield "| " + " | ".join(map(str.ljust, row, widths))


def _described(changes: Changes) -> str:
    said = (f"{name} = {json.dumps(value).removesuffix('.0')}" for name, value in changes.items())
    return ", ".join(said) or "none: the present settings"


def _interval(estimate: Estimate) -> str:
    if estimate.low is None:
        return _figure(estimate.mean)
    return f"{_figure(estimate.mean)} ({_figure(estimate.low)} to {_figure(estimate.high)})"


def _figure(value: float | None, form: str = "+.3f") -> str:
    return "unknown" if value is None else format(value, form)
