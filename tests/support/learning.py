"""Small made-up markets, and nights that consist of the learning steps alone."""

import shutil
from datetime import UTC, date, datetime

import polars as pl
from tests.support import markets
from tests.support.scenes import built_once

from meigara.evaluation.unexpired import Unexpired
from meigara.learning.steps import learn, record_outcomes, record_shadow
from meigara.learning.tables import OUTCOMES, SHADOW_SCORES
from meigara.market.history import listed_on
from meigara.market.tables import LISTINGS, PRICES
from meigara.night.replay import replay
from meigara.rotation.state import read_scores
from meigara.screening.steps import load_market
from meigara.screening.tables import QUANT_SCORES
from meigara.sources.market_data import upsert
from meigara.storage import runs
from meigara.storage.access import MarketContext
from meigara.workspace import Workspace

NOW = datetime(2026, 1, 1, tzinfo=UTC)
PLANTED = {"stocks": 240, "days": 355, "value_signal": 0.6}


def copy_planted(tmp_path_factory, home):
    """Make `home` a workspace in which cheap stocks win, replayed for most of a year.

    Returns the market's days. The replay began at `[125]` and left the last three to be run.
    """
    shutil.copytree(_planted(tmp_path_factory.getbasetemp() / "planted"), home)
    return markets.invent(**PLANTED).days


@built_once
def _planted(home):
    home.mkdir()
    (home / "meigara.toml").write_text('evaluator.backend = "rules"\n', encoding="utf-8")
    workspace = Workspace.load(home)
    days = markets.load_market(workspace, **PLANTED).days
    replay(workspace, "jp", days[125], days[-4])
    return home


class Study:
    """Stock n has the code 1000 + n and gains n / 10,000 a day, so higher numbers always win.

    Its value score is n and its momentum score 100 − n: one part is right and one is wrong.
    """

    def __init__(self, home, store, market="jp", *, stocks=32, days=30, first=date(2025, 6, 2)):
        self.home, self.store, self.market = home, store, market
        self.configure()
        calendar = self.context.market.calendar
        self.days = calendar.days(first, calendar.shift(first, days - 1))
        self.codes = [str(1000 + n) for n in range(stocks)]
        self.failing = set()
        self.list_stocks({"code": code} for code in self.codes)
        self.set_bars(
            {"code": code, "date": day, "open": price, "close": price}
            for n, code in enumerate(self.codes)
            for t, day in enumerate(self.days)
            for price in [1000 * (1 + n / 10_000) ** t]
        )

    def configure(self, backend="rules", **learning):
        workspace = Workspace.load(
            self.home, {"evaluator": {"backend": backend}, "learning": learning}
        )
        self.context = MarketContext(workspace, self.store, workspace.market(self.market))

    def list_stocks(self, rows):
        self._upsert(LISTINGS, [{"name": "Invented", "sector": "Tools"} | row for row in rows])

    def set_bars(self, rows):
        self._upsert(PRICES, [{"volume": 1e6, "split_ratio": 1.0} | row for row in rows])

    def evaluate(self, day, scores, **columns):
        """Store an evaluation for each `code: business_score`."""
        points = ("moat", "growth", "profitability", "financial_strength", "management")
        row = dict.fromkeys((*points, "risk_deduction", "retries"), 0) | {
            "market": self.market,
            "date": day,
            "track": self.context.track,
            "backend": "scripted",
            "prompt_version": "v1",
            "grade": "C",
            "confidence": "low",
            "summary": "",
            "catalysts": [],
            "risks": [],
            "known_from": day,
            "expires_on": date(2030, 1, 1),
            "received_at": NOW,
        }
        self.store.database.insert(
            "evaluations",
            (row | {"code": code, "business_score": x} | columns for code, x in scores.items()),
        )

    def evaluate_all(self, **columns):
        self.evaluate(self.days[0], dict.fromkeys(self.codes, 50), **columns)

    def score(self, days):
        number = pl.col("code").cast(pl.Float64) - 1000
        rows = listed_on(self.context.as_of(days[-1]).listings(), days).with_columns(
            value_score=number,
            momentum_score=100 - number,
            quant_score=number,
            hard_pass=~pl.col("code").is_in(list(self.failing)),
        )
        rows = pl.concat([pl.DataFrame(schema=QUANT_SCORES.schema), rows], how="diagonal_relaxed")
        self.store.daily.stage(QUANT_SCORES, self.market, days, rows)

    def run(self, *days):
        """Complete these days in one transaction."""
        context = self.context
        with self.store.database.transaction():
            self.score(days)
            record_outcomes(context, load_market(context, days), days)
            for day in days:
                learn(context, day)
                known = Unexpired(self.store, self.market, context.track).known(day)
                record_shadow(context, day, read_scores(context, day), known)
                self.complete(day)
            self.store.daily.publish()

    def complete(self, day):
        runs.record(
            self.store, runs.Run(self.market, day, "completed", False, "night", "rules", NOW)
        )

    def outcomes(self, horizon, day=None):
        span = (day,) if day else (date.min, date.max)
        return self.store.daily.read(OUTCOMES, self.market, *span, part=horizon)

    def shadow(self, day):
        return self.store.daily.read(SHADOW_SCORES, self.market, day, part=self.context.track)

    def weights(self):
        return self.store.database.frame("weights", "ORDER BY track, date")

    def _upsert(self, table, rows):
        frame = pl.DataFrame(rows, infer_schema_length=None)
        upsert(self.store, self.market, table, table.conform(frame))
