"""Two workspaces for whoever reads results, each built once and never written to again."""

from dataclasses import dataclass
from datetime import date, datetime

import polars as pl
import pytest
from tests.support.clocks import simulated_clock
from tests.support.markets import invent
from tests.support.messages_server import MessagesServer
from tests.support.scenes import built_once

from meigara.market.tables import LISTINGS, PRICES, STATEMENTS
from meigara.night.night import run_night
from meigara.pages.morning.briefing import read_briefing
from meigara.pages.morning.page import morning_page
from meigara.pages.stored_day import StoredDay
from meigara.portfolio import watchlist
from meigara.render.html import as_html
from meigara.render.markdown import as_markdown
from meigara.sources.market_data import upsert
from meigara.storage.access import reading, writing
from meigara.workspace import Workspace

RAISER, THIN, ODD = "1001", "1002", "1003"
ODD_TEXT = "=1+1 <img src=x onerror=alert(1)> [a](javascript:alert(1)) **b** @everyone \x1b[31m|"
# Year-to-date sales and operating profit, in hundreds of millions of yen. Years end in March.
BOOKS = {
    2022: [(100, 10), (200, 20), (300, 30), (400, 50)],
    2023: [(100, 10), (200, 20), (300, 35), (400, 50)],
    2024: [(100, 10), (200, 20), (300, 40), (400, 50)],
    2025: [(110, 12), (220, 24), (345, 54)],
}


def books(code, years=BOOKS, last_forecast=72):
    """Statements of `years`. The forecast of operating profit is 60, until the last of them."""
    rows = []
    for year, quarters in years.items():
        ends = [date(year, 6, 30), date(year, 9, 30), date(year, 12, 31), date(year + 1, 3, 31)]
        told = [date(year, 8, 7), date(year, 11, 7), date(year + 1, 2, 13), date(year + 1, 5, 9)]
        rows += [
            {"code": code, "disclosed_on": day, "period_start": date(year, 4, 1)}
            | {"period_end": end, "sales": sales * 1e8, "operating_profit": profit * 1e8}
            | {"net_income": profit * 0.7e8, "total_assets": 5e10, "equity": 3e10}
            | {"shares_outstanding": 3e7, "forecast_operating_profit": 60e8}
            | {"forecast_year_end": date(year + 1 + (end.month == 3), 3, 31)}
            for (sales, profit), end, day in zip(quarters, ends, told, strict=False)
        ]
    rows[-1]["forecast_operating_profit"] = last_forecast * 1e8
    return pl.DataFrame(rows, STATEMENTS.schema)


@dataclass
class Nights:
    workspace: Workspace
    digests: dict
    billed_usd: float = 0.0

    def briefing(self, day=None, language="en", **report):
        workspace = Workspace.load(
            self.workspace.home, {"report": {"language": language, **report}}
        )
        with reading(workspace) as store:
            market = workspace.market("jp")
            return read_briefing(StoredDay.of(store, market, workspace.settings, day))


@pytest.fixture
def mornings(tmp_path_factory):
    """Tokyo on the rules track on 9, 10, 12 and 13 February 2026, with `RAISER` and `ODD` watched.

    On the 13th `RAISER` and `ODD` report `BOOKS`. `THIN` trades ¥20M a day.
    """
    return _on_rules(tmp_path_factory.getbasetemp() / "rules-mornings")


@pytest.fixture
def reviews(tmp_path_factory):
    """The same on the model track: no key on the 9th, $0.50 on the 10th, then two full nights.

    The scripted model writes `ODD_TEXT` about `ODD`, gives a vague claim about `RAISER`, and names
    `RAISER` as the competitor of the watched `THIN`. Ichimoku is shown.
    """
    return _on_model(tmp_path_factory.getbasetemp() / "model-mornings")


@built_once
def _on_rules(home):
    workspace = _stocked(home, 'evaluator.backend = "rules"', [RAISER, ODD])
    return Nights(workspace, {day: _night(workspace, day) for day in (9, 10, 12, 13)})


@built_once
def _on_model(home):
    settings = 'evaluator.retry_wait_seconds = 0\nsignals.ichimoku = "shown"'
    workspace = _stocked(home, settings, [RAISER, THIN, ODD], stocks=20)
    digests = {9: _night(workspace, 9)}
    with MessagesServer() as claude:
        claude.connect(workspace.home)
        claude.rivals = {THIN: ["上方電機"]}
        claude.on_call = lambda call: _FAULTS.get(call.code) if call.role == "scorer" else None
        frugal = Workspace.load(workspace.home, {"evaluator": {"budget": {"daily_usd": 0.5}}})
        digests[10] = _night(frugal, 10)
        digests |= {day: _night(workspace, day) for day in (12, 13)}
        return Nights(workspace, digests, claude.billed_usd)


def _odd_answer(answer):
    evidence = [*answer["evidence"], {"claim": ODD_TEXT, "cites": "javascript:alert(1)"}]
    return answer | {"summary": ODD_TEXT, "risks": [ODD_TEXT], "evidence": evidence}


def _vague_answer(answer):
    vague = {"claim": "It sells a great deal.", "cites": "trailing.sales_ttm"}
    return answer | {"evidence": [*answer["evidence"], vague]}


_FAULTS = {ODD: _odd_answer, RAISER: _vague_answer}


def _night(workspace, day):
    with simulated_clock(datetime.fromisoformat(f"2026-02-{day:02}T20:00+09:00")):
        return run_night(workspace, "jp", date(2026, 2, day)).report.digest


def _stocked(home, settings, watched, stocks=50):
    home.mkdir()
    (home / "meigara.toml").write_text(settings, encoding="utf-8")
    workspace, invented = Workspace.load(home), invent(stocks=stocks)
    names = {RAISER: "上方電機", THIN: "ＴＨＩＮ商事", ODD: ODD_TEXT}
    listings = [{"code": code, "name": name, "sector": "電気機器"} for code, name in names.items()]
    bars = [
        {"code": code, "date": day, "volume": 1e4 if code == THIN else 1e6}
        | dict.fromkeys(("open", "high", "low", "close"), 2000.0)
        for code in names
        for day in invented.days
    ]
    with writing(workspace, "test") as store:
        for table, rows in invented.tables().items():
            upsert(store, "jp", table, rows)
        upsert(store, "jp", LISTINGS, pl.DataFrame(listings, LISTINGS.schema))
        upsert(store, "jp", PRICES, pl.DataFrame(bars, PRICES.schema))
        upsert(store, "jp", STATEMENTS, pl.concat([books(RAISER), books(ODD), books(THIN)[:-1]]))
        watchlist.add(store, "jp", watched)
    return workspace


def render_html(briefing, words):
    return as_html(morning_page(briefing, words))


def render_markdown(briefing, words):
    return as_markdown(morning_page(briefing, words, is_brief=True))
