"""The rubric, and the sums that code makes from its scores."""

import math
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from pydantic import Field

from meigara.settings.section import SettingsTable

CATEGORIES = ("moat", "growth", "profitability", "financial_strength", "management")
DEDUCTION = "risk_deduction"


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


class Rules(SettingsTable):
    """How the `rules` backend turns statement figures into the rubric's scores."""

    version: str
    financial_sectors: str
    scales: dict[str, dict[str, tuple[float, float]]]
    deductions: dict[str, Deduction]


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
