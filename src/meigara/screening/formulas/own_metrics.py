"""The user's own metrics, as `[metrics.NAME]` defines them."""

import re
from dataclasses import dataclass

from meigara.errors import InputError
from meigara.market.fields import Column
from meigara.screening.formulas import names
from meigara.screening.formulas.errors import FormulaError
from meigara.screening.formulas.formula import Formula, parse
from meigara.screening.formulas.tokens import KEYWORDS, cleaned
from meigara.screening.formulas.units import unit_of
from meigara.screening.tables import BEFORE_SCORING
from meigara.settings import Settings

_NAME = re.compile(r"(?!\d)\w{1,40}(?<!_score)")
# A metric becomes a column of `quant_scores`, and these are the columns that it is joined with.
_BESIDE_SCORES = (
    *("market", "track", "name_en", "is_financial", "excess_return"),
    *("candidate_tier", "candidate_days", "last_evaluated_on", "next_due_on"),
)


@dataclass(frozen=True, eq=False)
class OwnMetric(Column):
    """A column that a formula gives."""

    formula: Formula


def own_formulas(settings: Settings) -> dict[str, str]:
    """The formula of each of the user's metrics, as `parse` takes them."""
    return {name: metric.formula for name, metric in settings.metrics.items()}


def own_metrics(settings: Settings) -> dict[str, OwnMetric]:
    """Those that are sound. A broken one stops nothing, unless it is used or scored."""
    read = {name: _read(settings, name) for name in settings.metrics}
    return {name: each for name, each in read.items() if isinstance(each, OwnMetric)}


def broken_metrics(settings: Settings) -> dict[str, FormulaError]:
    """What is wrong with each of the others."""
    read = {name: _read(settings, name) for name in settings.metrics}
    return {name: each for name, each in read.items() if isinstance(each, FormulaError)}


def scored_formulas(settings: Settings) -> dict[str, Formula]:
    """The formulas of those that `screening.metrics` gives a pillar. Each must be sound."""
    formulas = {}
    for name, scored in settings.screening.metrics.items():
        if name not in settings.metrics or name in names.NAMES or scored.pillar == "none":
            continue
        metric = _read(settings, name)
        if isinstance(metric, FormulaError):
            raise InputError(f"Mend [metrics.{name}], which is scored. {metric}")
        if later := [each for each in metric.formula.names if _comes_of_scoring(each)]:
            raise InputError(
                f"[metrics.{name}] reads {later[0]}, which comes from the scores, so it cannot be "
                "scored itself. Take it out of [screening.metrics], or use the figures instead."
            )
        formulas[name] = metric.formula
    return formulas


def _comes_of_scoring(name: str) -> bool:
    return name not in BEFORE_SCORING and name not in {each.name for each in names.DERIVED}


def _read(settings: Settings, name: str) -> OwnMetric | FormulaError:
    written, word = settings.metrics[name], name.lower()
    if not _NAME.fullmatch(word) or cleaned(name) != name:
        return FormulaError("metric_name", name, 0, found=name)
    others = (other.lower() for other in settings.metrics if other != name)
    taken = (*names.spellings(), *names.FUNCTIONS, *KEYWORDS, *_BESIDE_SCORES, *others)
    if word in taken or f"{word}_score" in names.NAMES:
        return FormulaError("metric_taken", name, 0, found=name)
    try:
        formula = parse(written.formula, "number", own_formulas(settings))
    except FormulaError as error:
        return error
    label = written.label or name
    return OwnMetric(name, label, label, written.unit or unit_of(formula.term), formula)
