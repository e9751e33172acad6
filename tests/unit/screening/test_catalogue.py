"""Each catalogue entry is all that a field or metric needs.

The catalogues are read on import, so new entries are tried in a copy of the package.
"""

import os
import shutil
import subprocess
import sys
from ast import literal_eval
from collections import Counter
from importlib.resources import files

import pytest
from tests.support.screening import DAY, Screened

from meigara.market.fields import FIELDS
from meigara.pages.export import JAPANESE_HEADINGS, RANKING_FIELDS, RESULT_FIELDS
from meigara.render.numbers import Numbers
from meigara.screening.metrics import METRICS
from meigara.screening.tables import COLUMNS, FEATURE_COLUMNS
from meigara.sources.files.headers import read_heading
from meigara.storage.access import writing

NEW_FIELDS = """
    Field("grants", "Grants", "補助金", "money", "flow"),
    Field("land", "Land", "土地", "money", "balance", "所有地", sign="not_negative"),
    Field("forecast_gift", "Forecast gift", "予想優待額", "per_share", "forecast"),
"""
NEW_METRICS = """
    Metric("land_ratio", "Land ratio", "土地比率", "fraction", ratio("land", "total_assets")),
    Metric("grant_growth", "Grant growth", "補助金増加率", "fraction",
           growth("grants_ttm", year_before("grants"))),
    Metric("gift_yield", "Gift yield", "優待利回り", "fraction", ratio("forecast_gift", "close")),
    Metric("twice_gift", "Twice", "倍額", "fraction", 2 * pl.col("gift_yield")),
    Metric("return_5", "5-day return", "5日騰落率", "fraction", price_return(5)),
"""
STATEMENTS = """コード,開示日,期首,期末,補助金(百万円),所有地(百万円),予想期末,予想優待額
1001,2024-05-12,2023-04-01,2024-03-31,40,,,
1001,2025-05-12,2024-04-01,2025-03-31,50,2000,2026-03-31,60
"""
AFTERWARDS = f"""
import contextlib, datetime, sys
from meigara.cli import main
from meigara.evaluation.dossiers import gather
from meigara.storage.access import MarketContext, reading
from meigara.workspace import Workspace

home, statements = sys.argv[1:]
def run(*arguments):
    with contextlib.suppress(SystemExit):
        main(["--home", home, *arguments])

run("sql", "SELECT 'before', count(*), count(land) FROM statements", "--format", "csv")
run("sql", "SELECT 'scored', count(*), count(land_ratio) FROM quant_scores", "--format", "csv")
run("import", statements, "--market", "jp")
run("run", "--market", "jp", "--date", "{DAY}", "--direct")
run("sql", '''SELECT 'after', grants_ttm, land, land_ratio, grant_growth, gift_yield, twice_gift,
    return_5, land_ratio_score FROM quant_scores WHERE date = '{DAY}' ''', "--format", "csv")
run("explain", "1001")
workspace, day = Workspace.load(home), {DAY!r}
with reading(workspace) as store:
    context = MarketContext(workspace, store, workspace.market("jp"))
    print(gather(context, day, context.as_of(day).history(day), ["1001"])[0].fields)
"""


@pytest.fixture
def company(workspace, home):
    """One stock of ¥10B, which splits in two on `DAY` and gains 20%."""
    with writing(workspace, "test") as store:
        market = Screened(workspace, store)
        market.sound_company(total_assets=1e10)
        market.bar("2026-02-12", 1000, volume=2e6)  # or the day would be a copy
        market.bar(DAY, 600, split_ratio=2)
        market.save()

    def score(metric):
        settings = f'evaluator.backend = "rules"\nscreening.metrics.{metric}.pillar = "value"\n'
        (home / "meigara.toml").write_text(settings, encoding="utf-8")

    return score


def insert(path, after, lines):
    text = path.read_text(encoding="utf-8")
    start = text.index("\n)", text.index(after))
    path.write_text(text[:start] + lines.rstrip() + text[start:], encoding="utf-8")


def test_a_field_and_a_metric_are_each_one_entry(company, meigara, home, tmp_path):
    company("roe")
    assert meigara("run", "--direct", "--date", "2026-02-12").code == 0
    copy = tmp_path / "copy" / "meigara"
    shutil.copytree(files("meigara"), copy)
    insert(copy / "market" / "fields.py", "STATEMENT_FIELDS = (", NEW_FIELDS)
    insert(copy / "screening" / "metrics.py", "METRICS: dict", NEW_METRICS)
    statements = tmp_path / "statements.csv"
    statements.write_text(STATEMENTS, encoding="utf-8")
    company("land_ratio")

    ran = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", AFTERWARDS, home, statements],
        env=os.environ | {"PYTHONPATH": str(copy.parent)},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )

    assert ran.returncode == 0, ran.stderr
    lines = ran.stdout.splitlines()
    # What was stored without the new columns reads with them null.
    assert {"before,1,0", "scored,1,0"} <= {*lines}, ran.stderr
    (after,) = (line.split(",")[1:] for line in lines if line.startswith("after,"))
    # The gift of ¥60 is ¥30 after the split, on a close of ¥600.
    assert list(map(float, after)) == pytest.approx([5e7, 2e9, 0.2, 0.25, 0.05, 0.1, 0.2, 50])
    assert any("Land ratio" in line and "20.0%" in line for line in lines)
    told = literal_eval(lines[-1])
    assert told["trailing.grants_ttm"] == 5e7
    assert told["trailing.land_ratio"] == 0.2
    assert told["12M_2025-03.land"] == 2e9
    assert told["forecast.gift"] == 60
    assert not {"trailing.gift_yield", "trailing.twice_gift", "trailing.return_5"} & {*told}


def test_a_scored_market_cap_is_explained_as_money(company, meigara):
    company("market_cap")
    assert meigara("run", "--direct").code == 0
    for language, label, amount in (("en", "Market cap", "¥12.0B"), ("ja", "時価総額", "120億円")):
        lines = meigara("explain", "1001", "--language", language).out.splitlines()
        # Its own value, and the median of a market of one.
        assert any(label in line and line.count(amount) == 2 for line in lines)


def test_only_statement_metrics_are_free_of_the_price():
    priced = {name for name, metric in METRICS.items() if metric.uses_price}
    assert {"market_cap", "earnings_yield", "dividend_yield", "traded_value_20"} <= priced
    assert priced.isdisjoint({"roe", "accruals", "forecast_growth"})


def test_whatever_can_be_scored_has_a_format():
    numeric = [name for name, dtype in FEATURE_COLUMNS.items() if dtype.is_numeric()]
    assert [name for name in numeric if not hasattr(Numbers, COLUMNS[name].format)] == []


@pytest.mark.parametrize("language", ["en", "ja"])
def test_a_label_names_one_column(language):
    labels = Counter(column.label(language) for column in (FIELDS | COLUMNS).values())
    assert [label for label, count in labels.items() if count > 1] == []


def test_a_header_names_one_field():
    for name, field in FIELDS.items():
        headers = (name, field.en, field.ja, *field.headers.split())
        assert {read_heading(header).column for header in headers} == {name}


def test_every_exported_column_has_a_japanese_heading():
    assert {*RANKING_FIELDS, *RESULT_FIELDS} <= JAPANESE_HEADINGS.keys()
