"""What kind of quantity a formula gives, and the numbers in it that look like another kind."""

from collections.abc import Iterator

from meigara.market.fields import Unit
from meigara.render.wording import Wording
from meigara.screening.formulas import names
from meigara.screening.formulas.formula import Formula, Term
from meigara.screening.formulas.syntax import COMPARISONS
from meigara.screening.formulas.tokens import number, tokens

_KEEPING_THE_UNIT = ("+", "-", "negative", "abs", "min", "max")


def unit_of(term: Term) -> Unit:
    """A name's unit, `score` for a rank, and the one that a sum's parts share. Else `number`."""
    if term.kind == "column":
        return names.NAMES[str(term.value)].unit
    if term.kind in ("rank", "sector_rank"):
        return "score"
    units = {unit_of(part) for part in term.parts if _constant(part) is None}
    return units.pop() if term.kind in _KEEPING_THE_UNIT and len(units) == 1 else "number"


def hints(formula: Formula, words: Wording) -> list[str]:
    """Remarks on `roe > 8`, which asks for 800%, and on `rank(roe) > 80%`, which asks for 0.8."""
    percentages = {
        number(token.text)
        for token in tokens(formula.text, names.spellings())
        if token.kind == "number" and "%" in token.text
    }
    said = []
    for figure, limit in _limits(formula.term):
        unit, is_percentage = unit_of(figure), abs(limit) in percentages
        # A price may well double, but nothing yields 100%.
        is_large = abs(limit) > 1 or (limit == 1 and str(figure.value).endswith(("yield", "roe")))
        if unit == "fraction" and is_large and not is_percentage:
            said.append(words("formula.hint.percent", number=f"{limit:g}", means=limit))
        elif unit == "score" and is_percentage and 0 < limit <= 1:
            said.append(words("formula.hint.score", number=f"{limit * 100:g}", means=f"{limit:g}"))
    return list(dict.fromkeys(said))


def _limits(whole: Term) -> Iterator[tuple[Term, float]]:
    """Each thing that is compared with a number, and that number."""
    for term, _ in whole.walk():
        if term.kind in COMPARISONS:
            for figure, other in (term.parts, term.parts[::-1]):
                if (limit := _constant(other)) is not None:
                    yield figure, limit


def _constant(term: Term) -> float | None:
    if term.kind == "negative" and (inner := _constant(term.parts[0])) is not None:
        return -inner
    return term.value if term.kind == "constant" and isinstance(term.value, float) else None
