"""Running a backtest on a workspace. Its one write is the record that it was tried."""

import json
from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl

from meigara.experiments.backtest.figures import (
    DEFAULT_TOP,
    Backtest,
    BacktestError,
    Curve,
    Request,
)
from meigara.experiments.backtest.measuring import Contest, schedules
from meigara.learning.simulation import trials
from meigara.learning.simulation.curves import performance
from meigara.learning.simulation.engine import MAX_COST, Frictions
from meigara.learning.simulation.reading import has_delistings, read_panel
from meigara.rotation.nights import nights_as_known
from meigara.screening.features import LOOKBACK_DAYS
from meigara.screening.screens.picks import screened
from meigara.screening.screens.screen import Screen, ScreenError, find_screen
from meigara.settings.markets import MARKET_IDS
from meigara.storage import runs
from meigara.storage.access import MarketContext
from meigara.storage.store import Store
from meigara.workspace import Workspace

MAX_EVERY = 2500
_ROWS_AT_A_TIME = 1_500_000
# An index that is older than this at either end does not cover the backtest.
_INDEX_LATE_DAYS = 5


def run_backtest(workspace: Workspace, store: Store, request: Request) -> Backtest:
    """Run and record a backtest. Raises one of `FAULTS`, each of which can be `worded`."""
    _check(request)
    screen = find_screen(
        workspace.settings, request.formula, request.rank_by, request.top, default_top=DEFAULT_TOP
    )
    context = _market(workspace, store, request.market or screen.market)
    contest = _contest(context, screen, request)
    days, market = contest.panel.days, context.market
    trial = _trial(market.id, screen, request)
    tried, is_recorded = trials.record(store, trial)
    return Backtest(
        id=trial.id,
        request=request,
        screen=screen,
        market=market.id,
        days=days,
        rebalancings=len(contest.own.rebalancings),
        portfolio=contest.curve(contest.own),
        without_dividends=contest.curve(contest.without_dividends()),
        equal_weight=contest.curve(contest.whole),
        index_name=market.index,
        index=_index(context, days),
        evidence=contest.evidence(context.settings.learning.min_periods, tried, is_recorded),
        caveats=contest.caveats(not has_delistings(context, days[0], days[-1])),
        holdings=contest.holdings(),
        trades=contest.trades(),
    )


def _check(request: Request) -> None:
    if not 1 <= request.every <= MAX_EVERY:
        raise BacktestError("every", most=MAX_EVERY)
    if not 0 <= request.cost <= MAX_COST:
        raise BacktestError("cost", most=MAX_COST)
    if not 0 <= request.delisting_loss <= 1:
        raise BacktestError("delisting_loss")
    if request.first and request.last and request.first >= request.last:
        raise BacktestError("order", first=request.first, last=request.last)


def _market(workspace: Workspace, store: Store, asked: str | None) -> MarketContext:
    """The market asked for, or else the first that has prices."""
    for market in MARKET_IDS:
        context = MarketContext(workspace, store, workspace.market(market))
        if asked in (None, market) and context.as_of(date.max).first_price_day():
            return context
    raise BacktestError("no_prices")


def _days(context: MarketContext, screen: Screen, request: Request) -> list[date]:
    """By default, from when the scores have a year of prices, or else over the stored nights."""
    calendar, stored = context.market.calendar, context.as_of(date.max)
    oldest = stored.first_price_day() or date.max
    newest = stored.latest_priced_day() or oldest
    is_long = calendar.days_between(oldest, newest) >= 2 * LOOKBACK_DAYS
    first, last = calendar.shift(oldest, LOOKBACK_DAYS) if is_long else oldest, newest
    if screen.needs_night:
        nights = [x.date for x in runs.between(context.store, context.market.id) if x.ranked_by]
        if not nights:
            raise ScreenError("no_night", first=oldest, last=newest)
        first, last = nights[0], calendar.shift(nights[-1], 1)
    elif request.last and request.last <= first:
        first = oldest
    days = calendar.days(max(request.first or first, oldest), min(request.last or last, newest))
    if len(days) < 2:
        raise BacktestError("no_days", first=oldest, last=newest)
    return days


def _contest(context: MarketContext, screen: Screen, request: Request) -> Contest:
    days = _days(context, screen, request)
    rows = _passing(context, screen, days[:-1])
    if rows.is_empty():
        raise BacktestError("none_pass", first=days[0], last=days[-1])
    if request.first is None:
        # Until then the screen may lack its figures, and cash would pass for its choice.
        first = min(rows.filter("is_picked")["date"].head(1), default=days[0])
        days, rows = days[days.index(first) :], rows.filter(pl.col("date") >= first)
    panel = read_panel(context, days, rows["code"].unique().to_list())
    rows, every_day = panel.placed(rows), range(len(days) - 1)
    own = rows.filter(pl.col("day") % request.every == 0)
    sectors = np.zeros((len(schedules(len(days), request.every)[0]), panel.companies.height), int)
    numbers = own["sector"].rank("dense").fill_null(0)
    sectors[own["day"].to_numpy() // request.every, own["stock"].to_numpy()] = numbers.to_numpy()
    return Contest(
        panel,
        panel.by_day(rows.filter("is_picked"), every_day),
        panel.by_day(rows, every_day),
        sectors,
        request.every,
        Frictions(request.cost, request.delisting_loss),
    )


def _passing(context: MarketContext, screen: Screen, days: Sequence[date]) -> pl.DataFrame:
    """`date, code, sector, is_picked` of each passing stock, read in parts to bound the memory."""
    stocks = context.as_of(days[-1]).listings()["code"].n_unique()
    # A part without a stored night would be refused.
    size = len(days) if screen.needs_night else max(1, _ROWS_AT_A_TIME // max(stocks, 1))
    return pl.concat(
        screened(context, screen, days[start : start + size], nights_as_known(context))
        .filter(hard_pass=1)
        .select("date", "code", "sector", "is_picked")
        for start in range(0, len(days), size)
    )


def _index(context: MarketContext, days: Sequence[date]) -> Curve | None:
    """The index, bought like the picks at the second day's open, or else at the first close."""
    earliest = context.market.calendar.shift(days[0], -_INDEX_LATE_DAYS)
    latest = context.market.calendar.shift(days[-1], -_INDEX_LATE_DAYS)
    levels = context.as_of(days[-1]).indexes([context.market.index], earliest)
    levels = levels.filter(pl.col("close") > 0)
    if levels.is_empty() or levels["date"][0] > days[0] or levels["date"][-1] < latest:
        return None
    closes = pl.DataFrame({"date": days}).join_asof(levels.sort("date"), on="date")["close"]
    opens = levels.filter(pl.col("open") > 0, date=days[1])["open"]
    equity = np.append(1, closes[1:].to_numpy() / (opens[0] if len(opens) else closes[0]))
    return Curve(equity, performance(days, equity))


def _trial(market: str, screen: Screen, request: Request) -> trials.Trial:
    """Formulas count by their meaning, so another spelling or a saved name is no new try.

    Its hash is stored, so the way in which the meaning is written must not change.
    """
    rules = (screen.top, request.every, float(request.cost), float(request.delisting_loss))
    terms = [str(each.term) for each in screen.formulas]
    meaning = json.dumps([market, terms, rules, request.first, request.last], default=str)
    where = screen.where.text if screen.where else None
    return trials.Trial.of(meaning, market, where, screen.rank_by.text)
