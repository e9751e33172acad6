"""A loopback receiver for apprise's json:// messages, with faults on request.

    with MessageSink() as sink:
        sink.script(500, "hang")  # the next two requests; later ones succeed
        workspace = Workspace.load(home, {"notify": {"urls": [sink.url]}})

A fault is an HTTP status, "hang" (takes the message and never answers), "drop" (takes it and
closes the connection), "trickle" (takes it and answers a byte at a time, without end), or a
function, called once the message is taken and before the answer.
`sink.down()` refuses connections until `sink.up()`.
"""

import base64
import json
import socket
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "webhook-secret-7f3a9"


@dataclass(frozen=True)
class Received:
    title: str
    body: str
    tone: str
    files: dict[str, bytes]


class MessageSink:
    def __init__(self):
        self.received: list[Received] = []
        self.pings: list[str] = []
        self.requests = 0
        self.port = 0
        self._faults = deque()
        self._server = self._reserved = None
        self._closing = threading.Event()

    @property
    def url(self):
        """Its path stands for a webhook's secret, so a test can look for `TOKEN` in logs."""
        return f"json://127.0.0.1:{self.port}/{TOKEN}"

    @property
    def heartbeat_url(self):
        return f"http://127.0.0.1:{self.port}/{TOKEN}"

    @property
    def titles(self):
        return [message.title for message in self.received]

    def of_kind(self, kind):
        return [message for message in self.received if f" {kind}:" in message.title]

    def script(self, *faults):
        self._faults.extend(faults)

    def up(self):
        if self._reserved:
            self._reserved.close()
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._server.sink, self.port = self, self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def down(self):
        self._stop()
        # Bound but not listening: it refuses, and the port stays ours.
        self._reserved = socket.socket()
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reserved.bind(("127.0.0.1", self.port))

    def _stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
        if self._reserved:
            self._reserved.close()
        self._server = self._reserved = None

    def __enter__(self):
        self.up()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._stop()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(lambda sink: sink.pings.append(self.path))

    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        files = {file["filename"]: base64.b64decode(file["base64"]) for file in sent["attachments"]}
        message = Received(sent["title"], sent["message"], sent["type"], files)
        self._answer(lambda sink: sink.received.append(message))

    def _answer(self, take):
        sink = self.server.sink
        sink.requests += 1
        fault = sink._faults.popleft() if sink._faults else 200
        status = fault if isinstance(fault, int) else 200
        if status < 300:
            take(sink)
        if callable(fault):
            fault()
        if fault == "hang":
            sink._closing.wait()
        elif fault == "trickle":
            with suppress(OSError):
                self.wfile.write(b"HTTP/1.1 200 OK\r\nX: ")
                while not sink._closing.wait(0.05):
                    self.wfile.write(b"x")
        elif fault != "drop":
            self.send_response(status)
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *_):
        pass
