"""The nightly check of tripwires.

1. An evaluation's new tripwire is set if it parses, uses no price, and was false on the day on
   which it was given. Otherwise it is dropped.
2. One that is set fires on the day on which it turns true. It can fire again once it has been
   false. While it is unknown, it stays as it was.
3. One that reads a total or a tier waits until the day is ranked. Before that no stock has either.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import Any

import polars as pl

from meigara.portfolio.theses import tripwires
from meigara.portfolio.theses.tripwires import Status, Tripwire
from meigara.screening.formulas.by_stock import Answers, Question
from meigara.screening.formulas.errors import FormulaError
from meigara.screening.formulas.formula import Formula, Type, parse
from meigara.screening.formulas.names import PRICE_FREE
from meigara.screening.formulas.own_metrics import own_formulas
from meigara.screening.formulas.units import unit_of
from meigara.screening.tables import QUANT_SCORES
from meigara.storage import runs
from meigara.storage.access import MarketContext


def changed_stocks(context: MarketContext, days: Sequence[date]) -> dict[date, list[str]]:
    """For each day but the first, the stocks whose steady figures are not as on the day before.

    A run of many days so checks few tripwires on most of them.
    """
    if len(days) < 2:
        return {}
    rows = context.store.daily.read(
        QUANT_SCORES, context.market.id, days[0], days[-1], columns=("date", "code", *PRICE_FREE)
    )
    figures = pl.col("figures")
    changed = (
        rows.select("date", "code", figures=rows.select(PRICE_FREE).hash_rows())
        .filter(figures.ne_missing(figures.shift().over("code")), pl.col("date") > days[0])
        .group_by("date")
        .agg("code")
    )
    return {day: [] for day in days[1:]} | dict(changed.iter_rows())


def check_tripwires(
    context: MarketContext,
    day: date,
    changed: Collection[str] | None,
    answers: Answers,
    *,
    is_ranked: bool = True,
) -> bool:
    """Set the new tripwires, and fire those that turned true. It is safe to repeat.

    Returns whether any was left for a check after the day's ranking.
    """
    store, market, own = context.store, context.market.id, own_formulas(context.settings)
    found = tripwires.to_check(store, market, context.track, day, changed)
    if not found:
        return False
    formulas = {each.id: _formula(each, own) for each in found}
    waiting = {key for key, each in formulas.items() if each and each.needs_night and not is_ranked}
    found = [each for each in found if each.id not in waiting]
    readable = [(each, formula) for each in found if (formula := formulas[each.id])]
    new = [(each, formula) for each, formula in readable if each.status == "given"]
    asked = [Question(each.given_on, each.code, formula) for each, formula in new]
    asked += [Question(day, each.code, formula) for each, formula in readable]
    truths = answers.to(asked)
    when_given = {each.id: truth for (each, _), truth in zip(new, truths, strict=False)}
    settled = [
        (each, _status(formulas[each.id], when_given.get(each.id)), _is_steady(each.formula))
        for each in found
        if each.status == "given"
    ]
    dropped = {each.id for each, status, _ in settled if status != "set"}

    with store.database.transaction():
        tripwires.settle(store, settled)
        turned = []
        for (each, formula), truth in zip(readable, truths[len(new) :], strict=True):
            if each.id in dropped or truth is None or truth == each.is_true(day):
                continue
            if truth:
                turned.append((each, formula))
            else:
                tripwires.clear(store, each, day)
        for (each, _), figures in zip(turned, _figures(day, turned, own, answers), strict=True):
            tripwires.fire(store, each, day, figures)
        _note(context, day, [each for each in found if each.thesis and not formulas[each.id]])
        if dropped and context.track != "rules":
            note = runs.Note.of("tripwires_dropped", {"count": len(dropped)}, "info")
            runs.set_notes(store, market, day, "dropped tripwires", [note])
    return bool(waiting)


def _formula(tripwire: Tripwire, own: Mapping[str, str]) -> Formula | None:
    """A model does not know the user's metrics. One that a thesis uses may since have gone."""
    return _parsed(tripwire.formula, "truth", *(own.items() if tripwire.thesis else ()))


@lru_cache(maxsize=10_000)
def _parsed(text: str, expect: Type | None, *own: tuple[str, str]) -> Formula | None:
    with suppress(FormulaError):
        return parse(text, expect, dict(own))
    return None


def _status(formula: Formula | None, when_given: bool | None) -> Status:
    if formula is None:
        return "unreadable"
    if formula.uses_price:
        return "uses_price"
    return "set" if when_given is False and formula.names else "not_false"


@lru_cache(maxsize=10_000)
def _is_steady(text: str) -> bool:
    """Whether only the stock's own statements can move an evaluation's formula."""
    formula = _parsed(text, "truth")
    if formula is None or formula.days_back != {0}:
        return False
    is_ranked = any(term.kind.endswith("rank") for term, _ in formula.term.walk())
    return not is_ranked and {*formula.names} <= {*PRICE_FREE}


def _figures(
    day: date, turned: Sequence[tuple[Tripwire, Formula]], own: Mapping[str, str], answers: Answers
) -> list[list[dict[str, Any]]]:
    """For each tripwire, the numbers that its formula names."""
    asked = [
        (at, Question(day, tripwire.code, figure))
        for at, (tripwire, formula) in enumerate(turned)
        for figure in (_parsed(text, None, *own.items()) for text in formula.figures)
        if figure and figure.term.type == "number"
    ]
    found: list[list[dict[str, Any]]] = [[] for _ in turned]
    values = answers.to([question for _, question in asked])
    for (at, (*_, figure)), value in zip(asked, values, strict=True):
        found[at].append({"name": figure.text, "unit": unit_of(figure.term), "value": value})
    return found


def _note(context: MarketContext, day: date, broken: Sequence[Tripwire]) -> None:
    """Only their number is said, since a run's notes may be shared."""
    if broken:
        note = runs.Note.of("thesis_broken", {"count": len(broken)})
        runs.set_notes(context.store, context.market.id, day, "tripwires", [note])
