"""What the loopback data services share: a server, a log of requests, and faults on request."""

import gzip
import json
import threading
import time
from dataclasses import dataclass, field
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from meigara import clock

DROP = "drop"  # close the connection halfway through the body
TRICKLE = "trickle"  # send a byte every 50 ms, for a minute


@dataclass
class Request:
    target: str
    headers: dict
    at: datetime

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))


@dataclass
class Answer:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


class LoopbackService:
    """A subclass gives `answer(request)`. `on_request` is called before each answer."""

    def __init__(self):
        self.requests = []
        self.on_request = lambda request: None
        self._faults = []

    def fail(self, matching, answer, times=10**9):
        """Give `answer` to the next requests whose path and query contain `matching`."""
        self._faults.append([matching, answer, times])

    def mend(self):
        self._faults.clear()

    def asked(self, matching):
        return [request for request in self.requests if matching in request.target]

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.service = self
        self._server.handle_error = lambda *_: None  # a client may hang up on purpose
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def respond(self, request):
        self.requests.append(request)
        self.on_request(request)
        for fault in self._faults:
            if fault[0] in request.target and fault[2]:
                fault[2] -= 1
                return fault[1]
        return self.answer(request)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.service.respond(Request(self.path, headers, clock.now()))
        if answer == DROP:
            self.close_connection = True
            self.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"data":[')
            return
        if answer == TRICKLE:
            self.close_connection = True
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n")
            for _ in range(1200):
                time.sleep(0.05)
                self.wfile.write(b" ")
            return
        body, sent = answer.body, dict(answer.headers)
        if not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body, default=str)).encode()
        if "gzip" in headers.get("accept-encoding", ""):
            body, sent["Content-Encoding"] = gzip.compress(body, 1), "gzip"
        self.send_response(answer.status)
        for name, value in (sent | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
