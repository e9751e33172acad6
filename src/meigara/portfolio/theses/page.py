"""Theses and tripwires in words."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from meigara.market.fields import Column
from meigara.portfolio.theses.theses import Thesis
from meigara.portfolio.theses.tripwires import Tripwire
from meigara.render.page import Block, Bullets, Card, Line, Link, Page, Section, Text
from meigara.render.wording import Wording
from meigara.screening.formulas import names
from meigara.screening.formulas.errors import FormulaError
from meigara.screening.formulas.formula import parse
from meigara.screening.formulas.units import hints


def fired_sentence(tripwire: Tripwire, words: Wording) -> Text:
    """Whose tripwire fired, in its author's own words, with that day's figures."""
    author = "user" if tripwire.thesis else tripwire.track
    said = words(f"tripwire.fired.{author}", text=_text(tripwire, words), formula=tripwire.formula)
    return Text(words.joined(said, _figures(tripwire, words)), is_outside=author == "model")


def stock_section(
    theses: Sequence[Thesis], tripwires: Sequence[Tripwire], day: date, words: Wording
) -> Section:
    """A stock's theses, and the tripwires of its evaluation. With neither, it shows nothing."""
    blocks: list[Block] = []
    for thesis in theses:
        blocks += [Text(thesis.text, "strong"), _states(thesis.tripwires, day, words)]
    if of_evaluation := [each for each in tripwires if not each.thesis]:
        blocks += [words("tripwire.of_evaluation"), _states(of_evaluation, day, words)]
    return Section("theses", words("thesis.title" if theses else "tripwire.title"), blocks)


def theses_page(
    found: Sequence[tuple[str, str, Thesis, Wording]], own: Mapping[str, str], words: Wording
) -> Page:
    """Every thesis, given with its market, its stock's label and that market's wording."""
    cards = [
        Card(
            Text(label, link=Link.stock(market, thesis.code)),
            [
                thesis.text,
                _states(thesis.tripwires, date.max, wording),
                *(said for each in thesis.tripwires for said in remarks(each, own, wording)),
            ],
            figure=wording("thesis.number", number=thesis.id, day=thesis.date),
        )
        for market, label, thesis, wording in found
    ]
    return Page(
        words("thesis.title"),
        words,
        cards or [words("thesis.none")],
        data=lambda: [_as_data(market, thesis) for market, _, thesis, _ in found],
    )


def remarks(tripwire: Tripwire, own: Mapping[str, str], words: Wording) -> list[str]:
    """What keeps a user's tripwire from doing what was meant."""
    try:
        return hints(parse(tripwire.formula, "truth", own), words)
    except FormulaError as error:
        return [error.worded(words)]


def _states(tripwires: Sequence[Tripwire], day: date, words: Wording) -> Bullets:
    def state(each: Tripwire) -> Line:
        what = Text(each.formula, is_outside=each.track == "model")
        if not each.thesis:
            what = Text(_text(each, words), aside=what, is_outside=what.is_outside)
        if not each.fired_on:
            return what, Text(words("tripwire.not_fired"), "label")
        if each.cleared_on and each.cleared_on <= day:
            return what, Text(words("tripwire.cleared", day=each.cleared_on), "label")
        badge = Text(words("tripwire.fired_on", day=each.fired_on), "warning")
        return what, badge, _figures(each, words)

    return Bullets([state(each) for each in tripwires])


def _text(tripwire: Tripwire, words: Wording) -> str:
    """The rules' sentences are named after the figure with which their formula begins."""
    key = f"tripwire.rules.{tripwire.formula.partition(' ')[0]}"
    return words(key) if tripwire.track == "rules" and key in words else tripwire.text


def _figures(tripwire: Tripwire, words: Wording) -> str:
    def shown(figure: Mapping[str, Any]) -> str:
        name = figure["name"]
        known = names.NAMES.get(names.spellings().get(name.lower(), ""))
        column = known or Column(name, name, name, figure["unit"])
        return f"{column.label(words.language)} {words.figure(figure['value'], column.format)}"

    listed = words.listed(*map(shown, tripwire.figures or ()))
    return words("tripwire.figures", figures=listed) if listed else ""


def _as_data(market: str, thesis: Thesis) -> dict[str, object]:
    unless = [
        {"formula": each.formula, "fired_on": each.fired_on, "cleared_on": each.cleared_on}
        for each in thesis.tripwires
    ]
    about = {"id": thesis.id, "market": market, "code": thesis.code, "date": thesis.date}
    return about | {"text": thesis.text, "unless": unless}
