"""The roles of one night: their prompts, models and forms."""

import json
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Self

from meigara.evaluation import schemas
from meigara.evaluation.costs.pricing import Tariff
from meigara.evaluation.messages import Origin, Role
from meigara.evaluation.own_rubric import load_rubric
from meigara.evaluation.prompt_files import read_prompt, scoring_version
from meigara.evaluation.roles import forms
from meigara.evaluation.rubric import Rubric
from meigara.market.exchange import Market
from meigara.settings.evaluator import EvaluatorSettings, RoleName, RoleSettings
from meigara.settings.report import Language

_FORMS: dict[RoleName, type[forms.Form]] = {
    "researcher": forms.ResearchForm,
    "scorer": forms.ScoreForm,
    "extractor": forms.RelationsForm,
    "analyst": forms.AnalystForm,
    "reader": forms.ReaderForm,
    "writer": forms.NoteForm,
}
_LANGUAGES = {"en": "English", "ja": "Japanese"}


@dataclass(frozen=True)
class RoleSet:
    """How one market's stocks are to be reviewed. In one-agent mode `scorer` is the analyst."""

    settings: EvaluatorSettings
    market: Market
    language: Language
    rubric: Rubric
    searches: int
    scorer: Role
    researcher: Role | None = None
    extractor: Role | None = None
    reader: Role | None = None

    @classmethod
    def load(
        cls,
        home: Path,
        settings: EvaluatorSettings,
        market: Market,
        language: Language,
        *,
        may_search: bool,
    ) -> Self:
        """Read the prompts, a workspace's own before the shipped ones, and check the prices."""
        rubric = load_rubric(home)
        roles = [_role(name, home, settings, market, language, rubric) for name in settings.roles]
        others = {str(role.origin.role): role for role in roles[1:]}
        searches = settings.search.max_searches if may_search and settings.has_search else 0
        return cls(settings, market, language, rubric, searches, roles[0], **others)

    @classmethod
    def for_notes(
        cls,
        home: Path,
        settings: EvaluatorSettings,
        market: Market,
        language: Language,
        *,
        with_reader: bool,
    ) -> Self:
        """The writer in the scorer's place, with no search."""
        rubric = load_rubric(home)
        reader = _role("reader", home, settings, market, language, rubric) if with_reader else None
        writer = _role("writer", home, settings, market, language, rubric)
        return cls(settings, market, language, rubric, 0, writer, reader=reader)

    @property
    def tariff(self) -> Tariff:
        return Tariff(self.settings)


def _role(
    name: RoleName,
    home: Path,
    settings: EvaluatorSettings,
    market: Market,
    language: Language,
    rubric: Rubric,
) -> Role:
    own: RoleSettings = getattr(settings, name)
    Tariff(settings).price(own.model)
    schema = forms.schema_of(forms.under(_FORMS[name], rubric))
    shown = json.dumps(schemas.unbounded(schema), separators=(",", ":"))
    text, version = read_prompt(home, name, own.prompt_version)
    blanks = {
        "language": _LANGUAGES[language],
        "searches": str(settings.search.max_searches),
        "schema": f"It must fit this schema: {shown}",
    }
    if name in ("scorer", "analyst"):
        note, _ = read_prompt(home, f"calibration/{market.id}", settings.calibration_version)
        blanks |= {"rubric": rubric.as_text(), "calibration": note}
        version = scoring_version(home, settings, market.id)
    system = Template(text).safe_substitute(blanks)
    return Role(Origin(name, own.model, version), own, system, schema)
