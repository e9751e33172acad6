"""The dashboard's pages, in the order of the menu."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Literal


@dataclass(frozen=True)
class Route:
    """The page `?page=NAME`. It is `views/NAME.py`, and `dashboard.page.NAME` is its label.

    Attributes
    ----------
    needs
        Without a completed `night`, or `prices`, in the market, it says how to get them instead.
    is_dated
        It is of one day, which the reader can choose.
    """

    name: str
    menu: Literal["investor", "machinery", None] = "investor"
    needs: Literal["night", "prices", "store"] = "night"
    is_dated: bool = True

    @property
    def view(self) -> ModuleType:
        """Loaded when first asked for, so that the server starts quickly."""
        return import_module(f"meigara.web.views.{self.name}")


ROUTES = {
    route.name: route
    for route in (
        Route("today"),
        Route("portfolio", needs="prices"),
        Route("screener"),
        Route("results"),
        Route("screen", needs="prices"),
        Route("backtest", needs="prices", is_dated=False),
        Route("filings", needs="store"),
        Route("relations"),
        Route("scorecard", is_dated=False),
        Route("stock", menu=None),
        Route("runs", "machinery", needs="store", is_dated=False),
        Route("costs", "machinery", needs="store", is_dated=False),
        Route("gate", "machinery", is_dated=False),
    )
}
