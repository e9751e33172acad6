"""The gate in sentences."""

from meigara.learning.gate.checklist import Gate, Line
from meigara.learning.scorecard.text import Unit, figure
from meigara.render.wording import Wording

_UNITS: dict[str, Unit] = {"ic_ahead": "ic", "top_return": "return", "hit_rate": "share"}


def gate_line(line: Line, words: Wording) -> tuple[str, str, str]:
    """A line of the checklist as its verdict, its claim and its figure."""
    figures = dict(line.figures)
    if "learned" in figures:
        unit = _UNITS[line.name]
        figures |= {name: figure(figures[name], unit) for name in ("learned", "fixed")}
    key = f"gate.line.{line.name}"
    has_figure = None not in line.figures.values()
    detail = words(f"{key}.figure", **figures) if has_figure else words("gate.no_figure")
    if line.verdict == "fail" and f"{key}.fault" in words:
        detail = words.joined(detail, words(f"{key}.fault", **figures))
    return words(f"gate.verdict.{line.verdict}"), words(f"{key}.claim", **figures), detail


def gate_outcome(gate: Gate, words: Wording) -> str:
    """Whether the gate is open, and by how many lines it is not."""
    verdicts = [line.verdict for line in gate.lines]
    failed, waiting = verdicts.count("fail"), verdicts.count("wait")
    state = "open" if gate.is_open else "early" if waiting else "closed"
    return words(f"gate.{state}", failed=failed, waiting=waiting, lines=len(verdicts))


def gate_advice(gate: Gate, words: Wording) -> list[str]:
    """The setting to change, and how to go back."""
    if_applied, if_not = ("applied_open", "apply") if gate.is_open else ("applied", "hold")
    advice = if_applied if gate.is_applied else if_not
    return [
        *([] if gate.is_enabled else [words("gate.disabled")]),
        words(f"gate.{advice if gate.is_configured else 'other_track'}"),
        words("gate.go_back"),
    ]
