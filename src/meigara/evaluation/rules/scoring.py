"""The `rules` backend: the rubric scored from statement figures alone.

It is free, deterministic and point-in-time, and is the baseline that a model has to beat. The
scales and deductions are in `config/rubric.toml`.
"""

import math

from meigara.evaluation.dossier import Dossier, Figures
from meigara.evaluation.results import Assessment, Grounds
from meigara.evaluation.rubric import CATEGORIES, DEDUCTION, Rubric, business_score
from meigara.evaluation.rules import sentences
from meigara.evaluation.rules.measures import measure, rules_for
from meigara.evaluation.rules.tripwires import tripwires
from meigara.render.wording import Wording

_KNOWN_FOR_MEDIUM_CONFIDENCE = 2 / 3


def score(measures: Figures, rubric: Rubric) -> dict[str, int]:
    """Each category's points times the mean credit of its measures, and the risk deduction.

    A measure's credit rises in a straight line from 0 to 1 along its scale. One that is not known
    has half, so a single good figure cannot make a category perfect. Halves round up.
    """
    categories, rules = rubric.categories, rules_for(measures)
    scores = {}
    for name in CATEGORIES:
        credits = [
            min(1, max(0, (measures[each] - worst) / (best - worst))) if each in measures else 0.5
            for each, (worst, best) in rules.scales[name].items()
        ]
        credit = math.fsum(credits) / len(credits)
        scores[name] = math.floor(round(categories[name].points * credit, 9) + 0.5)
    deducted = sum(rules.deductions[name].points for name in _dangers(measures))
    return scores | {DEDUCTION: min(deducted, categories[DEDUCTION].points)}


def assess(measures: Figures, rubric: Rubric, words: Wording) -> Assessment:
    """Score and describe a company. Confidence is never high: figures show only part of it."""
    scores, scales = score(measures, rubric), rules_for(measures).scales
    asked = {name for category in scales.values() for name in category}
    is_known_enough = len(asked & measures.keys()) >= _KNOWN_FOR_MEDIUM_CONFIDENCE * len(asked)
    return Assessment(
        scores=scores,
        confidence="medium" if is_known_enough else "low",
        summary=sentences.summary(measures, scores, rubric.points, words),
        catalysts=sentences.catalysts(measures, words),
        risks=sentences.risks(measures, _dangers(measures), words),
        grounds=Grounds(
            {name: sentences.justification(measures, scales[name], words) for name in scales},
            tripwires=tripwires(measures),
        ),
    )


def baseline(dossier: Dossier, rubric: Rubric) -> float | None:
    """The `business_score` that `rules` gives a company, or None with nothing to measure."""
    measures = measure(dossier)
    return business_score(score(measures, rubric)) if measures else None


def _dangers(measures: Figures) -> list[str]:
    return [
        name
        for name, rule in rules_for(measures).deductions.items()
        if rule.measure in measures and not rule.below <= measures[rule.measure] <= rule.above
    ]
