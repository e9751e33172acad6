import io
import json
import sys
import tracemalloc

import polars as pl
import pytest
from tests.support.markets import store_market

from meigara.cli import main
from meigara.market.tables import LISTINGS
from meigara.night.steps import DAILY_TABLES
from meigara.sources.market_data import upsert
from meigara.storage import views
from meigara.storage.access import writing

VIEWS = {
    "runs": "status forced",
    "quant_scores": "code sector roe roe_score value_score quant_score hard_pass fail_reason "
    "percentile market_cap sales_ttm",
    "selections": "track code reason position",
    "evaluations": "track code backend model prompt_version moat risk_deduction business_score "
    "baseline_score grade confidence retries summary known_from expires_on",
    "tiers": "track code total tier candidate_tier last_evaluated_on next_due_on",
    "shadow_scores": "track code business_score value_score momentum_score total_fixed "
    "total_learned",
    "outcomes": "code horizon status stock_return peer_return peer_level excess_return",
    "weights": "track applied_on business value momentum ic_business ic_value ic_momentum "
    "sample_size state",
    "llm_calls": "code role model status input_tokens cache_read_tokens cache_write_tokens "
    "output_tokens searches cost_usd",
    "notifications": "kind target status attempts",
}


@pytest.fixture
def home(tmp_path, request):
    return tmp_path / getattr(request, "param", "home")


@pytest.fixture
def listed(workspace):
    rows = pl.DataFrame({"code": ["1A01"], "name": ["=1+1\x1b[2J 架空"], "sector": ["x"]})
    with writing(workspace, "test") as store:
        upsert(store, "jp", LISTINGS, rows)


def test_every_view_has_its_columns_even_while_empty(meigara):
    meigara("init")
    query = "SELECT table_name, column_name FROM duckdb_columns() WHERE NOT internal"
    found = {}
    for row in json.loads(meigara("sql", query, "--format", "json").out):
        found.setdefault(row["table_name"], set()).add(row["column_name"])
    assert all(columns >= {"market", "date"} for columns in found.values())
    for view, columns in VIEWS.items():
        assert found[view] >= set(columns.split()), view


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM runs",
        "CREATE TABLE t AS SELECT 1",
        "COPY (SELECT 1) TO '{folder}/out.csv'",
        "SELECT 1; COPY (SELECT 1) TO '{folder}/out.csv'",
        "ATTACH '{folder}/out.csv'",
        "SET enable_external_access = true",
        "SELECT * FROM read_text('{folder}/outside.csv')",
        "SELECT * FROM '{folder}/outside.csv'",
        "SELECT * FROM glob('{folder}/*')",
        "SELECT * FROM read_blob('{folder}/home/data/../../outside.csv')",
        "SELECT nothing FROM nowhere",
        "",
    ],
)
def test_it_neither_writes_nor_reads_outside_the_store(meigara, listed, tmp_path, query):
    (tmp_path / "outside.csv").write_text("private\n1", encoding="utf-8")
    ran = meigara("sql", query.format(folder=tmp_path.as_posix()))
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert not (tmp_path / "out.csv").exists()


def test_a_misspelt_view_is_answered_with_the_one_that_was_meant(meigara, listed):
    assert '"quant_scores"' in meigara("sql", "SELECT * FROM listings, quant_scorez").err


def test_json_has_iso_dates_and_plain_numbers(meigara, listed):
    query = "SELECT DATE '2026-02-13' AS d, sum(2) AS n, 1.5 AS x, 1/0 AS i FROM listings"
    ran = meigara("sql", query, "--format", "json")
    assert json.loads(ran.out) == [{"d": "2026-02-13", "n": 2, "x": 1.5, "i": None}]


def test_a_table_shows_an_interval_and_every_digit_of_a_large_amount(meigara, listed):
    query = "SELECT TIMESTAMP '2026-02-13 00:01:30' - TIMESTAMP '2026-02-13', 50450763e6"
    cells = meigara("sql", query).out.splitlines()[2].replace("|", "").split()
    assert cells == ["00:01:30", "50450763000000.0000"]


def test_text_stays_text(meigara, listed):
    query = "SELECT market, name, -1 AS n FROM listings"
    assert meigara("sql", query, "--format", "csv").out == "market,name,n\njp,'=1+1[2J 架空,-1\n"
    assert "\x1b" not in meigara("sql", query).out


def test_without_a_workspace_it_says_how_to_make_one(meigara, home):
    ran = meigara("sql", "SELECT 1")
    assert ran.code == 2
    assert "meigara init" in ran.err
    assert not home.exists()


@pytest.mark.parametrize("view", ["PRICES", '"Prices"', "query_table('pri' || 'ces')"])
def test_a_view_has_its_rows_however_it_is_named(store, view):
    bars = store_market(store, stocks=3, days=5).prices
    assert views.query(store, DAILY_TABLES, f"SELECT count(*) FROM {view}").item() == bars.height


@pytest.mark.parametrize("home", ["ws[1]", "ws'"], indirect=True)
def test_a_folders_name_is_no_pattern(meigara, listed):
    assert meigara("sql", "SELECT code FROM listings", "--format", "csv").out == "code\n1A01\n"


def run_into(output, monkeypatch, home, *arguments):
    monkeypatch.setattr(sys, "stdout", output)
    with pytest.raises(SystemExit, match="0"):
        main(["--home", str(home), "sql", *arguments])


@pytest.mark.parametrize("form", ["table", "csv"])
def test_names_survive_a_legacy_code_page(home, listed, monkeypatch, form):
    output = io.TextIOWrapper(pipe := io.BytesIO(), "cp1252")
    run_into(output, monkeypatch, home, "SELECT name FROM listings", "--format", form)
    assert "架空" in pipe.getvalue().decode()


@pytest.mark.parametrize("form", ["csv", "json"])
def test_the_text_is_never_whole_in_memory(home, listed, monkeypatch, tmp_path, form):
    query, path = "SELECT repeat('x', 400) AS x FROM range(50000)", tmp_path / "out"
    with path.open("w") as output:
        run_into(output, monkeypatch, home, "SELECT 1 WHERE false")  # loads the modules
        tracemalloc.start()
        run_into(output, monkeypatch, home, query, "--format", form)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert peak < 20e6 < path.stat().st_size


@pytest.mark.parametrize("count", [0, 200, 201, 5000])
def test_a_result_in_parts_is_whole(meigara, listed, count):
    query, numbers = f"SELECT range AS n, 'a'::ENUM('a') AS n FROM range({count})", range(count)
    as_json, as_csv = (meigara("sql", query, "--format", form).out for form in ("json", "csv"))
    assert json.loads(as_json) == [{"n": n, "n_1": "a"} for n in numbers]
    assert as_csv.splitlines() == ["n,n_1", *(f"{n},a" for n in numbers)]
    _, _, *lines, last = meigara("sql", query).out.splitlines()
    shown = [int(cell) for line in lines if (cell := line.split()[1]).isdigit()]
    assert (shown, last) == (sorted({*numbers[:100], *numbers[-100:]}), f"{count:,} rows")


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("FROM range(2000001)", "over 2,000,000 rows"),
        ("SELECT if(range < 1900000, '1', 'x')::INT FROM range(2000000)", "Could not convert"),
    ],
)
def test_a_query_that_fails_late_writes_nothing(meigara, listed, query, cause):
    ran = meigara("sql", query, "--format", "csv")
    assert (ran.code, ran.out, cause in ran.err) == (2, "", True)


def test_a_slow_query_is_stopped(meigara, listed, monkeypatch):
    monkeypatch.setattr(views, "MAX_SECONDS", 0.2)
    assert "ran for over" in meigara("sql", "SELECT sum(hash(range)) FROM range(1e12::BIGINT)").err
