import csv
import io
import json
import subprocess
import sys
import webbrowser
from datetime import date, datetime
from pathlib import Path

import pytest
from rich.cells import cell_len
from rich.console import Console
from tests.support.clocks import simulated_clock
from tests.support.markets import load_market
from tests.support.reports import ODD, RAISER, THIN
from tests.support.views import rows

from meigara.night.night import run_night
from meigara.pages.filtering import Query, find_stocks
from meigara.pages.ranking_page import ranking_page
from meigara.render.data import as_csv
from meigara.render.terminal import print_page
from meigara.render.wording import Wording
from meigara.workspace import Workspace

TODAY = "day(date) = 13"


@pytest.fixture
def home(request):
    name = "reviews" if "reviews" in request.fixturenames else "mornings"
    return request.getfixturevalue(name).workspace.home


def listed(ran):
    assert ran.code == 0
    return [row["code"] for row in json.loads(ran.out)]


@pytest.mark.parametrize(
    ("options", "condition"),
    [
        ([], "true"),
        (["--tier", 2], "tier = 2"),
        (["--limit", 3], "rank <= 3"),
        (["--sector", "電気"], "sector = '電気機器'"),
        (["--sector", "ELECTRIC appliances", "--tier", 4], "sector = '電気機器' AND tier = 4"),
        (["--watched"], f"code IN ('{RAISER}', '{ODD}')"),
    ],
)
def test_top_lists_the_stored_ranking(meigara, mornings, options, condition):
    query = f"""SELECT code FROM tiers JOIN quant_scores USING (market, date, code)
                WHERE {TODAY} AND rank > 0 AND {condition} ORDER BY rank"""
    expected = [code for (code,) in rows(mornings.workspace, query)]
    assert expected
    assert listed(meigara("top", "--format", "json", *options)) == expected


def test_top_and_screen_load_no_library_that_they_do_without(home):
    program = f"""import sys
from meigara.cli import app
for command in (["top"], ["screen", "pbr < 1"]):
    app(["--home", {str(home)!r}, *command], standalone_mode=False)
print(sorted({{"asyncio", "duckdb", "filelock", "httpx", "jinja2", "numpy"}} & set(sys.modules)))"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert ran.stdout.splitlines()[-1] == b"[]"


def test_csv_is_what_japanese_excel_expects(meigara, tmp_path):
    out = tmp_path / "上位.csv"
    assert meigara("top", "--watched", "--language", "ja", "--out", out).code == 0
    content = out.read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    assert content.count(b"\r\n") == content.count(b"\n") == 3
    by_code = {
        row["コード"]: row for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    }
    assert (by_code[RAISER]["銘柄名"], float(by_code[RAISER]["1単元の金額"])) == (
        "上方電機",
        200_000,
    )
    assert by_code[ODD]["銘柄名"].startswith("'=1+1 <img")
    assert b"\x1b" not in content


def test_the_users_metrics_end_the_rankings_figures(meigara, monkeypatch):
    monkeypatch.setenv("MEIGARA_METRICS__HALF__FORMULA", "close / 2")
    monkeypatch.setenv("MEIGARA_METRICS__LOT_COST__FORMULA", "close * 10")
    row, _ = json.loads(meigara("top", "--watched", "--format", "json").out)
    assert (row["half"], row["lot_cost_own"], row["lot_cost"]) == (1000, 20_000, 200_000)
    assert (
        listed(meigara("top", "--watched", "--sector", "電気", "--tier", 1, "--format", "json"))
        == []
    )


def test_results_as_figures(meigara):
    told = json.loads(meigara("results", "--watched", "--format", "json").out)
    row = next(row for row in told if row["code"] == RAISER)
    assert (row["sales"], row["sales_year_before"]) == (125e8, 100e8)
    assert (row["forecast_operating_profit"], row["forecast_operating_profit_before"]) == (
        72e8,
        60e8,
    )
    assert (row["progress"], row["usual_progress"]) == pytest.approx((0.75, 0.7))
    assert listed(meigara("results", "--watched", "--cut", "--format", "json")) == []
    assert meigara("results", "--watched", "--cut", "--format", "csv").out.count("\n") == 1


def test_results_see_nothing_later_and_reach_back_on_request(meigara):
    eve = ("results", "--format", "json", "--date", "2026-02-12")
    assert RAISER not in listed(meigara(*eve))
    assert THIN not in listed(meigara(*eve, "--from", "2025-11-08"))
    assert THIN in listed(meigara(*eve, "--from", "2025-11-07"))


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize("command", [["top", "--watched"], ["results"], ["explain", ODD]])
def test_the_terminal_obeys_no_outside_text(meigara, reviews, command, language):
    ran = meigara(*command, "--language", language)
    assert "=1+1 <img src=x" in ran.out
    assert "\x1b" not in ran.out


def test_the_digest_mentions_nobody_and_links_nowhere(meigara, reviews):
    digests = "".join(reviews.digests.values())
    assert "=1+1 ＜img" in digests
    assert not set("<>[]*@`|\x1b") & set(digests)
    assert reviews.digests[13] in meigara("report", "--digest").out


@pytest.mark.parametrize("language", ["en", "ja"])
def test_80_columns_cut_names_but_never_a_figure(mornings, language):
    ranking, words = mornings.briefing().ranking, Wording(language, "JPY")
    console = Console(width=80, file=io.StringIO(), force_terminal=True, color_system=None)
    print_page(console, ranking_page(ranking, ranking.ranked, words))
    lines = console.file.getvalue().splitlines()
    assert max(map(cell_len, lines[3 : 4 + len(ranking.ranked)])) <= 80
    for stock, line in zip(ranking.ranked, lines[4:], strict=False):
        figures = {f"{stock.total:.1f}", f"{stock.momentum_score:.1f}", stock.code}
        assert figures <= set(line.split())


def test_explain_gives_relations_and_signals_beside_a_total_that_has_neither(meigara, reviews):
    ((total, *parts),) = rows(
        reviews.workspace,
        f"""SELECT total, business_score, value_score, momentum_score FROM tiers
            WHERE {TODAY} AND code = '{RAISER}'""",
    )
    assert total == pytest.approx(0.6 * parts[0] + 0.25 * parts[1] + 0.15 * parts[2])
    out = meigara("explain", THIN).out
    assert f"Competitors: {RAISER} 上方電機 (total {total:.1f})." in out
    assert "Related companies' mean total" in out
    assert "Ichimoku: " in out


def test_ichimoku_is_silent_until_it_is_shown(meigara):
    assert "Ichimoku" not in meigara("explain", RAISER).out


def test_with_no_key_top_and_explain_say_so(meigara, reviews):
    top = meigara("top", "--date", "2026-02-09").out
    assert "the quant ranking is shown" in top
    assert "not evaluated: there is no API key" in top
    assert "left out: there is no API key" in meigara("explain", RAISER, "--date", "2026-02-09").out


def test_a_stock_that_waits_is_told_its_place(meigara, tmp_path):
    slots = {"event": 0, "overdue": 0, "discovery": 2, "revival": 0}
    settings = {"evaluator": {"backend": "rules"}, "markets": {"jp": {"slots": slots}}}
    workspace = Workspace.load(tmp_path / "few-slots", settings)
    day = date(2025, 12, 19)  # few report then, and a disclosure needs no slot
    load_market(workspace, stocks=20, days=130, last=day)
    run_night(workspace, "jp", day)
    query = """SELECT code, row_number() OVER (ORDER BY place), count(*) OVER () FROM queue
               ANTI JOIN evaluations USING (date, code)
               WHERE line = 'discovery' AND place > 0
               ORDER BY place DESC LIMIT 1"""
    ((code, place, length),) = rows(workspace, query)
    out = meigara("--home", workspace.home, "explain", code).out
    assert "slots went to stocks ahead of it" in out
    assert f"Number {place} of {length} waiting for a first evaluation." in out


def test_report_prints_the_path_and_opens_it_on_request(meigara, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", lambda address: not opened.append(address))
    path = Path(meigara("report", "--date", "2026-02-12", "--open").out.strip())
    assert path.name == "2026-02-12-r1.html"
    assert path.is_file()
    assert opened == [path.as_uri()]


@pytest.mark.parametrize("command", [["top"], ["explain", "7203"], ["results"], ["report"]])
def test_an_empty_workspace_says_what_to_do(meigara, tmp_path, command):
    assert meigara("--home", tmp_path, "init").code == 0
    ran = meigara("--home", tmp_path, *command)
    assert ran.code == 2
    assert "`meigara sync`, then `meigara run`" in ran.err


def test_an_old_latest_day_is_pointed_out_but_not_one_that_was_asked_for(meigara):
    with simulated_clock(datetime.fromisoformat("2026-02-18T20:00+09:00")):
        assert "3 trading days behind" in meigara("top").err
        assert meigara("top", "--date", "2026-02-13").err == ""
    with simulated_clock(datetime.fromisoformat("2026-02-16T16:00+09:00")):
        assert meigara("top").err == ""


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [
        (["explain", "上方"], "the nearest are 1001 上方電機"),
        (["explain", RAISER, "--date", "2026-02-11"], "Try 2026-02-10."),
        (["explain", RAISER, "--since", "2026-02-13"], "--since must be before 2026-02-13"),
        (["top", "--market", "us"], "Start with `meigara run`"),
        (["top", "--sector", "宇宙"], "Electric appliances"),
        (["top", "--out", "top.xlsx"], ".csv or .json"),
        (["top", "--out", "no/such/folder/top.csv"], "Make its folder first"),
        (["results", "--from", "2026-03-01"], "--from must not be after 2026-02-13"),
    ],
)
def test_wrong_input_gets_one_line_with_the_mend(meigara, arguments, mend):
    ran = meigara(*arguments)
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert mend in ran.err


def test_the_csv_says_why_a_stock_has_no_rank(mornings):
    ranking = mornings.briefing().ranking
    page = ranking_page(ranking, find_stocks(ranking, Query(["filtered"])), Wording("en", "JPY"))
    rows = csv.DictReader(io.StringIO(as_csv(page).decode("utf-8-sig")))
    why = {row["code"]: row["why_unranked"] for row in rows}
    assert all(why.values()) and "60.0% short of the ¥50.0M needed" in why[THIN]


def test_results_of_several_days_give_the_date_of_each(meigara):
    out = meigara("results", "--date", "2026-02-12", "--from", "2025-11-07").out
    assert "2025-11-07" in next(line for line in out.splitlines() if THIN in line)


def test_a_query_limits_and_sorts_with_unknown_figures_last(mornings):
    ranking = mornings.briefing().ranking
    query = f"""SELECT code FROM quant_scores WHERE {TODAY} AND dividend_yield >= 0.02
                ORDER BY dividend_yield DESC"""
    found = find_stocks(ranking, Query(limits={"min_yield": 0.02}, sort="-yield"))
    assert [(stock.code,) for stock in found] == rows(mornings.workspace, query) != []
    for sort in ("total", "-total"):
        assert find_stocks(ranking, Query(sort=sort))[-1].total is None
    assert [stock.code for stock in find_stocks(ranking, Query(name="㈱上方電機"))] == [RAISER]
