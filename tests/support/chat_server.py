"""A loopback Chat Completions server, with the scripted model behind it."""

import json
import threading

import pytest
from tests.support import scripted_model
from tests.support.loopback import Answer, LoopbackService
from tests.support.messages_server import _json, _PostHandler, _tokens

PATH = "/v1/chat/completions"


def error(status, message, code=None, kind="invalid_request_error", **headers):
    return _json({"error": {"message": message, "type": kind, "code": code}}, status, **headers)


class ChatServer(LoopbackService):
    """`changes` alter the next completions in turn. `fail` gives errors and broken connections."""

    def __init__(self):
        super().__init__()
        self.bodies, self.usages, self.changes = [], [], []
        self.context = 100_000
        self.cuts = False  # cuts a long prompt without a word, and does not refuse it
        self.identity = {"model": "kumo-8b", "system_fingerprint": "b1"}
        self._posted = threading.local()

    def __enter__(self):
        super().__enter__()
        self._server.RequestHandlerClass = _PostHandler
        return self

    def connect(self, home, **variables):
        """Point the workspace in `home` at this server, and return its `[evaluator]` settings."""
        lines = ({"OPENAI_BASE_URL": f"{self.url}/v1"} | variables).items()
        (home / ".env").write_text("".join(f"{k}={v}\n" for k, v in lines), encoding="utf-8")
        return {"backend": "openai", "model": "kumo-8b"}

    def answer(self, request):
        if request.path != PATH:
            return Answer(404, "404 page not found")
        self.bodies.append(body := self._posted.body)
        system, task = (message["content"] for message in body["messages"])
        prompt = _tokens(body["messages"])
        if prompt > self.context and not self.cuts:
            said = f"request ({prompt} tokens) exceeds the available context size"
            return error(400, said, 400, "exceed_context_size_error")
        answer = scripted_model.good_answer(scripted_model.role_of(system), system, task)
        usage = {"prompt_tokens": min(prompt, self.context), "completion_tokens": 300}
        usage["prompt_tokens_details"] = {"cached_tokens": 100}
        choice = {"finish_reason": "stop", "message": {"content": json.dumps(answer)}}
        completion = {"choices": [choice], "usage": usage, **self.identity}
        if self.changes:
            self.changes.pop(0)(completion)
        self.usages.append(usage)
        return _json(completion)


@pytest.fixture
def chat():
    with ChatServer() as server:
        yield server
