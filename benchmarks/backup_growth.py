"""How a nightly backup's time grows with history: python -m benchmarks.backup_growth

Each store has a synthetic market of 500 stocks, and for every day an invented report of 120 kB
and 30 rows that stand in for evaluations, of 4 kB each. Its first backup handles everything, as
any backup would without reuse. The nightly one follows one more day.
"""

import random
import statistics
import tempfile
import time
from datetime import date

from meigara.sources.market_data import upsert
from meigara.sources.synthetic import synthetic_market
from meigara.storage import reports
from meigara.storage.access import writing
from meigara.storage.backups.backup import back_up
from meigara.storage.store import Store
from meigara.workspace import Workspace

NIGHTS = 5
draw = random.Random(0)
WORDS = [f"{draw.getrandbits(28):07x}" for _ in range(500)]


def prose(size: int) -> str:
    """Text that compresses about as well as a report does."""
    return " ".join(draw.choices(WORDS, k=size // 8))


def add_day(store: Store, day: date) -> None:
    """Write a day's report and evaluations."""
    reports.add(store, "jp", day, reports.Draft("en", prose(10_000), prose(110_000), "", {}))
    store.database.insert("stand_ins", [{"text": prose(4000)} for _ in range(30)])


def timed_backup(workspace: Workspace, store: Store) -> float:
    """Seconds for one backup, with its read-back and pruning."""
    start = time.perf_counter()
    back_up(workspace, store, only_if_missing=False)
    return time.perf_counter() - start


def measure(days: int, home: str) -> str:
    """One row of the table."""
    workspace = Workspace.load(home)
    market = synthetic_market(workspace.market("jp"), stocks=500, days=days, last=date(2026, 2, 13))
    with writing(workspace, "benchmark") as store:
        store.database.execute("CREATE TABLE stand_ins (text TEXT)")
        for table, rows in market.tables().items():
            upsert(store, "jp", table, rows)
        for day in market.days[:-NIGHTS]:
            add_day(store, day)
        first, nightly = timed_backup(workspace, store), []
        for day in market.days[-NIGHTS:]:
            add_day(store, day)
            nightly.append(timed_backup(workspace, store))
    night = statistics.median(nightly)
    database = store.database.path.stat().st_size / 1e6
    archive = max(path.stat().st_size for path in workspace.home.glob("backups/*.zip")) / 1e6
    return (
        f"| {days:,} | {database:.0f} MB | {archive:.0f} MB "
        f"| {first:.2f} s | {night:.2f} s | {night / first:.2f} |"
    )


if __name__ == "__main__":
    print("| Days | Database | Archive | First backup | Nightly | Ratio |")
    for length in (20, 250, 1000):
        with tempfile.TemporaryDirectory() as folder:
            print(measure(length, folder))
