"""A screen's result in plain sentences, for its page, the report, the digest and `explain`."""

from typing import Any

from meigara.market.fields import Column
from meigara.render.escaping import shortened
from meigara.render.names import display_name
from meigara.render.numbers import MISSING
from meigara.render.wording import Wording
from meigara.screening.formulas.formula import Formula
from meigara.screening.formulas.units import hints
from meigara.screening.screens.result import Result
from meigara.screening.screens.saved import SavedScreens
from meigara.screening.screens.screen import Screen

Row = dict[str, Any]
_LONGEST_FORMULA = 120


def stock_label(row: Row, words: Wording) -> str:
    """Code and name, with a mark if its data is in doubt."""
    named = f"{row['code']} {display_name(row['name'], row['name_en'], words.language)}"
    return words("doubt.marked", stock=named) if row["doubts"] else named


def figure_text(column: Column, value: Any, words: Wording) -> str:
    """A value of any type, in its column's format."""
    if value is None:
        return MISSING
    if isinstance(value, bool):
        return words("screen.yes" if value else "screen.no")
    if isinstance(value, str):
        return words.label(column.name, value) if column.name == "sector" else value
    return str(value) if column.unit == "date" else words.figure(value, column.format)


def screen_hints(screen: Screen, words: Wording) -> list[str]:
    """Remarks on numbers that were surely meant otherwise."""
    return list(dict.fromkeys(said for each in screen.formulas for said in hints(each, words)))


def standing(result: Result, code: str, words: Wording) -> str:
    """A stock's place on a screen, or every reason why it has none."""
    row, screen = result.row(code), result.screen
    if row is None:
        return words("filter.delisted")
    if row["place"]:
        key = "screen.why.picked" if row["is_picked"] else "screen.why.below"
        return words(key, place=row["place"], count=result.ranked, top=screen.top)
    said = [] if row["hard_pass"] else [words.label("filter", row["fail_reason"])]
    for at, condition in enumerate(screen.conditions):
        if not (held := row[f"condition {at}"]):
            kind = "unknown" if held is None else "false"
            said.append(_with_figures(kind, condition, result, row, words))
    return words.joined(*said or [_with_figures("unranked", screen.rank_by, result, row, words)])


def faults(saved: SavedScreens, words: Wording) -> dict[str, str]:
    """A sentence for each broken screen or metric, by its table's name."""
    return {
        table: words.joined(words("screen.broken", table=table), fault.worded(words))
        for table, fault in saved.broken.items()
    }


def _with_figures(kind: str, formula: Formula, result: Result, row: Row, words: Wording) -> str:
    figures = (result.figures[text] for text in formula.figures)
    shown = [
        f"{each.column.label(words.language)} {figure_text(each.column, row[each.key], words)}"
        for each in figures
    ]
    written = shortened(formula.text, _LONGEST_FORMULA)
    return words(f"screen.why.{kind}", formula=written, figures=words.listed(*shown) or MISSING)
