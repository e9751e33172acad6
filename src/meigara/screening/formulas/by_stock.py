"""Many formulas, each for one stock and day.

Thousands of tripwires differ only in their numbers. So a formula's numbers become columns beside
the figures that it reads, and all the formulas of one shape are computed at once.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from meigara.screening.formulas.formula import Formula, Term
from meigara.screening.formulas.reading import Nights, formula_values
from meigara.screening.formulas.values import values
from meigara.storage.access import MarketContext


class Question(NamedTuple):
    """What a formula comes to for one stock on one day."""

    day: date
    code: str
    formula: Formula


def answers(
    context: MarketContext, questions: Sequence[Question], nights: Nights | None = None
) -> list[Any]:
    """Each question's value, in order. It is None where unknown, or the stock was not listed."""
    read: dict[Term, str] = {}
    by_shape: dict[Term, list[dict[str, Any]]] = defaultdict(list)
    shaped: dict[int, tuple[list[dict[str, Any]], dict[str, Any]]] = {}
    for at, (day, code, formula) in enumerate(questions):
        if id(formula) not in shaped:  # many stocks share a formula, whose hash is dear
            numbers: dict[str, Any] = {}
            shaped[id(formula)] = by_shape[_shape(formula.term, read, numbers)], numbers
        alike, numbers = shaped[id(formula)]
        alike.append({"at": at, "date": day, "code": code} | numbers)
    found: list[Any] = [None] * len(questions)
    if questions:
        figures = {name: Formula(name, term) for term, name in read.items()}
        days = sorted({each.day for each in questions})
        market = formula_values(context, figures, days, nights=nights)
        for shape, rows in by_shape.items():
            given = pl.DataFrame(rows).join(market, ["date", "code"])
            for at, value in values(given, {"it": Formula("", shape)})[["at", "it"]].rows():
                found[at] = value
    return found


def _shape(term: Term, read: dict[Term, str], row: dict[str, Any]) -> Term:
    """The term over given columns. Its figures are added to `read`, and its numbers to `row`."""
    is_about_text = bool(term.parts) and term.parts[0].type == "text"
    if term.kind in ("column", "rank", "sector_rank") or is_about_text:
        return Term("given", term.type, value=read.setdefault(term, f"figure {len(read)}"))
    if (term.kind, term.type) == ("constant", "number"):
        row[name := f"number {len(row)}"] = term.value
        return Term("given", "number", value=name)
    return replace(term, parts=tuple(_shape(part, read, row) for part in term.parts))
