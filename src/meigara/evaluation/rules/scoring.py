"""The `rules` backend: the rubric scored from statement figures alone.

It is free, deterministic and point-in-time, and is the baseline that a model has to beat. The
scales and deductions are in `config/rubric.toml`.
"""

import math
import re
from collections.abc import Iterable

from meigara.evaluation.dossier import Dossier, Figures, growth, share
from meigara.evaluation.results import Assessment, Grounds
from meigara.evaluation.rubric import CATEGORIES, DEDUCTION, business_score, rubric
from meigara.evaluation.rules import sentences
from meigara.render.wording import Wording

_FROM_TRAILING = (
    *("roe", "operating_margin", "equity_ratio", "accruals"),
    *("sales_growth", "profit_growth", "forecast_growth"),
)
_NOT_FOR_FINANCIALS = ("equity_ratio", "cash_flow_to_liabilities", "accruals")
_KNOWN_FOR_MEDIUM_CONFIDENCE = 10


def measure(dossier: Dossier) -> Figures:
    """The measures that can be worked out for a company. The others are left out."""
    trailing = dossier.figures.get("trailing", {})
    found = {name: trailing.get(name) for name in _FROM_TRAILING}
    found |= _over_the_years(dossier.years) | _against_the_balance_sheet(dossier)
    # Cash flow above a loss is no sign of sound profit.
    if trailing.get("net_income_ttm", 0) < 0:
        found["accruals"] = None
    if re.search(rubric().rules.financial_sectors, dossier.sector, re.IGNORECASE):
        found |= dict.fromkeys(_NOT_FOR_FINANCIALS)
        # A lender earns little on its assets by nature, but a loss is still a loss.
        if (found["return_on_assets"] or 0) >= 0:
            found["return_on_assets"] = None
    return {name: round(value, 4) for name, value in found.items() if value is not None}


def score(measures: Figures) -> dict[str, int]:
    """Each category's points times the mean credit of its measures, and the risk deduction.

    A measure's credit rises in a straight line from 0 to 1 along its scale. A category with no
    known measure gets half. Halves round up.
    """
    categories, rules = rubric().categories, rubric().rules
    scores = {}
    for name in CATEGORIES:
        credit = _mean(
            min(1, max(0, (measures[measured] - worst) / (best - worst)))
            for measured, (worst, best) in rules.scales[name].items()
            if measured in measures
        )
        points = categories[name].points * (0.5 if credit is None else credit)
        scores[name] = math.floor(round(points, 9) + 0.5)
    deducted = sum(rules.deductions[name].points for name in _dangers(measures))
    return scores | {DEDUCTION: min(deducted, categories[DEDUCTION].points)}


def assess(measures: Figures, words: Wording) -> Assessment:
    """Score and describe a company. Confidence is never high: figures show only part of it."""
    scores, dangers = score(measures), _dangers(measures)
    justifications = {
        name: sentences.listing(measures, scales, words)
        for name, scales in rubric().rules.scales.items()
    }
    return Assessment(
        scores=scores,
        confidence="medium" if len(measures) >= _KNOWN_FOR_MEDIUM_CONFIDENCE else "low",
        summary=sentences.summary(measures, scores, words),
        catalysts=sentences.catalysts(measures, words),
        risks=sentences.risks(dangers, words),
        grounds=Grounds(justifications),
    )


def version() -> str:
    """The `prompt_version` of the evaluations that today's rules make."""
    return f"rules-{rubric().rules.version}"


def baseline(dossier: Dossier) -> float | None:
    """The `business_score` that `rules` gives a company, or None with nothing to measure."""
    measures = measure(dossier)
    return business_score(score(measures)) if measures else None


def _dangers(measures: Figures) -> list[str]:
    return [
        name
        for name, rule in rubric().rules.deductions.items()
        if rule.measure in measures and not rule.below <= measures[rule.measure] <= rule.above
    ]


def _over_the_years(years: list[Figures]) -> dict[str, float | None]:
    def series(name: str) -> list[float]:
        return [year[name] for year in years if name in year]

    roe = series("roe")
    factors = [1 + change for change in series("sales_growth") if change > -1]
    surprises = (
        growth(year.get("net_income"), year.get("first_forecast_net_income")) for year in years
    )
    return {
        "average_roe": _mean(roe),
        "roe_change": roe[-1] - roe[0] if len(roe) > 1 else None,
        "lowest_operating_margin": min(series("operating_margin"), default=None),
        "sales_cagr": math.prod(factors) ** (1 / len(factors)) - 1 if factors else None,
        "profitable_years": _mean(profit > 0 for profit in series("net_income")),
        # Clipped, so that one year with a forecast near zero cannot decide it.
        "forecast_delivery": _mean(min(0.5, max(-0.5, by)) for by in surprises if by is not None),
    }


def _against_the_balance_sheet(dossier: Dossier) -> dict[str, float | None]:
    trailing = dossier.figures.get("trailing", {})
    sheets = [each for each in dossier.figures.values() if "equity_ratio" in each]
    sheet = sheets[-1] if sheets else {}
    assets = sheet.get("total_assets")
    liabilities = assets - sheet["equity"] if assets else None
    return {
        "return_on_assets": share(trailing.get("net_income_ttm"), assets),
        "cash_flow_to_liabilities": share(trailing.get("operating_cash_flow_ttm"), liabilities),
    }


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return sum(listed) / len(listed) if listed else None
