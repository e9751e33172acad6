# ruff: noqa: F811
import json
import re
import shutil

import polars as pl
import pytest
from tests.support.dashboard import EVE, NASTY, draw, scene, tokyo  # noqa: F401
from tests.support.markets import LAST, invent, load_market

from meigara.errors import MeigaraError
from meigara.market.tables import LISTINGS
from meigara.night.night import run_night
from meigara.sources.market_data import upsert
from meigara.storage.access import writing
from meigara.web.routes import ROUTES
from meigara.workspace import Workspace


@pytest.fixture
def home(scene):
    return scene.home


@pytest.fixture
def sql(meigara):
    return lambda query: json.loads(meigara("sql", query, "--format", "json").out)


def plotted(page, number):
    return {each["name"]: each["points"] for each in page.charts[number]["series"]}


@pytest.mark.parametrize("page", ROUTES)
def test_every_page_is_in_every_format_and_keeps_stored_text_as_text(scene, page):
    drawn = draw(scene.home, page, code=scene.nasty, language="ja")
    assert drawn.answer.status_code == 200 and "スクリーナー" in drawn.text
    loaded = [given["src"] for tag, given in drawn.tags if tag in ("img", "script")]
    assert all(source.startswith("/static/") for source in loaded)
    assert all(href.startswith(("/?", "#", "https://news.example/")) for href, _ in drawn.links)
    if page in ("today", "screener", "stock", "relations"):
        assert NASTY[:60] in drawn.text
    if page == "backtest":  # to run one is to write, so its formats are tested on a copy
        return
    drawn.click("JSON").answer.json()
    assert drawn.click("Markdown").answer.text.startswith("# ")
    assert not drawn.rows or drawn.download()


def test_the_menu_has_the_investors_pages_first_and_the_machinery_under_one_heading(scene):
    text = draw(scene.home, "costs").text
    assert text.index("Today") < text.index("Scorecard") < text.index("Machinery Runs Costs Gate")


def test_the_screener_puts_watched_stocks_first_and_the_rest_by_stored_rank(scene, sql):
    ranked = sql(f"SELECT code, total FROM tiers WHERE date = '{LAST}' ORDER BY total DESC")
    watched = [row["code"] for row in ranked if row["code"] in (scene.nasty, scene.raiser)]
    others = [row["code"] for row in ranked if row["code"] not in watched]
    page = draw(scene.home, "screener")
    assert page.codes()[: len(ranked)] == watched + others
    totals = {
        code: row["cells"][3].split()[0] for code, row in zip(page.codes(), page.rows, strict=True)
    }
    assert all(totals[row["code"]] == f"{row['total']:.1f}" for row in ranked)


def test_a_heading_sorts_and_a_second_click_reverses(scene, sql):
    scores = f"FROM quant_scores WHERE market = 'jp' AND date = '{LAST}'"
    unwatched = f"code NOT IN ('{scene.nasty}', '{scene.raiser}')"
    cheapest = sql(
        f"SELECT code {scores} AND {unwatched} AND earnings_yield > 0 ORDER BY earnings_yield DESC"
    )
    codes = [row["code"] for row in cheapest]
    page = draw(scene.home, "screener").click("Trailing PER")
    assert page.codes()[2 : 2 + len(codes)] == codes
    assert page.click("Trailing PER").codes()[2 : 2 + len(codes)] == codes[::-1]


def test_limits_narrow_the_screener_and_its_csv(scene, sql):
    page = draw(scene.home, "screener", min_yield="３％").press("Show", max_pbr=1.5)
    expected = sql(
        f"SELECT code FROM quant_scores WHERE market = 'jp' AND date = '{LAST}' "
        "AND dividend_yield >= 0.03 AND book_to_price >= 1 / 1.5"
    )
    assert 0 < len(expected) < 40
    assert sorted(page.codes()) == sorted(row["code"] for row in expected)
    assert [row["code"] for row in page.download()] == page.codes()


def test_a_name_is_found_however_it_is_typed(scene):
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in scene.rival.lower())
    assert draw(scene.home, "screener", name=wide).codes() == [scene.rival]
    page = draw(scene.home, "stock", code=tokyo().listings.filter(code=scene.rival)["name"][0])
    assert f"{scene.rival} " in page.text and "Quarters" in page.text


def test_nonsense_in_the_address_falls_back_to_the_defaults(scene):
    nonsense = dict.fromkeys(
        ("market", "date", "view", "sort", "from_row", "sector"), "<img src=/x>"
    )
    page = draw(scene.home, "screener", max_per="nan", max_pbr="-1", language="fr", **nonsense)
    assert "No run is completed for <img src=/x>, so this is 2026-02-13." in page.text
    assert "PBR up to: “-1” is not a number from 0 up" in page.text
    assert page.codes() == draw(scene.home, "screener").codes()


def test_an_unknown_stock_gets_the_nearest_and_a_delisted_one_its_day(scene):
    name = tokyo().listings.filter(code=scene.rival)["name_en"][0]
    offered = draw(scene.home, "stock", code=name[:-3])
    assert "Quarters" in offered.click(scene.rival).text
    gone = tokyo().listings.drop_nulls("delisted_on").row(0, named=True)
    assert f"{gone['delisted_on']}. Choose" in draw(scene.home, "stock", code=gone["code"]).text
    assert "No listed company is like" in draw(scene.home, "stock", code="ん" * 5000).text


def test_the_price_is_adjusted_for_a_split_and_ends_on_the_chosen_day(scene):
    split = tokyo().prices.filter(pl.col("split_ratio") != 1).row(0, named=True)
    bars = tokyo().prices.filter(pl.col("date") <= EVE, pl.col("close") > 0, code=split["code"])
    expected = [
        close / split["split_ratio"] if day < split["date"] else close
        for day, close in bars["date", "close"].rows()
    ]
    page = draw(scene.home, "stock", code=split["code"], date=EVE)
    assert [close for _, close, _ in plotted(page, 0)[""]] == pytest.approx(expected)
    series = (each for chart in page.charts for each in chart["series"])
    assert next(each for each in series if each["name"] == "Quant")["points"][-1][0] == str(EVE)


def test_ichimoku_is_drawn_only_once_it_is_shown(scene, monkeypatch):
    assert "Base line" in plotted(draw(scene.home, "stock", code=scene.rival), 1)
    monkeypatch.setenv("MEIGARA_SIGNALS__ICHIMOKU", "stored")
    assert "Ichimoku" not in draw(scene.home, "stock", code=scene.rival).text


def test_a_stock_shows_its_evaluations_and_statements_up_to_the_chosen_day(scene):
    today, eve = (draw(scene.home, "stock", code=scene.raiser, date=day) for day in (LAST, EVE))
    evaluated = [re.findall(r"Evaluated \w+ (\S+)", each.text) for each in (today, eve)]
    assert evaluated == [[str(LAST), str(EVE)], [str(EVE)]]
    # On the last day there is also a note on its new forecast.
    assert (today.text.count("Evidence:"), eve.text.count("Evidence:")) == (3, 1)
    assert "(+100.0%)" in today.text and "(+100.0%)" not in eve.text
    assert f"https://news.example/{scene.raiser}" in [href for href, *_ in today.links]
    told = tokyo().statements.filter(code=scene.raiser).drop_nulls("period_end")
    assert next(row["name"] for row in today.rows if len(row["cells"]) == 8) == str(
        told["period_end"].max()
    )


def test_relations_lead_from_a_company_to_its_theme_and_its_competitor(scene):
    page = draw(scene.home, "relations").click(f"★ {scene.nasty}")
    assert [row["cells"][4] for row in page.rows] == [
        "in use",
        "no single listed company",
        "in use",
    ]
    assert page.click(NASTY[:20]).codes() == [scene.nasty]
    assert page.press("Show", code=NASTY[:60]).codes() == [scene.nasty]
    assert "Quarters" in page.click(scene.rival).text
    assert "No relation is known" in draw(scene.home, "relations", market="us").text


def test_costs_are_what_the_service_billed(scene):
    page = draw(scene.home, "costs").click("2026-02")
    assert f"${scene.billed_usd:.2f} spent" in page.text
    assert [row["name"] for row in page.rows[:2]] == [f"jp {EVE}", f"jp {LAST}"]


def test_a_run_leads_to_its_day_which_holds_from_page_to_page_and_market_to_market(scene):
    screener = draw(scene.home, "runs").click("Tue 2026-02-10").click("Screener")
    assert "Screener Tokyo, Tue 2026-02-10" in screener.text
    assert "Screener US, Tue 2026-02-10" in screener.click("US").text
    unrun = draw(scene.home, "screener", date=EVE).click("US")
    assert f"No run is completed for {EVE}, so this is 2026-02-11." in unrun.text
    assert f"Screener Tokyo, Thu {EVE}" in unrun.click("Tokyo").text


def test_the_gate_gives_the_weights_and_verdicts_of_the_command(scene, meigara):
    (gate,) = json.loads(meigara("gate", "--market", "jp", "--format", "json").out)
    text = draw(scene.home, "gate").text
    assert "Fixed 60.0% 25.0% 15.0%" in text
    shown = [word.lower() for word in text.split() if word in ("PASS", "FAIL", "WAIT")]
    assert shown == [line["verdict"] for line in gate["lines"]]


def test_an_empty_folder_says_what_to_do_and_stays_empty(tmp_path):
    assert "meigara init" in draw(tmp_path).text
    assert list(tmp_path.iterdir()) == []


def test_a_workspace_says_its_next_step_and_why_its_first_night_failed(tmp_path):
    workspace = Workspace.load(tmp_path)
    with writing(workspace, "test"):
        assert "meigara import --market jp" in draw(tmp_path).text
    load_market(workspace, "us", stocks=20, days=130)
    text = draw(tmp_path).text
    assert "meigara replay --market us" in text and "meigara import" not in text
    unpriced = invent("us", stocks=20, days=130).listings.with_columns(pl.col("code") + "X")
    with writing(workspace, "test") as store:
        upsert(store, "us", LISTINGS, unpriced)
    with pytest.raises(MeigaraError):
        run_night(workspace, "us", LAST)
    assert "failed. Coverage is too low" in draw(tmp_path).text
    assert draw(tmp_path, "runs").rows[-1]["cells"][1] == "failed"
    japanese = draw(tmp_path, "runs", language="ja").text
    assert "原因を解消してから" in japanese and "にしか株価がありません" in japanese
    japanese = draw(tmp_path, language="ja").text
    assert "にしか株価がありません" in japanese and "Coverage" not in japanese


def test_a_broken_setting_or_store_is_one_line(scene, tmp_path):
    (tmp_path / "meigara.toml").write_text("[report]\nlangauge = 1\n", encoding="utf-8")
    assert "langauge" in draw(tmp_path).text
    damaged = shutil.copytree(scene.home, tmp_path / "damaged")
    shutil.rmtree(damaged / "data" / "parquet")
    assert "meigara restore" in draw(damaged, date="1999-01-01").text


def test_a_first_night_with_no_key_shows_the_quant_ranking_and_bare_stocks(tmp_path):
    workspace = Workspace.load(tmp_path)
    load_market(workspace, "us", stocks=20, days=130)
    with writing(workspace, "test") as store:
        bare = pl.DataFrame({"code": ["BARE"], "name": ["Bare Inc."]})
        upsert(store, "us", LISTINGS, LISTINGS.conform(bare))
    run_night(workspace, "us", LAST)
    today = draw(tmp_path)
    assert "Quant ranking" in today.text and "ANTHROPIC_API_KEY" in today.text
    firsts = [row["cells"][0] for row in today.rows]  # the results come before the ranking
    assert [each for each in firsts if each.isdigit()][:3] == ["1", "2", "3"]
    assert "ANTHROPIC_API_KEY" in today.click(today.codes()[0]).text
    filtered = draw(tmp_path, "screener").click("Filtered out")
    assert all(row["why_unranked"] for row in filtered.download())
    assert "BARE Bare Inc." in filtered.click("BARE").text


def test_a_long_list_comes_a_page_at_a_time(scene, monkeypatch):
    whole = draw(scene.home, "screener").codes()
    monkeypatch.setattr("meigara.web.view.ROWS_A_PAGE", 30)
    first = draw(scene.home, "screener")
    second = first.click("Next")
    assert first.codes() + second.codes() == whole
    assert f"31 to {len(whole)} of {len(whole)}" in second.text
    assert [row["code"] for row in second.download()] == whole


def test_results_of_several_days_give_the_day_of_each(scene):
    page = draw(scene.home, "results").click("20 days")
    told = tokyo().statements.filter(pl.col("disclosed_on") <= LAST)
    latest = dict(told.group_by("code").agg(pl.max("disclosed_on")).rows()) | {scene.raiser: LAST}
    shown = [row["cells"][1] for row in page.rows]
    assert shown == [str(latest[code]) for code in page.codes()] and len(set(shown)) > 1
    assert [row["disclosed_on"] for row in page.download()] == shown


def test_runs_and_a_waiting_stock_tell_of_one_queue(scene):
    waiting = draw(scene.home, "screener").click("Not yet evaluated")
    count = len(waiting.rows)
    assert f" of {count} waiting for a first" in waiting.click(waiting.codes()[-1]).text
    assert f" {count} for a first evaluation" in draw(scene.home, "runs").text
