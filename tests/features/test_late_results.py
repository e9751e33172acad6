from datetime import date, datetime

import polars as pl
from pytest_bdd import given, scenarios, then, when
from tests.support.clocks import simulated_clock
from tests.support.reports import Nights, books
from tests.support.views import query

from meigara.market.tables import LISTINGS, PRICES, STATEMENTS
from meigara.night.night import run_night
from meigara.sources.market_data import upsert
from meigara.storage.access import writing
from meigara.workspace import Workspace

scenarios("late_results.feature")
CODES = ("1001", "1002")


def load(workspace, table, rows):
    with writing(workspace, "test") as store:
        upsert(store, "jp", table, pl.DataFrame(rows, table.schema))


def night(nights, day, force=False):
    with simulated_clock(datetime.fromisoformat(f"2026-02-{day}T20:00+09:00")):
        result = run_night(nights.workspace, "jp", date(2026, 2, day), force=force)
    nights.digests[day] = result.report.digest


@given(
    "2月13日の夜には、その日の 1001 の決算と 1002 の2%の上方修正がまだ届いていない",
    target_fixture="nights",
)
def _(tmp_path):
    workspace = Workspace.load(tmp_path, {"evaluator": {"backend": "rules"}})
    days = workspace.market("jp").calendar.days(date(2025, 1, 6), date(2026, 2, 17))
    bars = [
        {"code": code, "date": day, "volume": 1e6}
        | dict.fromkeys(("open", "high", "low", "close"), 2000.0 + index % 7)
        for code in CODES
        for index, day in enumerate(days)
    ]
    load(workspace, LISTINGS, [{"code": code, "name": code, "sector": "機械"} for code in CODES])
    load(workspace, PRICES, bars)
    load(workspace, STATEMENTS, [row for code in CODES for row in books(code)[:-1].to_dicts()])
    night(nights := Nights(workspace, {}), 13)
    return nights


@when("それらが届いてから、16日の夜を二度、17日の夜を一度実行する")
def _(nights):
    revision = {"code": "1002", "disclosed_on": date(2026, 2, 13)}
    revision |= {"forecast_year_end": date(2026, 3, 31), "forecast_operating_profit": 61.2e8}
    load(nights.workspace, STATEMENTS, [books("1001").row(-1, named=True), revision])
    night(nights, 16)
    night(nights, 16, force=True)
    night(nights, 17)


@then("1001 の決算は16日の材料になり、その夜に評価し直される")
def _(nights):
    monday = date(2026, 2, 16)
    events = query(nights.workspace, "SELECT date, code, kind FROM events ORDER BY ALL")
    assert events.rows() == [(monday, "1001", "results"), (monday, "1001", "revision")]
    chosen = query(nights.workspace, "SELECT date, code FROM selections WHERE reason = 'event'")
    assert chosen.rows() == [(monday, "1001")]


@then("どちらの開示も16日のレポートだけに、遅れて届いたものとして載る")
def _(nights):
    monday, tuesday = (nights.briefing(date(2026, 2, day)).disclosures for day in (16, 17))
    assert {code: (told.is_late, told.revision) for code, told in monday.items()} == {
        "1001": (True, 0.2),
        "1002": (True, 0.02),
    }
    assert not tuesday
    assert [day for day, digest in nights.digests.items() if "¥7.20B" in digest] == [16]
