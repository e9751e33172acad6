"""The rubric, and the sums that code makes from its scores."""

import math
import tomllib
from collections.abc import Collection, Mapping
from functools import cache
from importlib.resources import files

from pydantic import Field

from meigara.settings.section import SettingsTable

CATEGORIES = ("moat", "growth", "profitability", "financial_strength", "management")
DEDUCTION = "risk_deduction"
# Each measure of a category: the figure that earns nothing, and the one that earns everything.
Scales = dict[str, tuple[float, float]]


class Anchor(SettingsTable):
    """What the scores from `lowest` up to the next anchor mean."""

    lowest: int = Field(alias="from")
    text: str


class Category(SettingsTable):
    """A question, scored from 0 to `points`. Its anchors run from the highest down."""

    points: int
    question: str
    anchors: tuple[Anchor, ...]


class Deduction(SettingsTable):
    """Points that `rules` takes off when a measure is past a limit."""

    measure: str
    points: int
    below: float = -math.inf
    above: float = math.inf


class Kind(SettingsTable):
    """The scales that replace the usual ones for a kind of company, and deductions it is spared."""

    scales: dict[str, Scales]
    spared: tuple[str, ...] = ()


class Rules(SettingsTable):
    """How the `rules` backend turns statement figures into the rubric's scores."""

    version: str
    scales: dict[str, Scales]
    deductions: dict[str, Deduction]
    kinds: dict[str, Kind]

    def suited_to(self, kinds: Collection[str]) -> "Rules":
        """The scales and deductions for a company of these kinds."""
        own = [kind for name, kind in self.kinds.items() if name in kinds]
        scales = self.scales | {name: each for kind in own for name, each in kind.scales.items()}
        spared = {name for kind in own for name in kind.spared}
        deductions = {name: each for name, each in self.deductions.items() if name not in spared}
        return self.model_copy(update={"scales": scales, "deductions": deductions})


class Rubric(SettingsTable):
    """`config/rubric.toml`. `categories` holds the five and then the risk deduction."""

    version: str
    grades: dict[str, int]
    categories: dict[str, Category]
    rules: Rules

    def grade(self, score: float) -> str:
        """The best grade whose lower limit the score reaches."""
        return max((limit, name) for name, limit in self.grades.items() if score >= limit)[1]

    def as_text(self) -> str:
        """The rubric as the scorer reads it."""
        lines = []
        for name, category in self.categories.items():
            lines += ["", f"### {name} (0 to {category.points})", category.question]
            highest = category.points
            for anchor in category.anchors:
                span = f"{anchor.lowest}-{highest}" if highest > anchor.lowest else str(highest)
                lines.append(f"- {span}: {anchor.text}")
                highest = anchor.lowest - 1
        return "\n".join(lines).strip()


@cache
def rubric() -> Rubric:
    """The shipped rubric."""
    text = (files("meigara.config") / "rubric.toml").read_text(encoding="utf-8")
    return Rubric.model_validate(tomllib.loads(text))


def business_score(scores: Mapping[str, int]) -> float:
    """The sum of the five categories less the risk deduction, at least 0."""
    return float(max(0, sum(scores[name] for name in CATEGORIES) - scores[DEDUCTION]))
