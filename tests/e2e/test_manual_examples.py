"""The commands and Python examples under docs/, run on twelve invented stocks of each market."""

import dataclasses
import re
import shlex
import shutil
from datetime import date

import polars as pl
import pytest
from tests.support.filings import sec_exhibit, sec_html
from tests.support.manual import PAGES, blocks, page
from tests.support.markets import LAST, invent

from meigara.experiments.sweep.grid import read_grid
from meigara.filings.storing import store_documents
from meigara.market import fields
from meigara.night.replay import replay
from meigara.render import page as render_page
from meigara.render.markdown import as_markdown
from meigara.render.wording import Wording
from meigara.screening import metrics
from meigara.sources.market_data import upsert
from meigara.sources.synthetic.filings import invented_filings
from meigara.storage.access import writing
from meigara.workspace import Workspace

# These serve until stopped, need a service or a person, or take long. Each has tests of its own.
NOT_RUN = "demo|serve|dashboard|mcp|approve|sync|bench|review|sweep|doctor --(live|send-test)"
# What the examples name, and what stands for it here.
CODES = {"jp": ("7203", "7267", "6501", "7974"), "us": ("AAPL", "ACME")}
STAND_INS = {
    r"\b\d[A-Z]\d\d\b|半導体": "7203",
    "任天堂": "7974",
    r"--from 202[34]-\d\d-\d\d": "--from 2026-02-10",
    "^run$": "run --market jp --direct",
}
HOLDINGS = b"code,quantity,cost,account\n7203,100,2000,NISA\n"
PRICES = b"code,date,open,high,low,close,volume\n9999,2026-02-12,9,9,9,9,100\n"
FILES = {
    "meigara.toml": b'[evaluator]\nbackend = "rules"\n',
    "holdings.csv": HOLDINGS,
    "SaveFile.csv": HOLDINGS,
    "watchlist.csv": b"6501\n",
    "evaluations.csv": b"code,date,business_score\n7203,2026-02-05,70\n",
    "downloads/prices.csv": PRICES,
    "acme-8k.htm": sec_html("8-K", item_2_02="The release is furnished as Exhibit 99.1."),
    "acme-ex99.htm": sec_exhibit(99.1, "Net income was $4.2 million."),
}


def commands_by_page():
    """A command is run under the first page that shows it, but for an import, which others need."""
    pages, seen = {}, set()
    for path in (path for path in PAGES if path.parent.name == "docs"):
        shown = "\n".join(blocks(PAGES[path], "sh", "console"))
        for written in re.findall(r'^[ $]*meigara ((?:"[^"]*"|[^"#\n])+)', shown, re.MULTILINE):
            line = with_stand_ins(written.strip())
            if not re.match(NOT_RUN, line) and (line not in seen or line.startswith("import")):
                pages.setdefault(path.name, []).append(line)
            seen.add(line)
    return pages


def with_stand_ins(line):
    for named, stand_in in STAND_INS.items():
        line = re.sub(named, stand_in, line)
    return line


COMMANDS = commands_by_page()


def named_as_in_the_manual(market):
    invented = invent(market, stocks=12, days=124)
    codes = dict(zip(invented.listings["code"].unique().sort(), CODES[market], strict=False))
    tables = {
        name: getattr(invented, name).with_columns(pl.col("code").replace(codes))
        for name in ("listings", "prices", "statements")
    }
    return dataclasses.replace(invented, **tables)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """Tokyo has filings, and nights up to the day before the last. The US has only listings."""
    home = tmp_path_factory.mktemp("manual")
    (home / "downloads").mkdir()
    for name, content in FILES.items():
        (home / name).write_bytes(content)
    workspace = Workspace.load(home)
    tokyo, us = map(named_as_in_the_manual, CODES)
    with writing(workspace, "test") as store, store.database.transaction():
        for table, rows in tokyo.tables().items():
            upsert(store, "jp", table, rows)
        upsert(store, "us", *next(iter(us.tables().items())))
        store_documents(store, "jp", invented_filings(workspace.market("jp"), tokyo))
    replay(workspace, "jp", date(2026, 2, 10), date(2026, 2, 12))
    return home


@pytest.fixture
def home(prepared, tmp_path, monkeypatch):
    copy = shutil.copytree(prepared, tmp_path / "my-workspace")
    monkeypatch.chdir(copy)
    return copy


@pytest.mark.parametrize("name", COMMANDS)
def test_the_commands_of_a_page_succeed_in_their_order(name, meigara, home, typed):
    for line in COMMANDS[name]:
        if "ARCHIVE" in line:
            line = line.replace("ARCHIVE.zip", max(home.glob("backups/*.zip")).name)
        typed("y\n")
        ran = meigara(*shlex.split(line))
        assert ran.code == 0, (line, ran.out, ran.err)
        assert ran.out or ran.err, line


def test_the_python_example_runs_a_night_and_reads_its_top(home, monkeypatch):
    monkeypatch.chdir(home.parent)
    (example,) = blocks(page("views"), "python")
    exec(example, names := {})
    assert names["top"].columns == ["code", "total"]
    assert names["top"].height > 0
    latest = names["meigara"].query("SELECT max(date) FROM runs", home=home)
    assert latest.item() == LAST


def test_the_work_pool_example_applies_a_deployment(home, monkeypatch):
    from prefect.deployments.runner import RunnerDeployment

    applied = []
    monkeypatch.setattr(
        RunnerDeployment, "apply", lambda made, **to: applied.append((made.name, to))
    )
    (example,) = blocks(page("unattended"), "python")
    exec(example.replace("/srv/stocks", home.as_posix()), {})
    assert applied == [("jp", {"work_pool_name": "my-pool"})]


def test_the_sweeps_grid_makes_four_trials(tmp_path):
    (grid := tmp_path / "grid.toml").write_text(blocks(page("tuning"), "toml")[0], encoding="utf-8")
    assert len(read_grid(grid)) == 4


def test_the_examples_for_contributors_make_a_metric_a_field_and_a_page():
    metric, field, profits = blocks(page("architecture"), "python")
    turnover = eval(metric, dict(vars(metrics)))
    rows = pl.DataFrame({"sales_ttm": [150.0], "total_assets": [100.0]})
    assert rows.select(turnover.expression).item() == 1.5
    assert eval(field, dict(vars(fields))).name == "inventory"
    exec(profits, names := dict(vars(render_page)))
    made = names["profits_page"]([("7203", 5e9)], Wording("en", "JPY"))
    assert "| 7203 | ¥5.00B |" in as_markdown(made)
