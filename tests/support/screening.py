"""Small invented markets, written out figure by figure, and screened through the store."""

from datetime import date

import polars as pl

from meigara.market.tables import LISTINGS, PRICES, STATEMENTS
from meigara.screening.flows import flows_to_every_end
from meigara.screening.staging import score
from meigara.screening.statements import QUARTER, corrected
from meigara.screening.steps import compute_features, load_market
from meigara.screening.tables import QUANT_SCORES
from meigara.sources.market_data import upsert
from meigara.storage.access import MarketContext

DAY = date(2026, 2, 13)


def on(day):
    return date.fromisoformat(day) if isinstance(day, str) else day


def statement(disclosed_on, start=None, end=None, code="1001", forecast_year_end=None, **figures):
    dates = {"disclosed_on": disclosed_on, "period_start": start, "period_end": end}
    dates["forecast_year_end"] = forecast_year_end
    return {"code": code} | {name: on(day) for name, day in dates.items()} | figures


def frame(table, rows):
    return pl.DataFrame(list(rows), schema=table.schema)


class Screened:
    """A market that a test fills in. What it adds is stored when it next asks for a result."""

    def __init__(self, workspace, store, market="jp"):
        self.context = MarketContext(workspace, store, workspace.market(market))
        self.calendar = self.context.market.calendar
        self.added = {LISTINGS: {}, PRICES: {}, STATEMENTS: {}}

    def listing(self, code="1001", sector="Tools", **more):
        self.added[LISTINGS][code] = {"code": code, "name": f"Co {code}", "sector": sector} | more

    def closes(self, closes, code="1001", last=DAY, **more):
        """Bars on the trading days up to `last`. None leaves a day without one."""
        days = self.calendar.days(self.calendar.shift(on(last), 1 - len(closes)), on(last))
        for day, close in zip(days, closes, strict=True):
            if close is not None:
                self.bar(day, close, code, **more)
        if code not in self.added[LISTINGS]:
            self.listing(code)
        return days

    def bar(self, day, close, code="1001", **more):
        prices = dict.fromkeys(("open", "high", "low", "close"), close)
        row = {"code": code, "date": on(day), "volume": 1e6} | prices | more
        self.added[PRICES][code, on(day)] = row

    def report(self, *dates, **figures):
        self.added[STATEMENTS][len(self.added[STATEMENTS])] = statement(*dates, **figures)

    def sound_company(self, code="1001", closes=(1000,) * 130, **figures):
        """One that passes every filter on `DAY`, unless told otherwise."""
        figures = {"equity": 5e9, "shares_outstanding": 1e7, "net_income": 5e8} | figures
        self.report("2025-05-12", "2024-04-01", "2025-03-31", code=code, **figures)
        return self.closes(closes, code)

    def save(self):
        for table, rows in self.added.items():
            if rows:
                upsert(
                    self.context.store, self.context.market.id, table, frame(table, rows.values())
                )
                rows.clear()

    def scores(self, first=DAY, last=None):
        self.save()
        days = self.calendar.days(on(first), on(last or first))
        data = load_market(self.context, days)
        score(self.context, compute_features(self.context, data, days), days)
        return self.context.store.daily.read(
            QUANT_SCORES, self.context.market.id, days[0], days[-1]
        )

    def row(self, day=DAY, code="1001"):
        return self.scores(day).filter(code=code).row(0, named=True)


def single_quarters(statements):
    """Each flow for the quarter to every reported end, as last corrected."""
    return flows_to_every_end(corrected(statements, date.max), QUARTER)
