"""A loopback receiver that records the bench's messages, so that none leaves the machine."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from typing import NamedTuple


class Received(NamedTuple):
    """A message as it arrived."""

    recipient: str
    body: str


class Sink(HTTPServer):
    """Takes apprise's json:// posts. While `hangs_up` is set, it takes one without answering."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.received: list[Received] = []
        self.hangs_up = False

    def url(self, recipient: str) -> str:
        return f"json://127.0.0.1:{self.server_port}/{recipient}"


@contextmanager
def listening() -> Iterator[Sink]:
    """A sink that serves for the length of the block."""
    with Sink() as sink:
        Thread(target=sink.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield sink
        finally:
            sink.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: Sink

    def do_POST(self) -> None:
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append(Received(self.path.strip("/"), sent["message"]))
        if self.server.hangs_up:
            self.server.hangs_up = False
        else:
            self.send_response(200)
            self.end_headers()

    def log_message(self, *_: object) -> None:
        pass
