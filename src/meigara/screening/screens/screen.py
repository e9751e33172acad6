"""From what a user typed or saved to a checked screen."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import ValidationError

from meigara.errors import InputError
from meigara.render.wording import ENGLISH, Wording
from meigara.screening.formulas import names
from meigara.screening.formulas.errors import FormulaError
from meigara.screening.formulas.formula import Formula, parse
from meigara.screening.formulas.own_metrics import own_formulas
from meigara.settings import Settings
from meigara.settings.markets import MarketId
from meigara.settings.names import letters
from meigara.settings.screens import ScreenSettings

DEFAULT_RANK_BY = "quant_score"
NAME = re.compile(r"\w[\w-]{0,39}")


class ScreenError(InputError):
    """A fault outside the formulas. `kind` names its sentence under `<group>.error`."""

    group = "screen"

    def __init__(self, kind: str, /, **figures: object) -> None:
        self.kind, self.figures = kind, figures
        super().__init__(self.worded(ENGLISH))

    def worded(self, words: Wording) -> str:
        return words.joined(
            words(f"{self.group}.error.{self.kind}", **self.figures),
            words("formula.nearest", **self.figures) if self.figures.get("nearest") else None,
        )


FAULTS = (FormulaError, ScreenError)


@dataclass(frozen=True)
class Screen:
    """The passing stocks for which `where` holds, the highest `rank_by` first, `top` at most.

    `name`, `market` and `digest` are those of the saved screen or example that it came from.
    """

    where: Formula | None
    rank_by: Formula
    top: int | None = None
    name: str | None = None
    market: MarketId | None = None
    digest: bool = False

    @property
    def conditions(self) -> tuple[Formula, ...]:
        return self.where.conditions if self.where else ()

    @property
    def formulas(self) -> tuple[Formula, ...]:
        return (self.where, self.rank_by) if self.where else (self.rank_by,)

    @property
    def needs_night(self) -> bool:
        return any(formula.needs_night for formula in self.formulas)


def find_screen(
    settings: Settings,
    text: str | None = None,
    rank_by: str | None = None,
    top: int | None = None,
    *,
    default_top: int | None = None,
) -> Screen:
    """The screen that `text` names or spells out. With no text, every passing stock matches.

    `rank_by` and `top` win over a saved screen's own, and those over `default_top`. Raises one of
    `FAULTS`, each of which can be `worded` in the reader's language.
    """
    text, tables = (text or "").strip(), examples() | settings.screens
    name = named(settings, text)
    written = _checked(name, tables[name]) if name is not None else ScreenSettings(where=text)
    if top is not None and top < 1:
        raise ScreenError("top")
    own = own_formulas(settings)
    try:
        where = parse(written.where, "truth", own) if written.where.strip() else None
    except FormulaError as error:
        if name or error.kind != "unknown_name" or not NAME.fullmatch(text):
            raise
        meant = names.nearest(text.lower(), [*tables])
        raise ScreenError("unknown", name=text, nearest=meant, names=[*tables]) from None
    order = (rank_by or "").strip() or written.rank_by.strip() or DEFAULT_RANK_BY
    length = top or written.top or default_top
    return Screen(where, parse(order, "number", own), length, name, written.market, written.digest)


def named(settings: Settings, text: str) -> str | None:
    """The saved screen, or else the example, that a text names, whatever its case and width."""
    known = [*settings.screens, *examples()]
    if text in settings.screens:
        return text
    alike = (name for name in known if NAME.fullmatch(text) and letters(name) == letters(text))
    return next(alike, None)


@cache
def examples() -> dict[str, dict[str, Any]]:
    """The shipped screens. They are in a report only once they are saved."""
    return tomllib.loads((files(__package__) / "examples.toml").read_text(encoding="utf-8"))


def _checked(name: str, table: dict[str, Any]) -> ScreenSettings:
    try:
        return ScreenSettings.model_validate(table)
    except ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][0])
        if fault["type"] != "extra_forbidden":
            raise ScreenError("value", name=name, key=key, cause=fault["msg"]) from None
        meant = names.nearest(key.lower(), [*ScreenSettings.model_fields])
        raise ScreenError("key", name=name, key=key, nearest=meant) from None
