"""The gate's checklist."""

from meigara.learning.gate.checklist import Gate
from meigara.learning.gate.text import gate_advice, gate_line, gate_outcome
from meigara.render.page import Cell, Column, Notice, Page, Table, Text, Tone
from meigara.render.wording import Wording

_TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "wait": "warning"}


def gate_page(gate: Gate, words: Wording) -> Page:
    """The outcome, the checklist, both sets of weights, then the setting to change."""
    market, track = words.label("market", gate.market), words(f"scorecard.track.{gate.track}")
    checks: list[list[Cell]] = []
    for line in gate.lines:
        verdict, claim, detail = gate_line(line, words)
        checks += [[Text(verdict, _TONES[line.verdict]), claim], ["", Text(detail, "muted")]]
    parts = [Column(x, words(f"scorecard.series.{x}_score"), "percent") for x, _ in gate.fixed]
    weights = [
        [words(f"gate.{kind}"), *dict(each).values()]
        for kind, each in (("fixed", gate.fixed), ("learned", gate.learned))
    ]
    return Page(
        words("gate.title", market=market, track=track, day=gate.day),
        words,
        [
            Notice(gate_outcome(gate, words), is_warning=not gate.is_open),
            Table([Column("verdict", ""), Column("claim", "")], checks, words("gate.checklist")),
            Table([Column("weights", ""), *parts], weights, words("gate.weights")),
            *gate_advice(gate, words),
        ],
        data=lambda: gate,
    )
