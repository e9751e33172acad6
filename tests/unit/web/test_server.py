import socket
import sys

import pytest
from meigara.flows.server import listen
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from meigara.local_only import LocalOnly
from meigara.web.app import POLICY


@pytest.fixture
def client():
    """The guard around a stand-in, in this process. No socket is opened."""

    async def greet(websocket):
        await websocket.accept()
        await websocket.send_text("results")

    routes = [Route("/", lambda _: PlainTextResponse("results")), WebSocketRoute("/", greet)]
    return TestClient(LocalOnly(Starlette(routes=routes), POLICY))


@pytest.mark.parametrize("host", ["127.0.0.1:8501", "localhost:9000"])
def test_its_own_pages_are_served_under_a_policy_that_loads_nothing_from_outside(client, host):
    headers = {"host": host, "origin": f"http://{host}"}
    answer = client.get("/", headers=headers)
    assert answer.text == "results"
    assert answer.headers["content-security-policy"].startswith("default-src 'none';")
    with client.websocket_connect("/", headers=headers) as websocket:
        assert websocket.receive_text() == "results"


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "site.example:8501"},
        {"host": "localhost.site.example:8501", "origin": "http://localhost.site.example:8501"},
        {"host": "127.0.0.1:8501", "origin": "null"},
        {"host": "127.0.0.1:8501", "origin": "https://site.example"},
        {"host": "127.0.0.1:8501", "origin": "http://127.0.0.1:3000"},
    ],
)
def test_another_name_or_site_is_refused(client, headers):
    assert client.get("/", headers=headers).status_code == 403
    with pytest.raises(WebSocketDisconnect), client.websocket_connect("/", headers=headers):
        pass


def test_it_listens_on_loopback_alone():
    with listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_a_taken_port_names_the_mend(meigara):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = meigara("dashboard", "--no-open", "--port", taken.getsockname()[1])
    assert ran.code == 2
    assert "is taken" in ran.err and "--port" in ran.err


def test_a_missing_extra_names_the_mend(meigara, monkeypatch):
    monkeypatch.setitem(sys.modules, "plotly", None)
    ran = meigara("dashboard", "--no-open", "--port", 0)
    assert ran.code == 2
    assert ".[dashboard]" in ran.err
