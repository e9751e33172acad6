"""A small workspace with something on every page of the dashboard.

Tokyo has some weeks replayed on `rules`, then two nights of a scripted model. One company's name,
its sector and all that the model says of it, is `NASTY`.
"""

import csv
import json
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urlencode

import polars as pl
import pytest
from starlette.testclient import TestClient
from tests.support.clocks import simulated_clock
from tests.support.markets import LAST, invent
from tests.support.messages_server import MessagesServer
from tests.support.scenes import built_once

from meigara.market.tables import LISTINGS, STATEMENTS
from meigara.night.night import run_night
from meigara.night.replay import replay
from meigara.portfolio import watchlist
from meigara.sources.market_data import upsert
from meigara.storage.access import writing
from meigara.web.app import dashboard
from meigara.workspace import Workspace

NASTY = "=1+1 <img src=/x><b>b</b> **b** [a](javascript:alert(1)) :tada: $x^2$ @everyone `c`"
ORIGIN = "http://127.0.0.1:8501"
EVE = date(2026, 2, 12)
_SETTINGS = """\
[signals]
ichimoku = "shown"
[markets.jp.slots]
discovery = 2
overdue = 0
event = 3
revival = 0
"""


@dataclass(frozen=True)
class Scene:
    """`nasty` and `raiser` are watched. `raiser` doubled its forecast on the last day."""

    home: Path
    nasty: str
    raiser: str
    rival: str
    billed_usd: float


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    return build_scene(tmp_path_factory.getbasetemp() / "dashboard")


def tokyo():
    return invent("jp", stocks=45, days=200, sectors=4)


@built_once
def build_scene(home):
    home.mkdir()
    (home / "meigara.toml").write_text(_SETTINGS, encoding="utf-8")
    workspace, market = Workspace.load(home), tokyo()
    busiest = market.prices.filter(date=LAST).sort("traded_value", "volume", "code")["code"]
    nasty, raiser, rival = busiest.tail(3)
    renamed = market.listings.filter(code=nasty).with_columns(
        name=pl.lit(NASTY), name_en=pl.lit(NASTY), sector=pl.lit(NASTY)
    )
    with writing(workspace, "test") as store:
        for name, tables in {"jp": market, "us": invent("us", stocks=20, days=130)}.items():
            for table, rows in tables.tables().items():
                upsert(store, name, table, rows)
        upsert(store, "jp", LISTINGS, renamed)
        upsert(store, "jp", STATEMENTS, _doubled_forecast(market.statements, raiser))
        watchlist.add(store, "jp", [nasty, raiser])
    with simulated_clock(datetime(2026, 2, 12, 10, tzinfo=UTC)) as time, MessagesServer() as claude:
        replay(workspace, "jp", date(2026, 1, 5), date(2026, 2, 10))
        replay(workspace, "us", date(2026, 2, 10), date(2026, 2, 11))
        claude.connect(home)
        claude.rivals = {nasty: [market.listings.filter(code=rival)["name"][0], NASTY[::-1]]}
        claude.on_call = lambda call: _spoil if call.code == nasty else None
        run_night(workspace, "jp", EVE)
        time.now = datetime(2026, 2, 13, 10, tzinfo=UTC)
        run_night(workspace, "jp", LAST)
    return Scene(home, nasty, raiser, rival, claude.billed_usd)


def _doubled_forecast(statements, code):
    last = statements.filter(code=code).drop_nulls("forecast_net_income").sort("disclosed_on")[-1]
    forecast = pl.col("forecast_net_income")
    revision = last.select(
        "code", "forecast_year_end", forecast + forecast.abs(), disclosed_on=pl.lit(LAST)
    )
    return STATEMENTS.conform(revision)


def _spoil(answer):
    said = {
        "summary": NASTY,
        "risks": [NASTY],
        "themes": [{"name": NASTY[:60], "confidence": 0.9, "source": "model"}],
        "evidence": [*answer.get("evidence", ()), {"claim": NASTY, "cites": "javascript:alert(1)"}],
    }
    return answer | {field: said[field] for field in said if field in answer}


@cache
def client_of(home):
    """The dashboard in this process. No socket is opened."""
    return TestClient(dashboard(home), base_url=ORIGIN)


def draw(home, page="today", **address):
    return Drawn(home, client_of(home).get(f"/?{urlencode({'page': page, **address})}"))


class Drawn(HTMLParser):
    """A page of the dashboard: its text, links, tags, table rows, charts and forms."""

    def __init__(self, home, answer):
        super().__init__()
        self.home, self.answer = home, answer
        self.text, self.tags, self.links, self.rows, self.charts = "", [], [], [], []
        self._forms, self._buttons, self._open = [], [], set()
        self.feed(answer.text)
        self.text = " ".join(self.text.split())

    def click(self, text):
        """The page behind the first link whose text starts so."""
        href = next(href for href, said in self.links if said.strip().startswith(text))
        return Drawn(self.home, client_of(self.home).get(href))

    def press(self, text, **typed):
        """The page after a form is sent by its button with this text."""
        (method, fields), button, _ = next(each for each in self._buttons if text in each[2])
        fields = fields | typed | ({button["name"]: button["value"]} if "name" in button else {})
        client = client_of(self.home)
        if button.get("formmethod", method) == "post":
            return Drawn(self.home, client.post("/", data=fields, headers={"origin": ORIGIN}))
        return Drawn(self.home, client.get("/", params=fields))

    def download(self):
        """The rows of the page's CSV."""
        text = self.click("CSV").answer.content.decode("utf-8-sig")
        return list(csv.DictReader(text.splitlines()))

    def codes(self):
        """The stocks of the page's tables, in order."""
        return [row["name"].removeprefix("★ ").split()[0] for row in self.rows]

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.tags.append((tag, given))
        self._open.add(tag)
        if tag == "a":
            self.links.append([given.get("href", "#"), ""])
        elif tag == "tr" and "tbody" in self._open:
            self.rows.append({"cells": []})
        elif tag in ("th", "td") and "tbody" in self._open:
            self._is_name = tag == "th"
            self.rows[-1]["cells"].append("")
        elif tag == "form":
            self._forms.append((given.get("method"), {}))
        elif tag == "input" and "name" in given:
            self._forms[-1][1][given["name"]] = given.get("value", "")
        elif tag == "button" and "form" in self._open:
            self._buttons.append([self._forms[-1], given, ""])
        elif "data-chart" in given:
            self.charts.append(json.loads(given["data-chart"]))

    def handle_endtag(self, tag):
        self._open -= {tag, "tbody"} if tag == "table" else {tag}

    def handle_data(self, data):
        self.text += f"{data} "
        if "a" in self._open:
            self.links[-1][1] += data
        if {"button", "form"} <= self._open:
            self._buttons[-1][2] += data
        if "tbody" in self._open and data.strip():
            row = self.rows[-1]
            row["cells"][-1] = f"{row['cells'][-1]} {data.strip()}".strip()
            if self._is_name:
                row["name"] = row["cells"][-1]
