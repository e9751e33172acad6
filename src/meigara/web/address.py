"""What the reader has chosen. All of it is in the address, so any view can be bookmarked."""

import math
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from typing import TypeVar
from urllib.parse import urlencode

from meigara.render.page import Link
from meigara.web.routes import ROUTES, Route

# These hold from page to page. Any other part belongs to one page.
KEPT = ("market", "date", "language")
# These are of one answer, and no link or form passes them on.
PASSING = ("from_row", "format", "saved", "replaced")
_UNITS = {"%": 1, "万": 1e4, "億": 1e8}
_Option = TypeVar("_Option")


class Address(dict[str, str]):
    """The parts of a query that are not empty. A value that makes no sense gives the default."""

    @classmethod
    def of(cls, parts: Iterable[tuple[str, str]]) -> "Address":
        """Of a part that is given twice, the last counts."""
        return cls({name: text.strip() for name, text in dict(parts).items() if text.strip()})

    @property
    def route(self) -> Route:
        return ROUTES[self.chosen("page", ROUTES)]

    def chosen(self, name: str, options: Iterable[_Option]) -> _Option:
        """The option that a part names, or else the first."""
        offered = list(options)
        return next((each for each in offered if str(each) == self.get(name)), offered[0])

    def number(self, name: str) -> float | None:
        """A number from 0 up, in either width, as in `1,200`, `3%` (which is 3) or `30万`."""
        text = unicodedata.normalize("NFKC", self.get(name, "")).replace(",", "")
        with suppress(ValueError):
            number = float(text[:-1]) * _UNITS[text[-1]] if text[-1:] in _UNITS else float(text)
            return number if 0 <= number < math.inf else None
        return None

    def day(self, name: str) -> date | None:
        with suppress(ValueError):
            return date.fromisoformat(self.get(name, ""))
        return None

    def changed(self, **parts: object) -> Link:
        """This page from its first row, with some parts changed. None removes one."""
        return Link(self.route.name, {**self, **dict.fromkeys(PASSING), **parts})

    def href(self, link: Link) -> str | None:
        """Where a link leads, in the same market, day and language unless it names others."""
        if link.page not in ROUTES:
            return None
        parts = {"page": link.page} | {name: self.get(name) for name in KEPT} | {**link.query}
        return "/?" + urlencode({name: x for name, x in parts.items() if x not in (None, "")})
