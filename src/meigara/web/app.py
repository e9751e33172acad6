"""The dashboard's frame: which page, of which market and day, in which language.

The settings and the store are opened afresh for every drawing and only to read, so a new night
shows at the next click, and nothing stays open in between.
"""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import get_args

import streamlit as st

from meigara.errors import MeigaraError
from meigara.pages.stored_day import StoredDay
from meigara.render.wording import Wording
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.settings.report import Language
from meigara.sources.market_data import has_prices
from meigara.storage import runs
from meigara.storage.access import MarketContext, reading
from meigara.storage.store import Store
from meigara.web import operations, relations, scorecard, screener, stock, today
from meigara.web.screen import Screen
from meigara.workspace import Workspace

_OF_A_DAY: dict[str, Callable[[Screen, MarketContext, StoredDay], None]] = {
    "today": today.show,
    "screener": screener.show_stocks,
    "results": screener.show_results,
    "stock": stock.show,
    "relations": relations.show,
}
_OF_ALL_DAYS: dict[str, Callable[[Screen, MarketContext], None]] = {
    "scorecard": scorecard.show_scorecard,
    "gate": scorecard.show_gate,
    "costs": operations.show_costs,
    "runs": operations.show_runs,
}
PAGES = (*_OF_A_DAY, *_OF_ALL_DAYS)
# Streamlit would fetch one of its own icons from a font service.
_ICON = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<rect width="32" height="32" rx="7" fill="#23487c"/>
<path d="M9 24v-6m7 6V13m7 11V8" stroke="#fff" stroke-width="4" stroke-linecap="round"/></svg>"""
_FRAME = """<style>
[data-testid=stHeader] { display: none; }
[data-testid=stMainBlockContainer] { max-width: 76rem; padding: 0.4rem 1rem 3rem; }
[data-testid=stVegaLiteChart] {
  border-radius: 10px; background: light-dark(#ffffff, #1b212b);
  box-shadow: inset 0 0 0 1px light-dark(#e2ded4, #2d3542);
}
</style>"""


def show(home: Path) -> None:
    """Draw the page that the browser's address asks for."""
    st.set_page_config("Meigara", _ICON, layout="wide")
    st.html(_FRAME)
    address = st.query_params.to_dict()
    language = address.get("language")
    overrides = {"report": {"language": language}} if language in get_args(Language) else {}
    screen = Screen(address, Wording("en", "USD"))
    try:
        workspace = Workspace.load(home, overrides)
        screen = Screen(address, Wording(workspace.settings.report.language, "USD"))
        if not Store.exists(workspace.data_dir):
            _header(screen, [], None)
            steps = ("init", "data", "run", "demo")
            return screen.html("start", home=home, market="jp", steps=steps, run=None)
        with reading(workspace) as store:
            _show_page(screen, workspace, store)
    except MeigaraError as error:
        screen.html("error", error=error)


def _show_page(asked: Screen, workspace: Workspace, store: Store) -> None:
    priced = [market for market in MARKET_IDS if has_prices(store, market)]
    priced.sort(key=lambda market: runs.latest_completed(store, market) is None)
    context = MarketContext(
        workspace, store, workspace.market(asked.chosen("market", [*priced, *MARKET_IDS]))
    )
    screen = Screen(asked.address, Wording(asked.words.language, context.market.currency))
    page, own = screen.chosen("page", PAGES), runs.between(store, context.market.id)
    days = [run.date for run in reversed(own) if run.status == "completed"]

    _header(screen, priced, context.market.id)
    if not days and not (own and page in ("costs", "runs")):
        steps = ("run", "replay") if context.market.id in priced else ("data", "run", "demo")
        last = own[-1] if own else None
        notes = runs.notes(store, last.market, last.date) if last else []
        cause = next((note for note in notes if last and note.message == last.cause), None)
        place = context.market.id
        screen.html("start", home=workspace.home, market=place, steps=steps, run=last, cause=cause)
    elif page in _OF_ALL_DAYS:
        _OF_ALL_DAYS[page](screen, context)
    else:
        day = _choose_day(screen, days)
        _OF_A_DAY[page](screen, context, StoredDay.of(store, context.market, context.settings, day))


def _header(screen: Screen, markets: list[MarketId], market: MarketId | None) -> None:
    page = screen.chosen("page", PAGES)
    screen.title(screen.say(f"page.{page}"))
    tabs = [each for each in PAGES if each != "stock"]
    screen.html("header", tabs=tabs, page=page, markets=markets, market=market)


def _choose_day(screen: Screen, days: list[date]) -> date:
    """Draw the search box and the list of days. With no day chosen, the page follows the latest."""
    by_text = {"": days[0]} | {str(day): day for day in days[1:]}
    asked, chosen = screen.address.get("date"), screen.chosen("date", list(by_text))

    def named(text: str) -> str:
        return text or screen.say("latest", day=days[0])

    with st.container(horizontal=True, wrap=False):
        screen.search()
        screen.widget(
            st.selectbox,
            "date",
            chosen,
            label=screen.words("column.date"),
            options=list(by_text),
            format_func=named,
            label_visibility="collapsed",
            width=190,
        )
    if asked not in (None, chosen, str(days[0])):
        screen.html("unknown_day", asked=asked)
    return by_text[chosen]
