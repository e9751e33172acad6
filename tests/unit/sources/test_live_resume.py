"""A killed sync leaves its files as they were at that instant, so a copy then stands for a kill.

`python -m benchmarks.killed_syncs` kills real processes instead.
"""

import random
import shutil
from dataclasses import replace
from datetime import date

import pytest

from meigara.sources.jquants import sync as jquants
from meigara.sources.sec import sync as sec
from meigara.sources.yahoo import sync as yahoo
from meigara.storage.database import Database

KILLS = 3


@pytest.mark.parametrize("market", ["jp", "us"])
def test_a_sync_killed_at_random_points_resumes_to_the_same_store(
    live, market, monkeypatch, tmp_path
):
    live.configure(more="sources.history_years = 1")
    live.serve(market, stocks=4, days=5, last=date(2025, 5, 16))
    live.jquants.disclose("99990", "2025-05-13", NP=1)
    for module, size in ((jquants, "BATCH_DAYS"), (sec, "BATCH_FILERS"), (yahoo, "BATCH_STOCKS")):
        monkeypatch.setattr(module, size, 3)
    insert, copies = Database.insert, []

    def copy_then_insert(database, table, *rest):
        # Inside a transaction, and for "files" just after a Parquet file was written.
        copies.append(tmp_path / f"killed-{len(copies)}")
        shutil.copytree(live.home, copies[-1], ignore=shutil.ignore_patterns("*-shm", ".meigara.*"))
        insert(database, table, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Database, "insert", copy_then_insert)
        live.sync(market, "2025-05-16")
    undisturbed = live.contents(market)
    assert all(undisturbed)
    for home in random.Random(3).sample(copies, KILLS):
        killed = replace(live, home=home)
        assert killed.contents(market) != undisturbed
        killed.sync(market)
        assert killed.contents(market) == undisturbed
