import json
import tomllib

import pytest
from tests.support.screening import DAY, Screened

from meigara.errors import InputError
from meigara.render.wording import ENGLISH
from meigara.screening.screens.picks import screened
from meigara.screening.screens.result import run_screen
from meigara.screening.screens.saving import save_screen
from meigara.screening.screens.screen import examples, find_screen
from meigara.screening.screens.sentences import screen_hints, standing
from meigara.storage.access import writing
from meigara.workspace import Workspace


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    """ROE is 10% for 1001 and 1003, 20% for 1002, and unknown for 1004. 1005 fails a filter."""
    workspace = Workspace.load(tmp_path_factory.mktemp("screen"))
    with writing(workspace, "test") as store:
        market = Screened(workspace, store)
        for code, income in (("1003", 5e8), ("1002", 1e9), ("1001", 5e8), ("1004", None)):
            market.sound_company(code, net_income=income)
        market.sound_company("1005", closes=(1000,) * 5, net_income=4e9)
        market.scores()
        yield market.context


@pytest.mark.parametrize(
    ("asked", "codes"),
    [
        ((None, "roe"), "1002 1001 1003"),
        ((None, "-roe", 2), "1001 1003"),
        (("not roe > 15%", "roe"), "1001 1003"),
        (("code = 1004 or roe > 15%", "1"), "1002 1004"),
        (("roe * 3 > 30%", "roe"), "1002"),  # 0.1 * 3 is a hair over 0.3 in floats
        (("(roe > 0 and per >= 20)", "roe"), "1001 1003"),
    ],
)
def test_picks(context, asked, codes):
    rows = screened(context, find_screen(context.settings, *asked), [DAY])
    assert " ".join(rows.filter("is_picked").sort("place")["code"]) == codes


def test_every_stock_is_told_why(context):
    result = run_screen(context, find_screen(context.settings, "pbr > 0", "roe", 1))
    assert [standing(result, f"100{n}", ENGLISH) for n in range(1, 7)] == [
        "It matches, but as number 2 of 3 it is outside the top 1.",
        "Number 1 of 3.",
        "It matches, but as number 3 of 3 it is outside the top 1.",
        "It matches, but has no roe to be ranked by: ROE –.",
        "Its price history is too short.",
        "It is no longer listed.",
    ]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["under_bok"], "Did you mean under_book?"),
        (["total > 50"], "come from stored nights"),
        (["--date", "2026-02-08"], "Did you mean 2026-02-06?"),
        (["--date", "2026-03-02"], "none for 2026-03-02"),
        (["--market", "us"], "us has no prices"),
        (["roe > 0", "--save", "a.b"], "cannot name a screen"),
        (["sector = Tool", "--save", "x"], "no sector called Tool"),
        (["roe >", "--language", "ja"], "式が途中で終わっています"),
    ],
)
def test_refusals_change_nothing(context, meigara, arguments, said):
    home = context.workspace.home
    ran = meigara("--home", home, "screen", *arguments)
    assert (ran.code, said in ran.err) == (2, True), ran.err
    assert not (home / "meigara.toml").exists()


def test_programs_get_the_figures_by_name_and_hints_apart(context, meigara):
    asked = ("--home", context.workspace.home, "screen", "--format", "json")
    (row,) = json.loads(meigara(*asked, "ROE > 15% and roe < 1 and 実績PER > 0").out)
    assert (row["code"], row["place"], row["roe"], row["per"]) == ("1002", 1, 0.2, 10)
    ran = meigara(*asked, "roe > 8")
    assert (json.loads(ran.out), "write 8%" in ran.err) == ([], True)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("8 < roe - ago(roe, 250)", "write 8%"),
        ("drawdown > -20", "write -20%"),
        ("dividend_yield > 1", "write 1%"),
        ("rank(roe) > 80%", "Write 80."),
        ("sales_growth > 200% and return_120 > 1 and per > 8 and roe * 100 > 8", None),
    ],
)
def test_hints(context, text, hint):
    said = screen_hints(find_screen(context.settings, text), ENGLISH)
    assert [hint in each for each in said] == ([True] if hint else [])


def test_the_examples_are_sound(context):
    for name in examples():
        assert screen_hints(find_screen(context.settings, name), ENGLISH) == []


@pytest.mark.parametrize(
    "before",
    [
        "",
        '\ufeff# 私の設定\r\n[report]\r\nlanguage = "ja"  # mine',
        '[screens.Cheap]  # mine\nwhere = "pbr < 2"  # why\ntop = 3\n\n[report]\nlanguage = "ja"\n',
        'screens.other.where = "pbr < 2"  # mine\nreport.language = "ja"\n',
        'screens = { other = { where = "pbr < 2" } }  # mine\n',
        '[screens.a]\ntop = 1\n[report]  # mine\nlanguage = "ja"\n[screens.b]\ntop = 2\n',
    ],
)
def test_saving_keeps_all_else(home, before):
    home.mkdir(exist_ok=True)
    path, text = home / "meigara.toml", 'sector != "銀行業" and roe > 8%'
    path.write_bytes(before.encode())
    workspace = Workspace.load(home)

    saved = save_screen(workspace, "cheap", find_screen(workspace.settings, text, "roe"))

    after, old = path.read_bytes().decode(), tomllib.loads(before.lstrip("\ufeff"))
    screens = old.get("screens", {}) | {saved.name: {"where": text, "rank_by": "roe"}}
    assert tomllib.loads(after) == old | {"screens": screens}
    assert (after.count("#"), "\r" in after) == (before.count("#"), "\r" in before)
    assert find_screen(Workspace.load(home).settings, "CHEAP").where.text == text


def test_a_file_that_broke_meanwhile_is_left_alone(workspace):
    path = workspace.home / "meigara.toml"
    path.parent.mkdir(exist_ok=True)
    path.write_text("[report", encoding="utf-8")
    with pytest.raises(InputError, match="not valid TOML"):
        save_screen(workspace, "x", find_screen(workspace.settings))
    assert path.read_text(encoding="utf-8") == "[report"
