"""The rubric, and the sums that code makes from its scores."""

import hashlib
import math
import tomllib
from collections.abc import Collection, Mapping
from functools import cache
from importlib.resources import files
from typing import Annotated, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from meigara.settings.section import SettingsTable

CATEGORIES = ("moat", "growth", "profitability", "financial_strength", "management")
DEDUCTION = "risk_deduction"
# Each measure of a category: the figure that earns nothing, and the one that earns everything.
Scales = dict[str, tuple[float, float]]
# A total weighs the business score against others that run from 0 to 100.
FULL_MARKS = 100
_Points = Annotated[int, Field(ge=0, le=FULL_MARKS)]
_Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
# Lengths stand outside the patterns, since a counted class of Unicode is slow to compile.
_Grade = Annotated[str, StringConstraints(pattern=r"^[^\s\p{C}]+$", max_length=8)]


class Anchor(SettingsTable):
    """What the scores from `lowest` up to the next anchor mean."""

    lowest: _Points = Field(alias="from")
    text: _Prose


class Category(SettingsTable):
    """A question, scored from 0 to `points`. Its anchors run from the highest down."""

    points: _Points
    question: _Prose
    anchors: tuple[Anchor, ...]

    @field_validator("anchors")
    @classmethod
    def _from_the_highest(cls, anchors: tuple[Anchor, ...]) -> tuple[Anchor, ...]:
        return tuple(sorted(anchors, key=lambda anchor: -anchor.lowest))

    @model_validator(mode="after")
    def _every_score_has_one_anchor(self) -> Self:
        starts = [anchor.lowest for anchor in self.anchors]
        if 0 not in starts:
            raise ValueError("one anchor must have from = 0")
        if len(set(starts)) < len(starts):
            raise ValueError(f"two anchors have from = {max(starts, key=starts.count)}")
        if starts[0] > self.points:
            raise ValueError(f"an anchor has from = {starts[0]}, above the {self.points} points")
        return self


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
    """A `rubric.toml`. `categories` holds the five and then the risk deduction."""

    version: str = Field(pattern=r"^\w[\w.-]*$", max_length=40, coerce_numbers_to_str=True)
    grades: dict[_Grade, _Points]
    categories: dict[str, Category]
    rules: Rules

    @field_validator("grades")
    @classmethod
    def _every_score_has_one_grade(cls, grades: dict[str, int]) -> dict[str, int]:
        limits = list(grades.values())
        if 0 not in limits:
            raise ValueError("the lowest grade must begin at 0")
        if len(set(limits)) < len(limits):
            raise ValueError(f"two grades begin at {max(limits, key=limits.count)}")
        return dict(sorted(grades.items(), key=lambda grade: -grade[1]))

    @field_validator("categories")
    @classmethod
    def _are_the_six(cls, given: dict[str, Category]) -> dict[str, Category]:
        names = (*CATEGORIES, DEDUCTION)
        if unknown := [name for name in given if name not in names]:
            raise ValueError(
                f"{unknown[0]!r:.40} is none of {', '.join(names)}. The names are fixed, so put "
                "your question under the nearest"
            )
        if missing := [name for name in names if name not in given]:
            raise ValueError(
                f"{', '.join(missing)} must be given. One that you do not use has 0 points"
            )
        if (total := sum(given[name].points for name in CATEGORIES)) != FULL_MARKS:
            raise ValueError(f"the points before {DEDUCTION} add up to {total}, not {FULL_MARKS}")
        return {name: given[name] for name in names}

    @property
    def points(self) -> dict[str, int]:
        """The most that each category gives, or that the deduction takes."""
        return {name: category.points for name, category in self.categories.items()}

    @property
    def is_own(self) -> bool:
        """Whether it differs from the shipped one."""
        return self != shipped_rubric()

    @property
    def label(self) -> str:
        """Its part of an evaluation's version, as `rubric-v1` or `rubric-own@3fa9c2d1`.

        The hash is of what it says, so a comment, an order or an encoding makes no new version.
        """
        if not self.is_own:
            return f"rubric-{self.version}"
        said = f"{self.as_text()}{self.grades}"
        return f"rubric-{self.version}@{hashlib.sha256(said.encode()).hexdigest()[:8]}"

    @property
    def rules_version(self) -> str:
        """The `prompt_version` of the evaluations that today's rules make."""
        return f"rules-{self.rules.version}" + (f"+{self.label}" if self.is_own else "")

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
def shipped_rubric() -> Rubric:
    """The rubric of a workspace that has none of its own."""
    text = (files("meigara.config") / "rubric.toml").read_text(encoding="utf-8")
    return Rubric.model_validate(tomllib.loads(text))


def business_score(scores: Mapping[str, int]) -> float:
    """The sum of the five categories less the risk deduction, at least 0."""
    return float(max(0, sum(scores[name] for name in CATEGORIES) - scores[DEDUCTION]))
