"""The README's commands, as written and in their order."""

import re
import shlex
import subprocess
import sys
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from tests.support.markets import LAST, invent

import meigara as api
from meigara.screening.formulas.formula import parse

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text(encoding="utf-8")
# These run until stopped, and have tests of their own.
SERVERS = ("dashboard", "serve")


def commands_under(heading):
    section = README.split(heading)[1].split("\n## ")[0]
    lines = re.findall("^meigara (.*)", section, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.prefect
def test_the_demo(tmp_path):
    (demo,) = commands_under("# Meigara\n")
    ran = subprocess.run(
        [sys.executable, "-m", "meigara", *demo],
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )
    assert ran.returncode == 0, ran.stderr
    reports = re.findall("^Report for (?:jp|us): (.*)", ran.stdout, re.MULTILINE)
    assert [Path(report).is_file() for report in reports] == [True, True]
    assert [path.name for path in tmp_path.iterdir()] == ["demo"]

    best = (
        "SELECT code FROM tiers WHERE rank = 1 QUALIFY date = max(date) OVER (PARTITION BY market)"
    )
    assert [code in ran.stdout for code in api.query(best, home=tmp_path / "demo")["code"]] == [
        1,
        1,
    ]
    active = "SELECT DISTINCT market FROM weights WHERE state = 'active' ORDER BY 1"
    assert api.query(active, home=tmp_path / "demo").rows() == [("jp",), ("us",)]


def test_the_japanese_readme_gives_the_same_commands_but_for_their_formulas():
    japanese = (ROOT / "README.ja.md").read_text(encoding="utf-8")
    for formula in re.findall('^meigara .*"(.*)"', japanese, re.MULTILINE):
        parse(formula, expect="truth")
    ours, theirs = (
        [re.sub('".*"|#.*', "", line).split() for line in re.findall("(?m)^meigara .*", text)]
        for text in (README, japanese)
    )
    assert ours == theirs


def test_with_your_own_files_and_going_live(meigara, home, monkeypatch):
    (home / "my-data").mkdir(parents=True)
    monkeypatch.chdir(home)
    invented = invent(stocks=30, days=124)
    renamed = pl.col("code").replace(invented.listings["code"][0], "7203")
    for table, rows in invented.tables().items():
        if table.subject == "code":
            rows.with_columns(renamed).write_csv(f"my-data/{table.name}.csv")
    (home / "holdings.csv").write_text("code,quantity\n7203,100\n")
    monkeypatch.setenv("MEIGARA_EVALUATOR__BACKEND", "rules")  # there is no key

    ran = None
    for words in commands_under("## With your own files") + commands_under("## Going live"):
        if words[0] == "restore":
            words[1] = ran.out.splitlines()[-1]
        if words == ["run"]:
            words.append("--direct")  # the demo's test has started Prefect
        if words[0] not in SERVERS:
            ran = meigara(*words)
            # No source is chosen here, and `sync` says how to choose one.
            assert ran.code == (2 if words == ["sync"] else 0), (words, ran.out, ran.err)

    runs = api.query("SELECT count(*), max(date) FROM runs WHERE status = 'completed'")
    assert runs.row(0) == (1, LAST)
    assert api.run("jp") == "skipped"
    with pytest.raises(api.InputError, match="has not closed"):
        api.run("jp", date(2099, 1, 5))
