import io
import ipaddress
import os
import signal
import socket
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from tests.support.shortcuts import _shortcuts, pytest_collection_finish  # noqa: F401

from meigara.cli import main
from meigara.storage.access import writing
from meigara.workspace import Workspace

REAL_DATA = Path(__file__).parents[2] / "shared" / "market"

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=30)
settings.load_profile("seeded")

# The developer's own keys, settings and servers must not reach a test.
for name in list(os.environ):
    if name.startswith(("MEIGARA_", "ANTHROPIC_", "OPENAI_", "JQUANTS_", "EDINET_", "PREFECT_")):
        del os.environ[name]
# libcurl resolves and connects in C, where the guard below cannot see it.
os.environ["YF_DISABLE_CURL_CFFI"] = "1"
# A run in the background ignores these signals, and so would every command that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True, scope="session")
def _loopback_only():
    resolve = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        name = host.decode() if isinstance(host, bytes) else host
        if name not in (None, "", "localhost"):
            try:
                is_local = ipaddress.ip_address(name).is_loopback
            except ValueError:
                is_local = False
            if not is_local:
                pytest.fail(f"a test tried to reach {name}")
        return resolve(host, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", guarded)
        yield


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("no vendor data beside this checkout")
    return REAL_DATA


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def workspace(home):
    return Workspace.load(home, {"evaluator": {"backend": "rules"}})


@pytest.fixture
def store(workspace):
    with writing(workspace, "test") as opened:
        yield opened


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def meigara(home, capsys):
    """The command line, run in this process on `home`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main(["--home", str(home), *map(str, arguments)])
        return Ran(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def typed(monkeypatch):
    """Put the command line at a terminal, where a person types the given text."""

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    return lambda text: monkeypatch.setattr("sys.stdin", Terminal(text))
