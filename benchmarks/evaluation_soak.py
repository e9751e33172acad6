"""Nights on the `anthropic` backend, against a loopback service that spoils 30% of its replies.

    python -m benchmarks.evaluation_soak [EVALUATIONS]

The model is scripted, so this shows the handling of faults and money, and nothing about judgement.
All settings are the defaults, but for a short timeout and no waits between retries.
"""

import sys
import tempfile
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

from tests.support.clocks import simulated_clock
from tests.support.filings import invented_report
from tests.support.markets import load_market
from tests.support.messages_server import MessagesServer
from tests.support.soak import audit, misbehaviour
from tests.support.views import rows

from meigara.filings.storing import store_documents
from meigara.night.night import run_night
from meigara.portfolio import watchlist
from meigara.progress import progress
from meigara.storage.access import writing
from meigara.workspace import Workspace

FAULT_RATE = 0.3
_SETTINGS = {"evaluator": {"timeout_seconds": 3, "retry_wait_seconds": 0}}
# Each company's annual report, long enough to be read in two parts.
_TEXTS = [
    (section, f"第{n}工場では精密な部品を作ります。" * 60)
    for section in ("business", "risks")
    for n in range(15)
]


def main(wanted: int = 1000) -> int:
    """Run nights until that many evaluations are stored. Fail if any promise was broken."""
    with (
        tempfile.TemporaryDirectory() as home,
        MessagesServer() as claude,
        progress("Evaluations", wanted) as advance,
    ):
        claude.connect(Path(home))
        claude.hang, claude.on_call = 4, misbehaviour(seed=0, rate=FAULT_RATE)
        workspace, stored = Workspace.load(home, _SETTINGS), 0
        nights = wanted // 20 + 1
        market = load_market(workspace, stocks=min(4000, 2 * wanted), days=130 + nights)
        codes = [code for (code,) in rows(workspace, "SELECT DISTINCT code FROM listings")]
        reports = [invented_report(code, market.days[0], _TEXTS) for code in codes]
        with writing(workspace, "soak") as store:
            store_documents(store, "jp", reports)
            # With every stock watched, any night that has news writes its notes.
            watchlist.add(store, "jp", codes)
        for day in market.days[-nights:]:
            with simulated_clock(
                workspace.market("jp").calendar.closes_at(day) + timedelta(hours=4)
            ):
                run_night(workspace, "jp", day)
            ((now_stored,),) = rows(workspace, "SELECT count(*) FROM evaluations")
            advance(now_stored - stored)
            if (stored := now_stored) >= wanted:
                break
        found = audit(workspace, claude)
    for name, value in asdict(found).items():
        print(f"{name.replace('_', ' ')}: {round(value, 2) if isinstance(value, float) else value}")
    is_sound = (
        stored >= wanted
        and found.ledger_rows == found.requests
        and found.invalid_stored == found.successes_lost == found.nights_under_recorded == 0
        and found.parts_read_twice == found.invented_quotes_stored == 0 < found.parts_read
        and found.notes_lost_or_doubled == found.invalid_notes_stored == 0 < found.notes_written
        and found.dearest_night_usd <= workspace.settings.evaluator.budget.daily_usd
    )
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
