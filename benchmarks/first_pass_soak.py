"""A first pass that is killed again and again, against a service that spoils 30% of its replies.

    python -m benchmarks.first_pass_soak [STOCKS]

`meigara first-pass` runs as a process of its own, with the reader, and gets SIGKILL while a filing
is read, while the service takes a batch, and during a retry. It is started again each time. The
model is scripted, so this shows the handling of faults and money, and nothing about judgement.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.filings import invented_report
from tests.support.markets import load_market
from tests.support.messages_server import Call, MessagesServer
from tests.support.soak import audit, misbehaviour
from tests.support.views import rows

from benchmarks.evaluation_soak import FAULT_RATE
from meigara import clock
from meigara.filings.storing import store_documents
from meigara.night.first_pass import FirstPass
from meigara.night.night import run_night
from meigara.storage.access import writing
from meigara.workspace import Workspace

_CONCURRENCY, _MAX_USD, _MOST_STARTS = 4, 10, 12
_SETTINGS = f"""[evaluator]
concurrency = {_CONCURRENCY}
timeout_seconds = 10
retry_wait_seconds = 0
batch.poll_seconds = 0.5
"""
# The tenth request of each kind, by role and by whether it is in a batch, brings a kill.
_KILLED_AT = {("reader", False, 10), ("scorer", True, 10), ("scorer", False, 10)}


def main(stocks: int = 150) -> int:
    """Start the pass until nobody waits, then run a night. Fail if any promise was broken."""
    with tempfile.TemporaryDirectory() as folder, MessagesServer() as claude:
        workspace = _furnished(Path(folder), stocks)
        claude.connect(workspace.home)
        starts, kills = _until_done(workspace, claude)
        found, left = audit(workspace, claude), FirstPass(workspace, "jp").quote().waiting
        clean = Counter(call.code for call in claude.sent("scorer") if call.fault is None)
        batched = Counter(
            call.code for call in claude.sent("scorer") if call.batch_id and call.fault is None
        )
        run_night(workspace, "jp")
        ((ranked,),) = rows(workspace, "SELECT count(rank) FROM tiers")
    twice = clean.total() - len(clean)
    print(f"starts: {starts}; kills: {kills}; evaluated: {left.current}; failed: {left.failed}")
    print(f"ranked by the next night: {ranked}; valid scorings bought twice: {twice}")
    print(found)
    # A kill may lose the direct requests in flight, and nothing else.
    is_sound = (
        kills == len(_KILLED_AT)
        and not (left.codes or left.out or found.invalid_stored or found.invented_quotes_stored)
        and max(batched.values()) == 1
        and twice + found.parts_read_twice + found.successes_lost <= 2 * _CONCURRENCY
        and found.requests <= found.ledger_rows
        and found.billed_usd <= found.ledger_usd + 1e-6
        and ranked >= left.current
    )
    return 0 if is_sound else 1


def _furnished(home: Path, stocks: int) -> Workspace:
    (home / "meigara.toml").write_text(_SETTINGS, encoding="utf-8")
    workspace = Workspace.load(home)
    last = workspace.market("jp").calendar.latest_closed(clock.now())
    market = load_market(workspace, stocks=stocks, days=130, last=last)
    texts = [("business", f"第{n}工場では精密な部品を作ります。" * 20) for n in range(3)]
    codes = market.listings["code"].unique()
    with writing(workspace, "soak") as store:
        store_documents(store, "jp", [invented_report(x, market.days[0], texts) for x in codes])
    return workspace


def _until_done(workspace: Workspace, claude: MessagesServer) -> tuple[int, int]:
    command = [sys.executable, "-m", "meigara", "--home", str(workspace.home), "first-pass"]
    spoil, seen = misbehaviour(seed=0, rate=FAULT_RATE), Counter[tuple[str, bool]]()
    started: list[subprocess.Popen[bytes]] = []

    def on_call(call: Call) -> object:
        kind = (call.role, call.batch_id is not None)
        seen[kind] += 1
        if (*kind, seen[kind]) in _KILLED_AT:
            started[-1].kill()
        return spoil(call)

    claude.hang, claude.on_call = 11, on_call
    while len(started) < _MOST_STARTS:
        waiting = FirstPass(workspace, "jp").quote().waiting
        if not (waiting.codes or waiting.out):
            break
        started.append(subprocess.Popen([*command, "--yes", "--max-usd", str(_MAX_USD)]))
        started[-1].wait()
    return len(started), sum(process.returncode < 0 for process in started)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
