"""A night on the model track, stopped just before its evaluation step, and the service for it."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path

import pytest
from tests.support.clocks import SimulatedClock, simulated_clock
from tests.support.markets import LAST, load_market
from tests.support.messages_server import MessagesServer

from meigara.evaluation.steps import collect_late_replies, evaluate
from meigara.market.history import MarketHistory
from meigara.night.night import run_night
from meigara.screening import steps
from meigara.storage.access import MarketContext, reading, writing
from meigara.storage.store import DATABASE_FILE
from meigara.workspace import Workspace

DAY = LAST
TONIGHT = datetime.fromisoformat(f"{DAY}T20:00+09:00")


@dataclass
class Rig:
    """`settings` lie over `[evaluator]`. `time.now` may be set."""

    home: Path
    history: MarketHistory
    claude: MessagesServer
    time: SimulatedClock
    settings: dict = field(default_factory=lambda: {"retry_wait_seconds": 0})
    language: str = "en"

    @property
    def workspace(self):
        overrides = {"evaluator": self.settings, "report": {"language": self.language}}
        return Workspace.load(self.home, overrides)

    def choose(self, count):
        """Cut the selection down to its first stocks, and return their codes."""
        codes = [code for (code,) in self.sql("SELECT code FROM selections ORDER BY position")]
        self.sql(f"DELETE FROM selections WHERE code NOT IN ({str(codes[:count])[1:-1]})")
        return codes[:count]

    def complete_without_a_key(self):
        """Make the day a completed one, on which all who were chosen were left out."""
        self.sql("UPDATE runs SET status = 'completed'")
        self.sql("UPDATE selections SET status = 'left_out', cause = 'no_key'")

    def at_context(self, step, *arguments, **keywords):
        workspace = self.workspace
        with writing(workspace, "test") as store:
            return step(
                MarketContext(workspace, store, workspace.market("jp")), *arguments, **keywords
            )

    def evaluate(self, **keywords):
        self.at_context(evaluate, DAY, self.history, **keywords)

    def collect(self):
        self.at_context(collect_late_replies)

    def night(self, day=DAY, **keywords):
        return run_night(self.workspace, "jp", day, **keywords)

    def sql(self, statement):
        path = self.home / "data" / DATABASE_FILE
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            return connection.execute(statement).fetchall()

    def column(self, statement):
        return [value for (value,) in self.sql(statement)]

    @property
    def fates(self):
        """For each chosen stock in order, why it was not evaluated, or else its status."""
        return self.column(
            "SELECT status || coalesce(': ' || cause, '') FROM selections ORDER BY date, position"
        )

    @property
    def spent(self):
        return self.column("SELECT total(cost_usd) FROM llm_calls")[0]

    def statuses(self, role="scorer"):
        return self.column(f"SELECT status FROM llm_calls WHERE role = '{role}' ORDER BY id")


@cache
def prepared(folder):
    """A workspace in which 30 stocks are chosen for `DAY`, and its market's history."""
    workspace = Workspace.load(folder / "chosen")
    load_market(workspace, stocks=45, days=130)
    with simulated_clock(TONIGHT):
        run_night(workspace, "jp", DAY)
    with writing(workspace, "test") as store:
        store.database.execute("UPDATE runs SET status = 'running'")
        store.database.execute("UPDATE selections SET status = 'pending', cause = NULL")
    with reading(workspace) as store:
        context = MarketContext(workspace, store, workspace.market("jp"))
        return workspace.data_dir, steps.load_market(context, [DAY]).history


def rig_in(home, folder, claude, time):
    data, history = prepared(folder)
    shutil.copytree(data, home / "data")
    claude.connect(home)
    return Rig(home, history, claude, time)


@pytest.fixture
def rig(home, tmp_path_factory, monkeypatch):
    # The service is plain HTTP, and loading the system's certificates would take half of each test.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(home))
    with MessagesServer() as claude, simulated_clock(TONIGHT) as time:
        yield rig_in(home, tmp_path_factory.getbasetemp(), claude, time)
