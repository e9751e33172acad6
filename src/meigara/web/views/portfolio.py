"""What the user holds, as `meigara portfolio` gives it."""

from meigara.pages.portfolio import portfolio_page, read_portfolio
from meigara.storage.access import MarketContext
from meigara.web.view import View
from meigara.web.visit import Visit


def show(visit: Visit) -> View:
    """Every market, the chosen one first. It needs prices, and no night."""
    day, language = visit.address.day("date"), visit.words.language
    markets = map(visit.workspace.market, dict.fromkeys([visit.market, *visit.markets]))
    contexts = [MarketContext(visit.workspace, visit.store, market) for market in markets]
    found = visit.remembered(("portfolio", day, language), lambda: read_portfolio(contexts, day))
    return View(portfolio_page(found, language, visit.address.get("format") or "json"))
