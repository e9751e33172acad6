"""The reading tools that try an idea."""

from pydantic import Field

from meigara.assistant.tools import OUTSIDE, Day, InMarket, Json, Paged, Scope, tool
from meigara.experiments.backtest.figures import Request
from meigara.experiments.backtest.page import backtest_page
from meigara.experiments.backtest.running import run_backtest
from meigara.pages.origins import origins_of
from meigara.render.data import as_outline
from meigara.rotation.nights import stored_nights
from meigara.screening.formulas.tokens import MAX_LENGTH
from meigara.screening.screens.page import offered_names, screen_page, screen_rows
from meigara.screening.screens.result import run_screen
from meigara.screening.screens.screen import examples, find_screen


class _Idea(InMarket):
    formula: str | None = Field(default=None, max_length=MAX_LENGTH)
    rank_by: str | None = Field(default=None, max_length=MAX_LENGTH)
    top: int | None = Field(default=None, ge=1)


class _Screen(_Idea, Paged):
    date: Day | None = None


class _Backtest(_Idea):
    every: int = Field(default=20, description="Trading days between rebalancings.")
    cost: float = 0.001
    first: Day | None = None
    last: Day | None = None


def screen(scope: Scope, asked: _Screen) -> Json:
    """The passing stocks that match a formula or a saved screen's name, highest `rank_by` first.

    Such as: pbr < 1 and roe > ago(roe, 250) and dividend_yield >= 3% and rank(return_60) > 50.
    With no formula, it also gives the figures' names and the saved screens. It saves nothing.
    """
    settings = scope.workspace.settings
    chosen = find_screen(settings, asked.formula, asked.rank_by, asked.top)
    context = scope.context(asked.market or chosen.market)
    words = context.words
    result = run_screen(context, chosen, asked.date, stored_nights(context))
    part = slice(asked.offset, asked.offset + asked.limit)
    outline = as_outline(screen_page(result, words, part, origins_of(context, result)))
    stocks = screen_rows(result).drop("market", "date").to_dicts()
    vocabulary = {
        "names": " ".join(offered_names(settings, words)),
        "screens": [*dict.fromkeys([*settings.screens, *examples()])],
    }
    return {
        "market": result.market,
        "date": result.day,
        "remarks": outline["content"],
        "conditions": outline["conditions"]["content"][0]["rows"],
        **asked.page("stocks", stocks, dict),
        **({} if asked.formula else vocabulary),
    }


def backtest(scope: Scope, asked: _Backtest) -> Json:
    """What a screen's top 20 would have made against all passing stocks, and whether it was luck.

    Every different try is counted and makes later verdicts stricter, so do not search for a winner.
    Give the person the verdict and the warnings with any return.
    """
    chosen = find_screen(scope.workspace.settings, asked.formula, asked.rank_by, asked.top)
    context = scope.context(asked.market or chosen.market)
    request = Request(**asked.model_dump(exclude={"market"}), market=context.market.id)
    found = run_backtest(scope.workspace, scope.store, request)
    return as_outline(backtest_page(found, context.words), OUTSIDE)


TOOLS = (tool("read", _Screen, screen), tool("read", _Backtest, backtest))
