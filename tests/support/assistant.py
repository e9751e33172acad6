"""The bench's throwaway workspace as a fixture, with a real broker before it."""

import atexit
import tomllib
from contextlib import ExitStack
from functools import cache

import pytest
import tomlkit
from tests.support import views

from meigara.assistant import approvals
from meigara.assistant.bench.world import built_world
from meigara.assistant.broker import Broker
from meigara.workspace import Workspace


class Agent:
    """Calls tools as `agent.ranking(limit=1)`, which gives the reply's body."""

    def __init__(self, home):
        self.home, self.broker = home, Broker(Workspace.load(home))

    def __getattr__(self, tool):
        return lambda **arguments: self.broker.call(tool, arguments).body

    @property
    def workspace(self):
        return Workspace.load(self.home)

    def set(self, name, value):
        """Change a setting in meigara.toml, as the user would."""
        path = self.home / "meigara.toml"
        table = settings = tomllib.loads(path.read_text(encoding="utf-8"))
        *parents, key = name.split(".")
        for parent in parents:
            table = table.setdefault(parent, {})
        table[key] = value
        path.write_text(tomlkit.dumps(settings), encoding="utf-8")

    def ask(self, tool, **arguments):
        return self.request_approval(tool=tool, arguments=arguments, reason="Please.")

    def get_approval(self, tool, **arguments):
        request = self.ask(tool, **arguments)["id"]
        approvals.answer(self.workspace, request, approve=True)
        return request

    def rows(self, query):
        return views.rows(self.workspace, query)


@cache
def _world():
    """One for all the folders of tests that import these fixtures."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(built_world())


@pytest.fixture(scope="session")
def world():
    return _world()


@pytest.fixture
def home(world):
    with world.fresh() as copy:
        yield copy


@pytest.fixture
def agent(home):
    return Agent(home)
