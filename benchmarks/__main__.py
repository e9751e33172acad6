"""Print the table of speeds: python -m benchmarks [NAME...]. See --help."""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

from benchmarks.harness import BY_CPU, LAST_DAY, REAL_HOME, RELEASE, meigara

_BENCHMARKS = (
    "forward_returns",
    "robust_z",
    "night_features",
    "replay_speed",
    "release_nights",
    "release_replay",
    "release_demo",
    "release_disk",
    "commands",
    "evaluation_concurrency",
    "night_growth",
    "start_up",
    "import_speed",
    "filings",
    "backtests",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(_BENCHMARKS))
parser.add_argument("--files", type=Path, help=f"real Tokyo files up to {LAST_DAY}, to replay too")
parser.add_argument("--scratch", type=Path, help="keep the synthetic markets here, for reuse")
parser.add_argument("--release", type=Path, help="the Python of an installed 0.1, to compare with")
parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy Linux or Mac")
options = parser.parse_args()
os.environ[BY_CPU] = "yes" if options.cpu else ""
os.environ[RELEASE] = str(options.release.absolute()) if options.release else ""
if unknown := set(options.names) - set(_BENCHMARKS):
    parser.error(f"no such benchmark: {', '.join(unknown)}")

with tempfile.TemporaryDirectory() as temporary:
    scratch = (options.scratch or Path(temporary)).resolve()
    if options.files:
        meigara(scratch / REAL_HOME, "import", "--market", "jp", options.files.resolve())
    print("| Work | Beside | Meigara | The other | Ratio (extremes) | Aim |")
    print("|---|---|---|---|---|---|")
    for name in options.names or _BENCHMARKS:
        for row in importlib.import_module(f"benchmarks.{name}").rows(scratch):
            print(row, flush=True)
