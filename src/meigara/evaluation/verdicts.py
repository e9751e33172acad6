"""Writing down what became of each chosen stock."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from meigara import clock
from meigara.evaluation import evaluations, own_rubric, timing
from meigara.evaluation.dossier import Dossier
from meigara.evaluation.evaluations import Made
from meigara.evaluation.results import Assessment, Evaluation
from meigara.evaluation.rubric import Rubric, business_score
from meigara.evaluation.rules import scoring
from meigara.evaluation.rules.measures import measure
from meigara.rotation import selections
from meigara.settings.evaluator import Track
from meigara.storage.access import MarketContext


@dataclass(frozen=True)
class Provenance:
    """Who made an assessment, from what, and in which words."""

    backend: str
    model: str | None
    prompt_version: str
    retries: int
    given: Mapping[str, Any]
    reply: str


@dataclass(frozen=True)
class Verdicts:
    """The selection of one day and track, to be settled stock by stock."""

    context: MarketContext
    track: Track
    day: date
    is_first_pass: bool = False

    @cached_property
    def rubric(self) -> Rubric:
        return own_rubric.load_rubric(self.context.workspace.home)

    def settle(
        self,
        code: str,
        status: selections.Status,
        cause: str | None = None,
        message: str | None = None,
    ) -> None:
        place = (self.context.store, self.context.market.id, self.track, self.day)
        selections.settle(*place, code, status, cause, message)

    def nothing_to_go_on(self, code: str) -> None:
        """Count it as failed, so that it does not take a slot again every night."""
        self.settle(code, "failed", "no_data", "There are no statement figures to evaluate.")

    def by_rules(self, dossiers: Iterable[Dossier]) -> None:
        """Score stocks by `rules`, and store that."""
        words = self.context.words
        version, made = self.rubric.rules_version, []
        for dossier in dossiers:
            if measures := measure(dossier):
                assessment = scoring.assess(measures, self.rubric, words)
                reply = json.dumps(assessment.scores)
                origin = Provenance("rules", None, version, 0, measures, reply)
                made.append(self._made(dossier, assessment, origin))
            else:
                self.nothing_to_go_on(dossier.code)
        if made:
            self._store(made)

    def keep(self, dossier: Dossier, assessment: Assessment, origin: Provenance) -> None:
        """Store an assessment as the stock's evaluation."""
        self._store([self._made(dossier, assessment, origin)])

    @cached_property
    def _expires_on(self) -> date:
        days = self.context.settings.rotation.expires_after_days
        return self.context.market.calendar.shift(self.day, days)

    def _made(self, dossier: Dossier, assessment: Assessment, origin: Provenance) -> Made:
        """Add up, grade and date an assessment."""
        calendar, now = self.context.market.calendar, clock.now()
        score, by_model = business_score(assessment.scores), self.track == "model"
        evaluation = Evaluation(
            market=self.context.market.id,
            date=self.day,
            track=self.track,
            code=dossier.code,
            backend=origin.backend,
            model=origin.model,
            prompt_version=origin.prompt_version,
            **assessment.scores,
            business_score=score,
            baseline_score=scoring.baseline(dossier, self.rubric) if by_model else None,
            grade=self.rubric.grade(score),
            confidence=assessment.confidence,
            retries=origin.retries,
            summary=assessment.summary,
            catalysts=assessment.catalysts,
            risks=assessment.risks,
            known_from=timing.known_from(calendar, self.day, now)
            if by_model or self.is_first_pass
            else self.day,
            expires_on=self._expires_on,
            entered_on=None,
            received_at=now,
            is_first_pass=self.is_first_pass,
        )
        return Made(evaluation, assessment.grounds, origin.given, origin.reply)

    def _store(self, made: Sequence[Made]) -> None:
        store, codes = self.context.store, [each.evaluation.code for each in made]
        with store.database.transaction():
            own_rubric.remember(store, self.rubric)
            evaluations.add(store, made)
            selections.mark_evaluated(store, self.context.market.id, self.track, self.day, codes)
