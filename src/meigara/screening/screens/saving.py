"""Saving a screen under a name."""

import unicodedata
from typing import Any, NamedTuple

from meigara.screening.screens.screen import DEFAULT_RANK_BY, NAME, Screen, ScreenError, named
from meigara.settings.editing import change_table
from meigara.workspace import Workspace


class Saved(NamedTuple):
    """The name that a screen now has, and the table that it replaced, which may be empty."""

    name: str
    replaced: dict[str, Any]


def save_screen(
    workspace: Workspace,
    name: str,
    screen: Screen,
    market: str | None = None,
    *,
    digest: bool | None = None,
) -> Saved:
    """Write `[screens.NAME]`. One of that name is replaced, and keeps its `digest` unless told."""
    name = unicodedata.normalize("NFKC", name).strip()
    if not NAME.fullmatch(name):
        raise ScreenError("name", name=name[:60])
    if (known := named(workspace.settings, name)) in workspace.settings.screens:
        name = str(known)
    table = {
        "where": screen.where.text if screen.where else "",
        "rank_by": None if screen.rank_by.text == DEFAULT_RANK_BY else screen.rank_by.text,
        "top": screen.top,
        "market": market or screen.market,
    } | ({} if digest is None else {"digest": digest})
    return Saved(name, change_table(workspace.home, ("screens", name), table))
