"""The reading tool that gives amounts held. No profile has it until the user adds it."""

from meigara.assistant.tools import Day, Json, Paged, Scope, outside, tool
from meigara.pages.portfolio import portfolio_data, read_portfolio
from meigara.settings.markets import MARKET_IDS


class _Portfolio(Paged):
    date: Day | None = None


def portfolio(scope: Scope, asked: _Portfolio) -> Json:
    """What the person holds: each position's value, weight, day and gain in its own currency, what
    needs attention, and the return beside the index. It is confidential: tell only the person."""
    markets = [asked.market] if asked.market else [m for m in MARKET_IDS if m in scope.markets]
    found = read_portfolio([scope.context(market) for market in markets], asked.date)
    data = portfolio_data(found, scope.workspace.settings.report.language)
    for market in data["markets"]:
        market["themes"] = outside(market["themes"]) if market["themes"] else []
    # It may quote a model's tripwire, or a filer's name.
    data["attention"] = [each | {"text": outside(each["text"])} for each in data["attention"]]
    return data | asked.page("positions", data["positions"], dict)


TOOLS = (tool("read", _Portfolio, portfolio),)
