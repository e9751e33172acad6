"""The simple tripwires that the rules give."""

import math

from meigara.evaluation.dossier import Figures
from meigara.evaluation.results import Tripwire
from meigara.render.wording import ENGLISH

_MARGIN_KEPT = 0.75
_SHRINKING = -0.05


def tripwires(measures: Figures) -> tuple[Tripwire, ...]:
    """A quarter of the margin goes, growing sales shrink, or a profit turns to a loss."""
    formulas = {}
    if (margin := math.floor(100 * _MARGIN_KEPT * measures.get("operating_margin", 0))) > 0:
        formulas["operating_margin"] = f"< {margin}%"
    if measures.get("sales_growth", 0) > 0:
        formulas["sales_growth"] = f"< {_SHRINKING:.0%}"
    if measures.get("roe", 0) > 0:
        formulas["core_roe"] = "< 0"
    return tuple(
        Tripwire(ENGLISH(f"tripwire.rules.{name}"), f"{name} {limit}")
        for name, limit in formulas.items()
    )
