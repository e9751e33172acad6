import json
import logging
import socketserver
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
import requests
from apprise.plugins.discord import NotifyDiscord
from pydantic import SecretStr
from tests.support.message_sink import TOKEN

from meigara.notify.delivery import Message, deliver, is_usable

HELLO = Message("Meigara digest: jp 2026-02-13", "hello")
DISCORD = f"discord://{'1' * 18}/{'a' * 64}"
LINE = f"line://{'a' * 64}/U{'b' * 32}"
SLACK = "slack://T000000000/B000000000/aaaaaaaaaaaaaaaaaaaaaaaa"


@pytest.fixture
def report(tmp_path):
    path = tmp_path / "報告 100%#.html"
    path.write_bytes("<p>銘柄</p>".encode())
    return path


@pytest.fixture
def posted(monkeypatch):
    """What would have gone to a service whose address is fixed. No socket is opened."""
    payloads = []

    def answer(adapter, request, **_):
        payloads.append(json.loads(request.body))
        response = requests.Response()
        response.status_code, response._content = 200, b"ok"
        return response

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", answer)
    return payloads


def send(url, message=HELLO, timeout=5):
    return deliver(SecretStr(url), message, timeout)


@pytest.mark.parametrize(
    ("fault", "status", "cause"),
    [
        (200, "sent", None),
        (404, "failed", "the service answered HTTP 404"),
        (429, "failed", "the service answered HTTP 429"),
        (500, "failed", "the service answered HTTP 500"),
        (503, "failed", "the service answered HTTP 503"),
        (504, "unknown", "the service answered HTTP 504"),
        ("drop", "unknown", "no answer came (RemoteDisconnected)"),
        ("hang", "unknown", "no answer came (TimeoutError)"),
    ],
)
def test_each_answer_has_its_outcome_and_no_url_is_logged(sink, caplog, fault, status, cause):
    caplog.set_level(logging.DEBUG)
    sink.script(fault)
    outcome = send(sink.url, timeout=0.3 if fault == "hang" else 5)
    assert (outcome.status, outcome.cause, sink.requests) == (status, cause, 1)
    assert TOKEN not in caplog.text


def test_a_trickling_answer_holds_neither_the_call_nor_the_programs_exit(sink):
    sink.script("trickle", "trickle")
    program = f"""
from pydantic import SecretStr
from meigara.notify.delivery import Message, deliver, ping
print(deliver(SecretStr("{sink.url}"), Message("title", "body"), 0.3).cause)
print(ping(SecretStr("{sink.heartbeat_url}"), 0.3).cause)
"""
    said = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60)
    assert said == "no answer came in time\nthe monitor was not reached (TimeoutError)\n"


def test_a_refused_connection_surely_failed(sink):
    sink.down()
    outcome = send(sink.url)
    assert outcome.status == "failed"
    assert "ConnectionRefusedError" in outcome.cause


def test_a_failed_tls_handshake_surely_failed(sink):
    assert send(sink.url.replace("json:", "jsons:"), timeout=1).status == "failed"


def test_an_error_that_the_caller_is_handling_is_not_taken_for_the_sends_own(sink):
    def connect():
        raise ConnectionRefusedError

    sink.script("drop")
    try:
        connect()
    except ConnectionRefusedError:
        assert send(sink.url).status == "unknown"
    sink.script(500)
    try:
        raise KeyError
    except KeyError:
        assert send(sink.url).status == "failed"


def test_a_url_can_neither_repeat_a_doubtful_send_nor_hide_its_failure(sink):
    sink.script("drop")
    assert send(f"{sink.url}?retry=3&wait=0&optional=yes").status == "unknown"
    assert sink.requests == 1


@pytest.mark.parametrize("url", [f"nosuch://{TOKEN}", "discord://", f"json://[{TOKEN}"])
def test_an_unusable_url_fails_without_being_shown(url, caplog):
    caplog.set_level(logging.DEBUG)
    assert not is_usable(SecretStr(url))
    assert send(url).status == "failed"
    assert TOKEN not in caplog.text


def test_the_report_is_attached(sink, report):
    send(sink.url, Message("title", "body", attachment=report))
    assert sink.received[0].files == {report.name: "<p>銘柄</p>".encode()}


def test_a_message_refused_with_its_file_goes_without(sink, report):
    sink.script(413)
    assert send(sink.url, Message("title", "body", attachment=report)).status == "sent"
    assert [(message.body, message.files) for message in sink.received] == [("body", {})]


def test_a_message_of_which_a_part_arrived_is_not_a_sure_failure(sink):
    sink.script(200, 500)
    outcome = send(f"{sink.url}?overflow=split", Message("title", "word " * 8000))
    assert (outcome.status, len(sink.received)) == ("unknown", 1)


def test_discord_gets_whole_lines_within_its_limit_and_the_footer(posted):
    lines = [f"{number}. 朧浜電機 81.25" for number in range(400)]
    send(DISCORD, Message(HELLO.title, "\n".join(lines), "Footer."))
    (payload,) = posted
    title, *kept, dots, _, footer = payload["content"].splitlines()
    assert NotifyDiscord.body_maxlen - 100 < len(payload["content"]) <= 2000
    assert (title, dots, footer) == (HELLO.title, "…", "Footer.")
    assert kept == lines[: len(kept)]


def test_line_gets_one_long_line_shortened_and_no_file(posted, report):
    assert send(LINE, Message(HELLO.title, "あ" * 9000, attachment=report)).status == "sent"
    text = posted[0]["messages"][0]["text"]
    assert 4000 < len(text) <= 5000
    assert text.startswith(HELLO.title)


@pytest.mark.parametrize("url", [DISCORD, f"{DISCORD}?format=markdown", SLACK, LINE])
def test_nobody_is_mentioned(posted, url):
    send(url, Message("title", "@everyone <!channel> <@U1> <@&2>"))
    sent = json.dumps(posted, ensure_ascii=False)
    assert "everyone" in sent
    assert "@" not in sent
    assert "<" not in sent


@contextmanager
def mail_server(**answers):
    """A loopback SMTP server. An answer of None closes the connection instead."""
    mails = []

    class Session(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 ready\r\n")
            for line in self.rfile:
                verb = line[:4].decode().lower()
                if verb == "data":
                    self.wfile.write(b"354 go on\r\n")
                    mails.append(b"".join(iter(self.rfile.readline, b".\r\n")))
                answer = answers.get(verb, "250 ok")
                if answer is None:
                    return
                self.wfile.write(f"{answer}\r\n".encode())

    with socketserver.TCPServer(("127.0.0.1", 0), Session) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        port = server.server_address[1]
        yield f"mailto://127.0.0.1:{port}?from=a@example.com&to=b@example.com", mails
        server.shutdown()


@pytest.mark.parametrize(
    ("answers", "status"),
    [
        ({}, "sent"),
        ({"rcpt": "550 no such user"}, "failed"),
        ({"data": "451 try later"}, "failed"),
        ({"data": None}, "unknown"),
    ],
)
def test_mail_has_the_same_three_outcomes(monkeypatch, report, answers, status):
    monkeypatch.setattr("socket.getfqdn", lambda: "localhost")
    with mail_server(**answers) as (url, mails):
        assert send(url, Message(HELLO.title, "body", attachment=report)).status == status
    assert len(mails) == ("rcpt" not in answers)


@pytest.mark.parametrize(
    ("errors", "status", "cause"),
    [
        (["channel_not_found"], "failed", "the service refused it (channel_not_found)"),
        (["internal_error"], "unknown", "the service answered internal_error"),
        ([None, "missing_scope"], "unknown", "the service took only part of it (missing_scope)"),
    ],
)
def test_slacks_refusal_inside_http_200_is_named(sink, monkeypatch, report, errors, status, cause):
    """The text goes first, and then the file."""
    from apprise.plugins.slack import NotifySlack

    waiting = list(errors)

    def answer(handler):
        handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        error = waiting.pop(0)
        body = json.dumps({"ok": False, "error": error} if error else {"ok": True, "channel": "C1"})
        handler.send_response(200)
        handler.send_header("Content-Length", str(len(body)))
        handler.end_headers()
        handler.wfile.write(body.encode())

    for method in ("do_GET", "do_POST"):
        monkeypatch.setattr(f"tests.support.message_sink._Handler.{method}", answer)
    monkeypatch.setattr(NotifySlack, "api_url", f"http://127.0.0.1:{sink.port}/{{}}")
    monkeypatch.setattr(NotifySlack, "request_rate_per_sec", 0)
    outcome = send(
        "slack://xoxb-1234-1234-abc124/#stocks", Message("title", "body", attachment=report)
    )
    assert (outcome.status, outcome.cause, waiting) == (status, cause, [])
