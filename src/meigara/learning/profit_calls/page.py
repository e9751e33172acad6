"""The model's calls on the scorecard."""

from meigara.learning.profit_calls.skill import LEAST_OF_EACH, Skill
from meigara.render.page import Card, Chart, Column, Section, Series, Table, Text, Tone
from meigara.render.wording import Wording

_TONES: dict[str, Tone] = {"better": "good", "worse": "bad"}


def answer_card(found: Skill, words: Wording) -> Card:
    """The question, and what the results allow one to say."""
    figures = vars(found) | {"least": LEAST_OF_EACH}
    measured = None if found.verdict == "too_early" else words("calls.measured", **figures)
    badge = Text(words(f"calls.badge.{found.verdict}"), _TONES.get(found.verdict, "warning"))
    said = words.joined(words(f"calls.verdict.{found.verdict}", **figures), measured)
    return Card(words("calls.question"), [said], badge)


def evidence_section(found: Skill, words: Wording) -> Section:
    """How often each probability came true."""
    formats = {"said": "percent", "came_true": "percent", "calls": "count"}
    columns = [Column(key, words(f"calls.{key}"), form) for key, form in formats.items()]
    points = [(round(100 * band.said), band.came_true) for band in found.bands]
    series = [
        Series(words("calls.perfect"), [(0, 0.0), (100, 1.0)]),
        Series(words("calls.came_true"), points, "points"),
    ]
    blocks = [
        words("calls.about"),
        Chart(words("calls.chart"), series, "percent") if points else None,
        Table(columns, [[band.said, band.came_true, band.calls] for band in found.bands]),
    ]
    return Section("calls", words("calls.title"), blocks)
