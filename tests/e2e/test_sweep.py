import subprocess
import sys

import pytest
from distributed import LocalCluster
from scipy.stats import spearmanr
from tests.support.markets import invent, load_market
from tests.support.views import query, rows

from meigara.night.replay import replay

MARKET = {"stocks": 50, "days": 170, "value_signal": 2.0}
DAYS = invent(**MARKET).days[-46:]
RANGE = ["--market", "jp", "--from", DAYS[0], "--held-out", DAYS[23], "--to", DAYS[-1]]
GRID = """
[markets.jp]
weights = [
  { business = 0.60, value = 0.25, momentum = 0.15 },
  { business = 0.05, value = 0.90, momentum = 0.05 },
]
"""


@pytest.fixture
def grid(workspace, tmp_path):
    load_market(workspace, **MARKET)
    path = tmp_path / "grid.toml"
    path.write_text(GRID, encoding="utf-8")
    return path


def cells(output):
    """The table's rows by trial number, in the order shown."""
    rows = (line.replace("−", "-").split() for line in output.splitlines())
    return {int(row[0]): row[1:] for row in rows if row and row[0].isdigit()}


def test_a_trials_figures_are_those_of_a_replay(meigara, workspace, grid):
    ran = meigara("sweep", grid, *RANGE, "--direct")
    tuning = [float(row[0]) for row in cells(ran.out).values()]
    assert tuning[0] > tuning[1] > 0  # the planted signal, best first
    assert "best of 2" in ran.out
    assert rows(workspace, "SELECT * FROM runs") == []

    replay(workspace, "jp", DAYS[0], DAYS[-1])
    matured = query(
        workspace,
        f"""SELECT date, total_fixed, excess_return
            FROM shadow_scores JOIN outcomes USING (date, code)
            WHERE horizon = 20 AND status = 'ok' AND date >= '{DAYS[23]}'""",
    )
    ics = [spearmanr(day[:, 1], day[:, 2]).statistic for day in matured.partition_by("date")]
    assert cells(ran.out)[0][1] == f"{sum(ics) / len(ics):+.3f}"


@pytest.mark.prefect
@pytest.mark.slow
def test_local_processes_and_a_dask_cluster_agree_with_it(meigara, home, grid):
    direct = meigara("sweep", grid, *RANGE, "--direct").out
    command = [sys.executable, "-m", "meigara", "--home", home, "sweep", grid, *RANGE]
    quiet = {"DO_NOT_TRACK": "1", "PREFECT_HOME": str(home / "worker")}
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None, env=quiet) as cluster:
        for options in ([], ["--cluster", cluster.scheduler_address]):
            words = [*map(str, command), "--workers", "1", *options]
            ran = subprocess.run(words, capture_output=True, text=True)
            assert (ran.returncode, ran.stdout) == (0, direct), ran.stderr
            assert "Error" not in ran.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "varies nothing"),
        ("rotation.damping_days = 3", "needs a list"),
        ("rotation.damping_days = [3]", "only the present settings"),
        ("rotation.dumping_days = [1]", "Unknown setting rotation.dumping_days"),
        ("markets.jp.weights.value = [0.9]", "markets.jp.weights"),
        ("markets.us.slots.event = [1]", "cannot be swept"),
        ("evaluator.backend = ['anthropic']", "cannot be swept"),
        (f"rotation.damping_days = {list(range(1, 202))}", "201 trials"),
    ],
)
def test_a_bad_grid_is_refused_before_any_trial(meigara, grid, text, cause):
    grid.write_text(text, encoding="utf-8")
    ran = meigara("sweep", grid, *RANGE)
    assert (ran.code, cause in ran.err) == (2, True), ran.err


@pytest.mark.parametrize("held_out", [DAYS[20], DAYS[26]])
def test_each_period_must_be_long_enough_for_a_return_to_mature(meigara, grid, held_out):
    ran = meigara("sweep", grid, *RANGE, "--held-out", held_out)
    assert (ran.code, "on each side" in ran.err) == (2, True)
