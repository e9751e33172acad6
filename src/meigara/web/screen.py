"""What a page draws with.

All that the reader has chosen lives in the address, so that any view can be bookmarked.

No stored text goes to a Streamlit element that reads Markdown. It goes through `Screen.html`, whose
templates escape it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Generic, TypeVar
from urllib.parse import parse_qsl, urlencode

import streamlit as st
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from meigara.pages import sentences
from meigara.pages.company import explanation_text
from meigara.pages.morning import overview
from meigara.render.escaping import printable
from meigara.render.wording import Wording

# These hold from page to page. Any other part of the address belongs to one page.
_KEPT = ("market", "date", "language")
_ROWS_A_PAGE = 50
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Page(Generic[_Item]):
    """Some rows of a long list: `size` at most, from `start` on, of `count` in all."""

    items: Sequence[_Item]
    start: int
    count: int
    size: int


@dataclass(frozen=True)
class Screen:
    """One drawing of the page that `address` asks for."""

    address: Mapping[str, str]
    words: Wording

    def say(self, key: str, /, **figures: object) -> str:
        """One of the dashboard's own sentences."""
        return self.words(f"dashboard.{key}", **figures)

    def chosen(self, name: str, options: Sequence[_Item]) -> _Item:
        """The option that the address names, or else the first."""
        return next((each for each in options if str(each) == self.address.get(name)), options[0])

    def number(self, name: str) -> float | None:
        """The number that the address gives, unless it is negative or no number at all."""
        try:
            number = float(self.address.get(name, ""))
        except ValueError:
            return None
        return number if 0 <= number < math.inf else None

    def page_of(self, items: Sequence[_Item]) -> Page[_Item]:
        """The rows that begin at the address's `from`, or the first ones."""
        start = int(self.number("from") or 0)
        start = start if start < len(items) else 0
        return Page(items[start : start + _ROWS_A_PAGE], start, len(items), _ROWS_A_PAGE)

    def link(self, page: str, **parts: object) -> str:
        """The address of a page, for the same market, day and language."""
        return _query({"page": page} | {name: self.address.get(name) for name in _KEPT} | parts)

    def changed(self, **parts: object) -> str:
        """This address with some parts changed. None removes one."""
        return _query({**self.address, "from": None, **parts})

    def title(self, text: str) -> None:
        """Name the browser's tab, and so a bookmark."""
        st.set_page_config(f"{text} · Meigara")

    def html(self, template: str, /, style: str = "dashboard", **context: object) -> None:
        """Draw a template, once a page. In it `t` translates, `n` formats, and `screen` links."""
        shared = {"screen": self, "t": self.words, "n": self.words.numbers}
        body = _templates().get_template(f"{template}.html.j2").render(shared | context)
        block = st.components.v2.component(style, css=_style(style), js=_asset("block.js"))
        block(
            key=template,
            data={"html": body, "language": self.words.language},
            on_link_change=lambda: _go(st.session_state[template]["link"]),
        )

    def widget(self, draw: Callable[..., Any], name: str, value: object, **options: Any) -> None:
        """Draw a widget that shows `value`, and puts a new one into the address as `name`."""
        key = f"widget_{name}"
        st.session_state[key] = value
        draw(
            key=key, on_change=lambda: _go(self.changed(**{name: st.session_state[key]})), **options
        )

    def search(self) -> None:
        """A box that leads to the page of any stock."""

        def find() -> None:
            if text := st.session_state["search"].strip():
                _go(self.link("stock", code=text))
            st.session_state["search"] = ""

        label = self.words("browse.search")
        st.text_input(
            label,
            key="search",
            on_change=find,
            placeholder=label,
            label_visibility="collapsed",
            icon=":material/search:",
        )


def _query(parts: Mapping[str, object]) -> str:
    return "?" + urlencode({name: part for name, part in parts.items() if part not in (None, "")})


def _go(link: str | None) -> None:
    if link:
        st.query_params.from_dict(dict(parse_qsl(link.removeprefix("?"))))


@cache
def _templates() -> Environment:
    """The dashboard's templates, then the report's. Ours has a `shell` that embeds their pages."""
    packages = __package__, "meigara.pages.morning", "meigara.learning.scorecard", "meigara.render"
    loader = ChoiceLoader(list(map(PackageLoader, packages)))
    templates = Environment(
        loader=loader,
        finalize=lambda value: printable(value) if type(value) is str else value,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.globals.update(
        explanation_text=explanation_text, overview=overview, sentences=sentences
    )
    return templates


@cache
def _style(name: str) -> str:
    """A style sheet with those of the report that it includes, fitted to a block's shadow tree."""
    sheets = _templates().get_template(f"{name}.css").render()
    return sheets.replace(":root", ":host").replace("html[lang", "main[lang")


@cache
def _asset(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")
