"""The stocks that match a formula, as `meigara screen` gives them, and saving it under a name."""

import json

from meigara.pages.origins import origins_of
from meigara.render.page import Block, Link, Notice, Page, Text
from meigara.render.wording import Wording
from meigara.rotation.nights import stored_nights
from meigara.screening.formulas.names import FUNCTIONS
from meigara.screening.screens.page import offered_names, screen_page
from meigara.screening.screens.result import run_screen
from meigara.screening.screens.saving import save_screen
from meigara.screening.screens.screen import (
    DEFAULT_RANK_BY,
    FAULTS,
    Screen,
    ScreenError,
    examples,
    find_screen,
)
from meigara.settings import Settings
from meigara.settings.markets import MARKET_IDS
from meigara.web.address import Address
from meigara.web.view import Button, Field, Form, Paging, View, with_blocks
from meigara.web.visit import Visit
from meigara.workspace import Workspace

_MOST_STOCKS = 1_000_000


def show(visit: Visit) -> View:
    """A fault in a formula is told under the form, which keeps what was typed."""
    address, words, settings = visit.address, visit.words, visit.workspace.settings
    title, paging, download, error = words("dashboard.page.screen"), None, "", ""
    try:
        screen, day = _typed(settings, address), address.day("date")
        question = ("screen", day, *map(address.get, ("formula", "rank_by", "top")))
        result = visit.remembered(
            question, lambda: run_screen(visit.context, screen, day, stored_nights(visit.context))
        )
    except FAULTS as fault:
        error = fault.worded(words)
        page = Page(title, words, [Notice(Text(error, is_outside=True))])
    else:
        paging = Paging.of(address, result.picked.height)
        page = screen_page(result, words, paging.part, origins_of(visit.context, result))
        page = with_blocks(page, [_saved(visit)])
        download = words("dashboard.download", count=paging.count) if paging.count else ""
    form = Form(
        [
            *screen_fields(words, words("page.all")),
            Field("name", words("dashboard.screen.name"), "name"),
        ],
        [
            Button(words("dashboard.show"), "screen"),
            Button(words("dashboard.page.backtest"), "backtest"),
            Button(words("dashboard.screen.save"), "screen", writes=True),
        ],
        fixed={"market": visit.market},
        names=names_to_offer(visit),
        is_live=True,
    )
    return View(
        page,
        form=form,
        shortcuts=saved_screens(visit, "screen"),
        paging=paging,
        download=download,
        error=error,
    )


def post(workspace: Workspace, address: Address) -> Link:
    """Save the screen for the market that it was seen in, as `screen --save --market` does."""
    screen, market = _typed(workspace.settings, address), address.chosen("market", MARKET_IDS)
    name, replaced = save_screen(workspace, address.get("name", ""), screen, market)
    old = json.dumps(replaced, ensure_ascii=False, default=str) if replaced else None
    return address.changed(saved=name, replaced=old)


def typed_top(address: Address) -> int | None:
    """How many stocks were asked for, if any number was."""
    top = address.number("top")
    if "top" in address and (top is None or top % 1):
        raise ScreenError("top")
    return None if top is None else int(min(top, _MOST_STOCKS))


def screen_fields(words: Wording, default_top: str) -> list[Field]:
    """The boxes for a screen."""
    condition, hint = words("dashboard.screen.formula"), words("dashboard.screen.hint")
    return [
        Field("formula", condition, "formula", hint=hint, is_wide=True),
        Field("rank_by", words("dashboard.screen.rank_by"), "formula", hint=DEFAULT_RANK_BY),
        Field("top", words("dashboard.screen.top"), "number", hint=default_top),
    ]


def names_to_offer(visit: Visit) -> dict[str, str]:
    """Every name and function of a formula, with its label."""
    functions = {f"{name}(": visit.words(f"dashboard.function.{name}") for name in FUNCTIONS}
    return offered_names(visit.workspace.settings, visit.words) | functions


def saved_screens(visit: Visit, page: str) -> dict[str, Link]:
    """A link that fills in the boxes, for each of the user's screens and then each example."""
    own, links = visit.workspace.settings.screens, {}
    for name, table in {**own, **examples(), **own}.items():
        if table.get("market") in (None, visit.market):
            parts = {"formula": table.get("where"), "name": name if name in own else None}
            links[name] = Link(page, parts | {key: table.get(key) for key in ("rank_by", "top")})
    return links


def _typed(settings: Settings, address: Address) -> Screen:
    """`formula` may be a saved screen's name."""
    return find_screen(settings, address.get("formula"), address.get("rank_by"), typed_top(address))


def _saved(visit: Visit) -> Block:
    words, name, old = visit.words, visit.address.get("saved"), visit.address.get("replaced")
    if name not in visit.workspace.settings.screens:
        return None
    said = words.joined(
        words("screen.saved", name=name), old and words("screen.replaced", table=old)
    )
    return Notice(said, is_warning=False)
