"""Many formulas, each for one stock and day.

Thousands of tripwires differ only in their numbers. So a formula's numbers become columns beside
the figures that it reads, and all the formulas of one shape are computed at once.
"""

from collections import ChainMap, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, NamedTuple, TypeVar

import polars as pl

from meigara.screening.formulas.formula import Formula, Term
from meigara.screening.formulas.reading import Nights, formula_values
from meigara.screening.formulas.values import values
from meigara.storage.access import MarketContext

_Item = TypeVar("_Item")
_TYPES = {"number": pl.Float64, "truth": pl.Boolean, "text": pl.String, "date": pl.Date}


class Question(NamedTuple):
    """What a formula comes to for one stock on one day."""

    day: date
    code: str
    formula: Formula


@dataclass(frozen=True)
class _Shaped:
    """A formula as the number of its shape, the numbers of its figures, and its own numbers."""

    shape: int
    figures: list[int]
    numbers: list[float]


class Answers:
    """The values of formulas. Each figure is read once for all of a run's `days`."""

    def __init__(
        self, context: MarketContext, days: Sequence[date] = (), nights: Nights | None = None
    ) -> None:
        self._context, self._days, self._nights = context, days, nights
        # A term's hash is dear, so each shape and figure goes by its place in these.
        self._shapes: list[Term] = []
        self._figures: list[Formula] = []
        self._shaped: dict[str, _Shaped] = {}
        self._read: dict[tuple[int, date], pl.DataFrame] = {}

    def to(self, questions: Sequence[Question]) -> list[Any]:
        """Each one's value, in order. It is None where unknown, or the stock was not listed."""
        asked = [(day, code, self._shape_of(formula)) for day, code, formula in questions]
        known = self._values({(each, day) for day, _, shaped in asked for each in shaped.figures})
        by_shape: dict[int, dict[int, list[Any]]] = defaultdict(dict)
        for at, (day, code, shaped) in enumerate(asked):
            with suppress(KeyError):
                figures = [known[each, day][code] for each in shaped.figures]
                by_shape[shaped.shape][at] = figures + shaped.numbers
        found: dict[int, Any] = {}
        for number, rows in by_shape.items():
            if rows:
                found |= dict(
                    zip(rows, _computed(self._shapes[number], rows.values()), strict=True)
                )
        return [found.get(at) for at in range(len(asked))]

    def _shape_of(self, formula: Formula) -> _Shaped:
        if formula.text not in self._shaped:
            figures: list[Formula] = []
            numbers: list[float] = []
            shape = _place_in(self._shapes, _shape(formula.term, figures, numbers))
            read = [_place_in(self._figures, each) for each in figures]
            self._shaped[formula.text] = _Shaped(shape, read, numbers)
        return self._shaped[formula.text]

    def _values(self, wanted: set[tuple[int, date]]) -> dict[tuple[int, date], dict[str, Any]]:
        """By figure and day, each listed stock's value."""
        missing = wanted - self._read.keys()
        # A total or a tier comes only with its own night.
        of_nights = {each for each in missing if self._figures[each[0]].needs_night}
        self._read |= self._tables(missing - of_nights, self._days)
        tables = ChainMap(self._tables(of_nights), self._read)
        return {
            each: dict(zip(*(column.to_list() for column in tables[each]), strict=True))
            if each in tables
            else {}
            for each in wanted
        }

    def _tables(
        self, wanted: set[tuple[int, date]], further_days: Sequence[date] = ()
    ) -> dict[tuple[int, date], pl.DataFrame]:
        if not wanted:
            return {}
        figures = {f"figure {number}": self._figures[number] for number, _ in wanted}
        days = sorted({*further_days, *(day for _, day in wanted)})
        rows = formula_values(self._context, figures, days, nights=self._nights)
        return {
            (number, day): of_day["code", f"figure {number}"]
            for (day,), of_day in rows.partition_by("date", as_dict=True).items()
            for number in {number for number, _ in wanted}
        }


def _shape(term: Term, figures: list[Formula], numbers: list[float]) -> Term:
    """The term over given columns. What they stand for is added to `figures` and `numbers`."""
    is_about_text = bool(term.parts) and term.parts[0].type == "text"
    if term.kind in ("column", "rank", "sector_rank") or is_about_text:
        figures.append(Formula("", term))
        return Term("given", term.type, value=f"figure {len(figures):03}")
    if term.kind == "constant" and isinstance(term.value, float):
        numbers.append(term.value)
        return Term("given", "number", value=f"number {len(numbers):03}")
    return replace(term, parts=tuple(_shape(part, figures, numbers) for part in term.parts))


def _computed(shape: Term, rows: Collection[Sequence[Any]]) -> list[Any]:
    """A shape's value for each row, which has its figures and then its numbers."""
    if shape.kind == "given":
        return [row[0] for row in rows]
    given = sorted((str(x.value), _TYPES[x.type]) for x, _ in shape.walk() if x.kind == "given")
    columns = zip(given, zip(*rows, strict=True), strict=True)
    table = pl.DataFrame([pl.Series(name, each, kind) for (name, kind), each in columns])
    table = table if given else pl.DataFrame(height=len(rows))
    return values(table, {"it": Formula("", shape)})["it"].to_list()


def _place_in(known: list[_Item], item: _Item) -> int:
    if item not in known:
        known.append(item)
    return known.index(item)
