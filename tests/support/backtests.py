"""Backtests on arrays, and small markets written out bar by bar."""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from meigara.experiments.backtest.measuring import Contest
from meigara.learning.simulation.curves import lead
from meigara.learning.simulation.engine import Frictions, Prices, simulate
from meigara.learning.simulation.panel import Panel
from meigara.market.tables import LISTINGS, PRICES, STATEMENTS
from meigara.sources.market_data import upsert
from meigara.workspace import Workspace

CALENDAR = Workspace.load(Path(__file__).parent).market("jp").calendar
DAYS = CALENDAR.days(date(2020, 1, 1), date(2025, 12, 31))


def random_panel(random, days, stocks, drift=0.0):
    """Heavy-tailed returns with a market, five sectors and unequal risks, and no signal."""
    sector = random.normal(0, 0.007, (days, 5))[:, np.arange(stocks) % 5]
    own = random.standard_t(4, (days, stocks)) * random.uniform(0.005, 0.02, stocks)
    closes = (
        1 + (random.normal(0, 0.01, (days, 1)) + sector + own).clip(-0.4, 0.4) + drift
    ).cumprod(0)
    opens = np.vstack([closes[:1], closes[:-1]])
    names = [f"{1000 + n}" for n in range(stocks)]
    companies = pl.DataFrame({"code": names, "name": names, "name_en": names, "since": date.min})
    prices = Prices(opens, closes, np.zeros(closes.shape))
    return Panel(DAYS[:days], companies, prices, np.zeros(stocks, bool), [])


def contest_of(panel, scores, top, cost=0.0):
    """The `top` by `scores`, which have a row for every 20 days, against every stock."""
    days, stocks = panel.prices.closes.shape
    best = np.argsort(-scores, axis=1)[:, :top]
    picks = {day: best[day // 20] for day in range(days - 1)}
    passing = dict.fromkeys(picks, np.arange(stocks))
    sectors = np.tile(np.arange(stocks) % 5, (len(range(0, days - 1, 20)), 1))
    return Contest(panel, picks, passing, sectors, 20, Frictions(cost))


def best_of_many(seed, screens=50, days=241, stocks=40, top=8):
    """The lead of the best of many screens that know nothing, some slow and some fast."""
    random = np.random.default_rng(seed)
    panel, screened = random_panel(random, days, stocks), range(0, days - 1, 20)

    def equity(picks):
        return simulate(panel.prices, dict(zip(screened, picks, strict=True)), Frictions()).equity

    whole, leads = equity([np.arange(stocks)] * len(screened)), []
    for _ in range(screens):
        fresh = random.uniform(0, 2) * random.standard_normal((len(screened), stocks))
        picks = np.argsort(random.standard_normal(stocks) + fresh)[:, :top]
        leads.append(lead(panel.days, equity(picks), whole, 6))
    return min(leads, key=lambda each: each.p_value)


def store_rows(store, listings=(), prices=(), statements=()):
    """Rows as dicts, with null for what they leave out."""
    for table, rows in ((LISTINGS, listings), (PRICES, prices), (STATEMENTS, statements)):
        if rows:
            upsert(store, "jp", table, pl.DataFrame(rows, table.schema))


def bars(code, days, closes, **columns):
    """Bars that open at their close. `columns` have their values by the day's place."""
    return [
        {"code": code, "date": day, "volume": 1000.0}
        | dict.fromkeys(("open", "high", "low", "close"), close)
        | {name: values.get(at) for name, values in columns.items()}
        for at, (day, close) in enumerate(zip(days, closes, strict=True))
    ]
