"""Format 1 recorded no settings, so its days get those that its release would have used."""

import copy
import json
import shutil

import pytest
from tests.formats.test_formats import unpacked

from meigara import query, settings

RELEASED_METRICS = {
    "value": ["earnings_yield", "book_to_price", "cash_flow_yield", "dividend_yield"],
    "quality": ["roe", "operating_margin", "equity_ratio", "accruals"],
    "growth": ["sales_growth", "profit_growth", "forecast_growth"],
    "momentum": ["return_60", "return_120", "momentum_12_1", "drawdown"],
    "stability": ["volatility_60"],
}
DOUBT = "were not recorded"


def add_settings(home, text):
    with (home / "meigara.toml").open("a", encoding="utf-8") as file:
        file.write(text)


def explained(meigara, home, monkeypatch):
    monkeypatch.setenv("MEIGARA_REPORT__LANGUAGE", "en")
    code = query("SELECT min(code) FROM quant_scores", home=home).item()
    return " ".join(meigara("explain", code).out.split())


@pytest.mark.parametrize("from_backup", [False, True])
def test_its_days_get_the_released_defaults_under_the_workspaces_own(
    meigara, home, monkeypatch, from_backup
):
    later = copy.deepcopy(settings.defaults())
    metrics = {name: {"pillar": "quality"} for name in ("equity", "core_roe")}
    later["screening"] |= {"min_peers": 3, "metrics": metrics}
    later["screening"]["weights"] |= {"value": 0.1, "quality": 0.45}
    later["markets"]["jp"]["filters"]["min_market_cap"] = 1
    monkeypatch.setattr(settings, "defaults", lambda: later)
    unpacked(home, 1)
    own = '[screening.metrics]\nroe.pillar = "none"\nmarket_cap.pillar = "stability"\n'
    add_settings(home, own + 'unknown_then.pillar = "value"\n')
    monkeypatch.setenv("MEIGARA_MARKETS__JP__FILTERS__MIN_CLOSE", "250")
    if from_backup:
        shutil.rmtree(home / "data")
        assert meigara("restore", *home.glob("backups/*manual*.zip")).code == 0

    rows = query("FROM run_settings", home=home)
    assert rows.height == query("FROM runs WHERE status = 'completed'", home=home).height > 20
    ((method, is_assumed, text),) = rows.select("method", "is_assumed", "settings").unique().rows()
    assert (method, is_assumed) == (1, True)
    pillars = {name: pillar for pillar, names in RELEASED_METRICS.items() for name in names}
    assert json.loads(text) == {
        "min_peers": 8,
        "weights": dict(zip(RELEASED_METRICS, (0.3, 0.25, 0.2, 0.15, 0.1), strict=True)),
        "metrics": {
            name: {"pillar": pillar, "lower_is_better": name in ("accruals", "volatility_60")}
            for name, pillar in (pillars | {"market_cap": "stability"}).items()
            if name != "roe"
        },
        "filters": {"min_traded_value": 50e6, "min_market_cap": 5e9, "min_close": 250}
        | {"min_history_days": 120, "traded_within_days": 5, "positive_equity": True}
        | {"max_statement_age_days": 400},
        "suspect": {"low": 0.6, "high": 3},
    }


def test_settings_that_fit_the_scores_need_no_remark_and_stay(meigara, home, monkeypatch):
    unpacked(home, 1)
    before = explained(meigara, home, monkeypatch)
    add_settings(home, "[screening.weights]\nvalue = 0\nquality = 0.55\n")
    assert explained(meigara, home, monkeypatch) == before
    assert ("Value (30% of quant)" in before, DOUBT in before) == (True, False)


@pytest.mark.parametrize(
    "since_changed",
    [
        "[screening.weights]\nvalue = 0\nquality = 0.55",
        '[screening.metrics]\nroe.pillar = "none"',
        '[screening.metrics]\nmarket_cap.pillar = "value"',
        "[markets.jp.filters]\nmin_close = 1e9",
    ],
)
def test_settings_that_the_scores_belie_are_called_assumed(
    meigara, home, monkeypatch, since_changed
):
    unpacked(home, 1)
    add_settings(home, since_changed)
    assert DOUBT in explained(meigara, home, monkeypatch)
