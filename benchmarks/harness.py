"""What the benchmarks share: the market, the peers' environments, timing, and the table's rows.

A benchmark is a module with `rows(scratch: Path) -> Iterable[Row]`, listed in `__main__`.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl
import psutil

from meigara.sources.market_data import upsert
from meigara.sources.synthetic import synthetic_market
from meigara.storage.access import writing
from meigara.workspace import Workspace

ROOT = Path(__file__).parent.parent
STOCKS, SECTORS, DAYS = 4000, 33, 500
LAST_DAY = date(2026, 2, 13)
REAL_HOME = "real"
# Set by `--cpu` and `--release`. They are variables, so that a side's own process sees them too.
BY_CPU, RELEASE = "BENCHMARK_BY_CPU", "BENCHMARK_RELEASE"
_PEERS = {
    "alphalens": ["alphalens-reloaded==0.5.1", "pyarrow"],
    "qlib": ["pyqlib==0.9.7", "pyarrow"],
    "bt": ["bt==1.4.1"],
    "pandas": ["pandas==3.1.2", "pyarrow"],
}


@dataclass(frozen=True)
class Timing:
    """The seconds of each repeat, and the process's peak memory with its input."""

    seconds: list[float]
    peak_mb: float

    def __str__(self) -> str:
        return f"{_rounded(statistics.median(self.seconds))} s, {self.peak_mb:,.0f} MB"


@dataclass(frozen=True)
class Row:
    """One comparison. Its ratio is the speed-up over `theirs`, or with `at_most` the slow-down."""

    work: str
    beside: str
    ours: Timing
    theirs: Timing
    reach: float | None = None
    at_most: bool = False

    def __str__(self) -> str:
        over, under = (self.ours, self.theirs) if self.at_most else (self.theirs, self.ours)
        ratio = statistics.median(over.seconds) / statistics.median(under.seconds)
        low, high = min(over.seconds) / max(under.seconds), max(over.seconds) / min(under.seconds)
        aim = ""
        if self.reach:
            is_met = ratio <= self.reach if self.at_most else ratio >= self.reach
            sign, verdict = "≤" if self.at_most else "≥", "met" if is_met else "**not met**"
            aim = f"{sign} {self.reach:g}×, {verdict}"
        extremes = f" ({_rounded(low)} to {_rounded(high)})" if low < high else ""
        cells = (
            self.work,
            self.beside,
            self.ours,
            self.theirs,
            f"{_rounded(ratio)}× {'the time' if self.at_most else 'as fast'}{extremes}",
            aim,
        )
        return f"| {' | '.join(map(str, cells))} |"


def timed(target: str, *arguments: object, peer: str | None = None, repeats: int = 3) -> Timing:
    """Run `module:function` in a new process, in a peer's environment if named. See `side`."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "seconds.json")
        python = _peer_python(peer) if peer else sys.executable
        side = [python, "-m", "benchmarks.side", target, repeats, result, *arguments]
        peak_mb = timed_command(*side).peak_mb
        return Timing(json.loads(result.read_text(encoding="utf-8")), peak_mb)


def timed_command(*words: object) -> Timing:
    """Run a command once, from its start to its end."""
    started, peak = time.perf_counter(), 0
    process = subprocess.Popen(list(map(str, words)), cwd=ROOT, stdout=subprocess.DEVNULL)
    by_cpu, used = os.environ.get(BY_CPU), 0.0
    while process.returncode is None:
        with suppress(psutil.Error):
            peak = max(peak, psutil.Process(process.pid).memory_info().rss)
        time.sleep(0.02 if by_cpu else 0.002)
        if not by_cpu:
            process.poll()
        elif (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            used = ended[2].ru_utime + ended[2].ru_stime
            process.returncode = os.waitstatus_to_exitcode(ended[1])
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Timing([used if by_cpu else time.perf_counter() - started], peak / 1e6)


def side_by_side(*commands: Sequence[object]) -> list[Timing]:
    """Run each command once. By CPU time they run together, so that both meet the same load."""
    with ThreadPoolExecutor(len(commands) if os.environ.get(BY_CPU) else 1) as pool:
        return list(pool.map(lambda each: timed_command(*each), commands))


def pooled(timings: list[Timing]) -> Timing:
    """Repeats that each needed a process of their own."""
    seconds = [each for timing in timings for each in timing.seconds]
    return Timing(seconds, max(timing.peak_mb for timing in timings))


def market_home(scratch: Path, stocks: int = STOCKS, days: int = DAYS) -> Path:
    """A workspace on `rules` with a synthetic Tokyo market and no runs. Copy it before writing."""
    home = scratch / f"market-{stocks}x{days}"
    if not home.exists():
        home.mkdir(parents=True)
        (home / "meigara.toml").write_text('[evaluator]\nbackend = "rules"\n', encoding="utf-8")
        workspace = Workspace.load(home)
        with writing(workspace, "benchmark") as store, store.database.transaction():
            # Four-character codes run out, so a larger market is several with longer codes.
            for seed, start in enumerate(range(0, stocks, STOCKS)):
                market = synthetic_market(
                    workspace.market("jp"),
                    stocks=min(STOCKS, stocks - start),
                    days=days,
                    last=LAST_DAY,
                    sectors=SECTORS,
                    seed=seed,
                )
                code = pl.col("code") + (f"-{seed}" if seed else "")
                for table, rows in market.tables().items():
                    if table.subject == "code":
                        upsert(store, "jp", table, rows.with_columns(code))
    return home


def copy_of(home: Path, name: str) -> Path:
    """A fresh copy of a workspace, beside it."""
    copy = home.with_name(name)
    shutil.rmtree(copy, ignore_errors=True)
    return shutil.copytree(home, copy)


def meigara(home: Path, *arguments: object) -> Timing:
    """Run a command as a user would, start-up included."""
    return timed_command(*command(home, *arguments))


def command(home: Path, *arguments: object, python: object = sys.executable) -> list[object]:
    """A command line of Meigara's."""
    return [python, "-m", "meigara", "--home", home, *arguments]


def megabytes(folder: Path) -> float:
    """The size of all the files in a folder."""
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def replay(home: Path, first: date, last: date) -> Timing:
    """Run `meigara replay`."""
    return meigara(home, "replay", "--market", "jp", "--from", first, "--to", last)


def _rounded(figure: float) -> str:
    return f"{float(f'{figure:.3g}'):,g}"


def _peer_python(peer: str) -> Path:
    """The interpreter of a peer's own environment, which is made on first use."""
    folder = ROOT / "benchmarks" / ".peers" / peer
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (folder / "installed").exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
        subprocess.run([*uv, "pip", "install", "--python", python, *_PEERS[peer]], check=True)
        (folder / "installed").touch()
    return python
