"""A workspace between loopback model and message servers, and Meigara as a process of its own."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx
import psutil
import pytest
from tests.support.message_sink import MessageSink
from tests.support.messages_server import MessagesServer
from tests.support.views import rows
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from meigara.workspace import Workspace

FOUR_SLOTS = "markets.jp.slots = { event = 0, overdue = 0, discovery = 4, revival = 0 }"


@dataclass
class Outside:
    claude: MessagesServer
    sink: MessageSink

    def workspace(self, home, *settings):
        """Connect `home` to both servers. Each of `settings` is a line of meigara.toml."""
        self.claude.connect(home)
        with (home / ".env").open("a", encoding="utf-8") as secrets:
            secrets.write(f"MEIGARA_NOTIFY__URLS='{json.dumps([self.sink.url])}'\n")
            secrets.write(f"MEIGARA_NOTIFY__HEARTBEAT_URL={self.sink.heartbeat_url}\n")
        (home / ".env").chmod(0o600)
        lines = ("evaluator.retry_wait_seconds = 0", *settings)
        (home / "meigara.toml").write_text("\n".join(lines), encoding="utf-8")
        return Workspace.load(home)

    def forget(self):
        self.claude.calls.clear()
        self.sink.received.clear()


@contextmanager
def outside_world():
    with MessagesServer() as claude, MessageSink() as sink:
        yield Outside(claude, sink)


@contextmanager
def keeping_every_reply(workspace, outside):
    """The model is slow in the block, and all that it bills there must be stored as answered."""
    answered = "SELECT sum(cost_usd) FROM llm_calls WHERE status = 'ok'"
    ((before,),) = rows(workspace, answered)
    outside.forget()
    outside.claude.on_call = lambda call: time.sleep(3)
    yield
    assert outside.claude.billed_usd > 0
    assert rows(workspace, answered)[0][0] - before == pytest.approx(outside.claude.billed_usd)


def copy_of(workspace, home):
    shutil.copytree(workspace.home, home)
    return Workspace.load(home)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def wait_for(condition, seconds=240):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.2)
    return value


@contextmanager
def process(workspace, *arguments, **environment):
    """A command in a session of its own, logging to `console.log`. Nothing of it is left after."""
    command = [sys.executable, "-m", "meigara", "--home", workspace.home, *arguments]
    # Another test may have pointed this process at a Prefect of its own.
    inherited = {name: x for name, x in os.environ.items() if not name.startswith("PREFECT_")}
    with (workspace.home / "console.log").open("ab") as log:
        child = psutil.Popen(
            list(map(str, command)),
            env=inherited | environment,
            cwd=workspace.home,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield child
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [*child.children(recursive=True), child]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        child.wait()


def console(workspace):
    return (workspace.home / "console.log").read_text(encoding="utf-8")


def require_local_only(command, port=None):
    """The command's Prefect server answers its own pages on loopback, and no others."""
    listening = [each.laddr for each in command.net_connections() if each.status == "LISTEN"]
    assert {each.ip for each in listening} == {"127.0.0.1"}
    (address,) = (each for each in listening if port in (None, each.port))
    host = "{}:{}".format(*address)
    api, events = f"http://{host}/api", f"ws://{host}/api/events/out"
    own = httpx.get(f"{api}/health", headers={"Origin": f"http://{host}"}, timeout=120)
    assert own.status_code == 200
    assert own.headers["content-security-policy"] == "frame-ancestors 'none'"
    with connect(events, origin=f"http://{host}", subprotocols=["prefect"]):
        pass

    for origin in ("http://shop.invalid", "null", "http://127.0.0.1:3000"):
        # With no Content-Type, a browser sends this without asking first.
        planted = httpx.post(f"{api}/flows/", content='{"name": "x"}', headers={"Origin": origin})
        assert planted.status_code == 403
        with pytest.raises(InvalidStatus, match="403"), connect(events, origin=origin):
            pass
    assert httpx.get(f"{api}/flows/name/x").status_code == 404
    assert httpx.get(f"{api}/health", headers={"Host": "shop.invalid"}).status_code == 403
    with (
        socket.create_connection(address) as direct,
        pytest.raises(InvalidStatus, match="403"),
        connect("ws://shop.invalid/api/events/out", sock=direct),
    ):
        pass


@dataclass
class Served:
    workspace: Workspace
    process: psutil.Popen

    @property
    def url(self):
        return f"http://127.0.0.1:{self.workspace.settings.schedule.port}"

    def listed(self, things):
        assert self.process.poll() is None, console(self.workspace)
        return httpx.post(f"{self.url}/api/{things}/filter", json={}, timeout=60).json()

    def submit(self, **parameters):
        """Ask for a run as the form does, and return the answer."""
        (deployment,) = self.listed("deployments")
        address = f"{self.url}/api/deployments/{deployment['id']}/create_flow_run"
        return httpx.post(address, json={"parameters": parameters}, timeout=60)

    def ended(self, name, state="COMPLETED"):
        """Wait for a flow run of that name to reach a state, and return it."""

        def found():
            runs = [run for run in self.listed("flow_runs") if run["name"] == name]
            assert state == "FAILED" or not [
                r["state"] for r in runs if r["state_type"] == "FAILED"
            ]
            return next((run for run in runs if run["state_type"] == state), None)

        return wait_for(found)


@contextmanager
def serving(workspace):
    """`meigara serve`, once it says that it is ready."""
    with process(workspace, "serve", PREFECT_RUNNER_POLL_FREQUENCY="1") as child:
        before = console(workspace).count("Serving.")
        wait_for(lambda: console(workspace).count("Serving.") > before or child.poll() is not None)
        yield Served(workspace, child)
