"""A loopback Messages and Message Batches service, with a scripted model behind it.

    with MessagesServer() as claude:
        claude.connect(home)                       # writes the key and address to home/.env
        claude.script("529", "bad_score", code="7203", role="scorer")
        run_night(Workspace.load(home), "jp", day)
        claude.calls                               # every request for a model, batched ones too

It refuses what the real service is documented to refuse, caches prefixes, and keeps its own bill.
"""

import json
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import count

from tests.support import scripted_model
from tests.support.loopback import DROP, Answer, LoopbackService, _Handler

from meigara import clock

KEY = "sk-ant-loopback-0123456789abcdef"
BATCHES = "/v1/messages/batches"
# Dollars per million tokens: input, output, cache write, cache read.
PRICES = {"haiku": (0.1, 0.5, 0.125, 0.01), "sonnet": (2, 10, 2.5, 0.1), "opus": (4, 20, 5, 0.2)}
ERRORS = {
    "400": (400, "invalid_request_error", "That request is not valid"),
    "401": (401, "authentication_error", "invalid x-api-key"),
    "402": (402, "billing_error", "Your credit balance is too low"),
    "404": (404, "not_found_error", "Not found"),
    "429": (429, "rate_limit_error", "Too many requests"),
    "500": (500, "api_error", "Internal server error"),
    "529": (529, "overloaded_error", "Overloaded"),
    "too_long": (400, "invalid_request_error", "prompt is too long: 1000321 tokens > 1000000"),
    "spend_limit": (429, "rate_limit_error", "You have reached your monthly cap"),
}
STOPS = (
    *("refusal", "max_tokens", "schema_enforcement_failed", "pause_turn"),
    "model_context_window_exceeded",
)
_BANNED_IN_SCHEMAS = ("minimum", "maximum", "minLength", "maxLength", "maxItems", "oneOf")


@dataclass
class Call:
    """One request for a model. `usd` is what the service billed for it."""

    body: dict
    role: str
    code: str | None
    batch_id: str | None = None
    fault: object = None
    usd: float = 0.0

    @property
    def system(self):
        return _text(self.body.get("system", ""))

    @property
    def task(self):
        return _text(self.body["messages"][0]["content"])

    @property
    def searches(self):
        return sum(tool.get("max_uses", 0) for tool in self.body.get("tools", ()))


class MessagesServer(LoopbackService):
    """Every attribute set in `__init__` may be replaced.

    A fault is a key of `ERRORS` or of `scripted_model.SPOILERS`, one of `STOPS`, `timeout`, `cut`,
    `junk`, `no_search`, or a function that changes the good answer.
    """

    def __init__(self):
        super().__init__()
        self.calls, self.batches = [], {}
        self.delay = 0.0  # seconds before each reply
        self.hang = 2.0  # seconds that a `timeout` lasts
        self.on_call = lambda call: None  # called before the reply; may return a fault
        self.pages = scripted_model.pages_about
        self.rivals = {}  # a code's competitors, by name
        self.agent = None  # body -> (content blocks, stop_reason), for any other system prompt
        self.thinking_tokens = {"low": 500, "medium": 3000}  # by effort
        self.tokens_a_search = 10_000
        self.holds_batches = False  # keeps them `in_progress`
        self.loses_receipts = False  # takes a batch, but cuts off the answer
        self.workspace_id = None  # for a key that is tied to no workspace, the one it may use
        self.inference_geo = "global"
        self.most_at_once = 0
        self._at_once, self._cached, self._ids = 0, set(), count(1)
        self._scripts = defaultdict(list)
        self._lock, self._posted = threading.RLock(), threading.local()

    def __enter__(self):
        super().__enter__()
        self._server.RequestHandlerClass = _PostHandler
        self._server.socket.listen(128)
        return self

    @property
    def environment(self):
        return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}

    @property
    def billed_usd(self):
        return sum(call.usd for call in self.calls)

    def connect(self, home):
        """Point the workspace in `home` at this service."""
        home.mkdir(parents=True, exist_ok=True)
        lines = (f"{name}={value}\n" for name, value in self.environment.items())
        (home / ".env").write_text("".join(lines), encoding="utf-8")

    def script(self, *faults, code=None, role="scorer"):
        """Let the next requests of a role, for one company or any, meet these faults in turn."""
        self._scripts[role, code] += faults

    def sent(self, role=None, code=None):
        return [c for c in self.calls if role in (None, c.role) and code in (None, c.code)]

    def answer(self, request):
        body = getattr(self._posted, "body", None)
        if request.headers.get("authorization") != f"Bearer {KEY}":
            self.calls += [self._call(body)] if request.path == "/v1/messages" else []
            return _error("401", f"invalid key {request.headers.get('authorization')}")
        if self.workspace_id not in (None, named := request.headers.get("anthropic-workspace-id")):
            lacking = "anthropic-workspace-id is required with an identity-linked API key"
            return (
                _error("404", f"Workspace `{named}` not found") if named else _error("400", lacking)
            )
        if request.path == "/v1/messages":
            return self._at_leisure(self._call(body))
        if request.path == BATCHES:
            return self._create_batch(body["requests"]) if body else self._list_batches()
        batch_id, _, results = request.path.removeprefix(f"{BATCHES}/").partition("/")
        if batch_id not in self.batches:
            return _error("404")
        if results:
            return Answer(200, "\n".join(map(json.dumps, self.batches[batch_id]["results"][::-1])))
        return _json(self._describe(batch_id))

    def _call(self, body, batch_id=None):
        call = Call(body, scripted_model.role_of(_text(body.get("system", ""))), None, batch_id)
        call.code = (scripted_model.tagged(call.task, "company") or {}).get("code")
        return call

    def _at_leisure(self, call):
        with self._lock:
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        answer = self._reply(call)
        time.sleep(self.hang if call.fault == "timeout" else self.delay)
        with self._lock:
            self._at_once -= 1
        return answer

    def _reply(self, call):
        with self._lock:
            self.calls.append(call)
            waiting = self._scripts[call.role, call.code] or self._scripts[call.role, None]
            scripted = waiting.pop(0) if waiting else None
        fault = call.fault = self.on_call(call) or scripted
        if objection := _objection(call.body):
            return _error("400", objection)
        if fault in ERRORS:
            return _error(fault)
        content, stop_reason = self.agent(call.body) if call.role == "agent" else self._turn(call)
        message = {
            **{"id": f"msg_{next(self._ids)}", "type": "message", "role": "assistant"},
            **{"model": call.body["model"], "content": content, "stop_reason": stop_reason},
            "usage": self._bill(call, content),
            "stop_details": {"type": "refusal", "category": "bio"} if fault == "refusal" else None,
        }
        return {"cut": DROP, "junk": Answer(200, "<html>Welcome</html>")}.get(fault, _json(message))

    def _turn(self, call):
        company, fault = scripted_model.tagged(call.task, "company"), call.fault
        pages = self.pages(company) if call.searches and fault != "no_search" else []
        content = [{"type": "thinking", "thinking": "", "signature": "c2ln"}]
        is_resumed = call.body["messages"][-1]["role"] == "assistant"
        for _ in range(0 if is_resumed or fault == "no_search" else call.searches):
            content += _search(f"srvtoolu_{next(self._ids)}", pages)
        if fault in ("pause_turn", "refusal"):
            return content, fault
        rivals = self.rivals.get(call.code, ())
        answer = scripted_model.good_answer(call.role, call.system, call.task, pages, rivals)
        if callable(spoil := scripted_model.SPOILERS.get(fault, fault)):
            answer = spoil(answer)
        text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
        text = text[: len(text) // 2] if fault == "max_tokens" else text
        cited = [
            {"type": "web_search_result_location", "url": page["url"], "cited_text": page["text"]}
            for page in pages
        ]
        content += [
            {"type": "text", "text": text[:9], "citations": None},
            {"type": "text", "text": text[9:], "citations": cited or None},
        ]
        return content, fault if fault in STOPS else "end_turn"

    def _bill(self, call, content):
        body = call.body
        searches = sum(block["type"] == "server_tool_use" for block in content)
        config = body.get("output_config", {})
        prefix = [body["model"], body.get("tools"), config.get("format"), body.get("system")]
        stable, rest = _tokens(prefix), _tokens(body["messages"])
        is_cached = "cache_control" in json.dumps(body.get("system")) and stable >= 512
        with self._lock:
            is_warm = json.dumps(prefix) in self._cached
            self._cached.add(json.dumps(prefix))
        written, read = (stable * is_cached * state for state in (not is_warm, is_warm))
        # After each search the model reads everything again, with the results so far.
        results = searches * (searches + 1) // 2 * self.tokens_a_search
        fresh = (searches + 1) * (stable + rest) + results - written - read
        said = _tokens([block.get("text", "") for block in content])
        output = min(body["max_tokens"], said + self.thinking_tokens.get(config.get("effort"), 0))
        output = body["max_tokens"] if call.fault == "max_tokens" else output
        prices = next(prices for name, prices in PRICES.items() if name in body["model"])
        tokens = sum(n * usd for n, usd in zip((fresh, output, written, read), prices, strict=True))
        tokens *= 1.1 if self.inference_geo == "us" else 1
        call.usd = tokens / (2e6 if call.batch_id else 1e6) + searches * 0.01
        return {
            **{"input_tokens": fresh, "output_tokens": output, "cache_creation": None},
            **{"cache_creation_input_tokens": written, "cache_read_input_tokens": read or None},
            "inference_geo": self.inference_geo,
            "server_tool_use": {"web_search_requests": searches} if searches else None,
        }

    def _create_batch(self, requests):
        batch_id = f"msgbatch_{next(self._ids)}"
        results = [
            {"custom_id": each["custom_id"], "result": self._result(each["params"], batch_id)}
            for each in requests
        ]
        self.batches[batch_id] = {"created_at": clock.now(), "results": results}
        return DROP if self.loses_receipts else _json(self._describe(batch_id))

    def _result(self, body, batch_id):
        call = self._call(body, batch_id)
        answer = self._reply(call)
        if call.fault in ("timeout", "cut", "junk"):
            call.usd = 0.0
            return {"type": "expired"}
        if answer.status == 200:
            return {"type": "succeeded", "message": answer.body}
        return {"type": "errored", "error": answer.body}

    def _describe(self, batch_id):
        batch, is_out = self.batches[batch_id], self.holds_batches
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        for each in batch["results"]:
            counts["processing" if is_out else each["result"]["type"]] += 1
        return {
            **{"id": batch_id, "type": "message_batch", "request_counts": counts},
            "created_at": batch["created_at"].isoformat(),
            "processing_status": "in_progress" if is_out else "ended",
            "results_url": None if is_out else f"{self.url}{BATCHES}/{batch_id}/results",
        }

    def _list_batches(self):
        newest_first = [self._describe(batch_id) for batch_id in reversed(self.batches)]
        return _json({"data": newest_first, "has_more": False, "first_id": None, "last_id": None})


class _PostHandler(_Handler):
    def do_POST(self):  # noqa: N802
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.service._posted.body = json.loads(sent)
        try:
            self.do_GET()
        finally:
            del self.server.service._posted.body


def _objection(body):
    schema = json.dumps(body.get("output_config", {}).get("format", {}))
    is_searching = any(tool["name"] == "web_search" for tool in body.get("tools", ()))
    is_continued = body["messages"][-1]["role"] == "assistant"
    objections = {
        "sampling settings are gone": body.keys() & {"temperature", "top_p", "top_k"},
        "a tool cannot be forced": body.get("tool_choice", {}).get("type") in ("any", "tool"),
        "the schema has a bound": any(f'"{word}":' in schema for word in _BANNED_IN_SCHEMAS),
        "an object is open": schema.count('"object"') != schema.count('Properties": false'),
        "citations rule out a format": is_searching and schema != "{}",
        "prefill is not supported": is_continued and not is_searching,
    }
    return next((said for said, applies in objections.items() if applies), None)


def _search(use_id, pages):
    results = [
        {"type": "web_search_result", "encrypted_content": "ZW5j"}
        | {name: page[name] for name in ("url", "title", "page_age")}
        for page in pages
    ]
    return [
        {"type": "text", "text": "Let me search {for it}."},
        {"type": "server_tool_use", "id": use_id, "name": "web_search", "input": {"query": "q"}},
        {"type": "web_search_tool_result", "tool_use_id": use_id, "content": results},
    ]


def _text(content):
    return content if isinstance(content, str) else "".join(b.get("text", "") for b in content)


def _tokens(value):
    """A token for three letters, two digits, or one character of Japanese."""
    text = json.dumps(value, ensure_ascii=False)
    wide, digits = (
        len(text) - len(text.encode("ascii", "ignore")),
        sum(map(text.count, "0123456789")),
    )
    return wide + digits // 2 + (len(text) - wide - digits) // 3


def _json(body, status=200, **headers):
    return Answer(
        status, body, {"Content-Type": "application/json", "request-id": "req_1"} | headers
    )


def _error(name, message=None):
    status, kind, usual = ERRORS[name]
    error = {"type": kind, "message": message or usual}
    if name == "spend_limit":
        error["details"] = {"error_code": "enforced_spend_limit_reached"}
    wait = {"retry-after": "0"} if name == "429" else {}
    return _json({"type": "error", "error": error}, status, **wait)
