"""The `openai` backend, against a loopback Chat Completions server."""

import pytest
from tests.support.chat_server import PATH, ChatServer, error
from tests.support.loopback import DROP, TRICKLE, Answer

from meigara.errors import InputError
from meigara.evaluation import backends
from meigara.evaluation.estimates import obstacle
from meigara.evaluation.messages import Request, UnavailableError
from meigara.evaluation.roles.role_set import RoleSet
from meigara.workspace import Workspace

KEY = "sk-proj-loopback-0123456789"
PRICES = {"input": 1, "output": 4, "cache_read": 0.5, "cache_write_5m": 1, "cache_write_1h": 1}
TASK = (
    '<company>\n{"code": "1234", "name": "Kumo", "figures": {"trailing": {"roe": 0.1}}}\n</company>'
)


@pytest.fixture
def chat(home, monkeypatch):
    home.mkdir(exist_ok=True)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    with ChatServer() as server:
        yield server


@pytest.fixture
def send(home, chat):
    def one_request(**settings):
        workspace = Workspace.load(home, {"evaluator": chat.connect(home) | settings})
        own, market = workspace.settings.evaluator, workspace.market("jp")
        role = RoleSet.load(home, own, market, "en", may_search=True).scorer
        backend = backends.connect(workspace, "openai")
        try:
            return backend.send(Request(role, TASK, code="1234"), 0)
        finally:
            backend.close()

    return one_request


def ending(finish_reason, tokens=300, **message):
    def change(completion):
        completion["choices"][0] |= {"finish_reason": finish_reason, "message": message}
        completion["usage"]["completion_tokens"] = tokens

    return change


def test_a_local_model_needs_no_key_price_or_budget_and_is_held_to_the_schema(rig, chat):
    (code,) = rig.choose(1)
    rig.settings |= chat.connect(rig.home) | {"budget": {"daily_usd": 0}}
    chat.changes.append(ending("length", 8000, content='{"code'))
    rig.evaluate()

    assert rig.sql("SELECT backend, model FROM evaluations") == [("openai", "kumo-8b")]
    assert rig.sql("SELECT role, status, cost_usd FROM llm_calls") == [
        *(("scorer", "max_tokens", 0), ("scorer", "ok", 0), ("extractor", "ok", 0))
    ]
    assert [body["max_tokens"] for body in chat.bodies[:2]] == [8000, 16000]
    fields = chat.bodies[0]["response_format"]["json_schema"]["schema"]["properties"]
    assert fields["code"]["enum"] == [code]
    assert (fields["moat"]["maximum"], fields["evidence"]["minItems"]) == (25, 1)
    assert [fields[name]["maxItems"] for name in ("risks", "evidence", "tripwires")] == [4, 10, 3]
    assert fields["profit_up_probability"]["enum"][::50] == [0, 0.5, 1]
    theme = chat.bodies[2]["response_format"]["json_schema"]["schema"]["properties"]["themes"]
    assert theme["items"]["properties"]["source"]["maxLength"] < 2000  # or llama.cpp drops it all
    assert rig.column("SELECT kind FROM run_notes WHERE step = 'evaluate'") == ["no_search_tool"]


def test_a_priced_model_is_billed_by_its_usage_and_its_key_is_kept_out(rig, chat):
    rig.choose(1)
    rig.settings |= chat.connect(rig.home, OPENAI_API_KEY=KEY) | {"prices": {"kumo-8b": PRICES}}
    chat.fail(PATH, error(429, f"Slow down, {KEY}", **{"retry-after": "0"}), times=1)
    rig.evaluate()

    assert rig.statuses() == ["rate_limit", "ok"]
    assert {each.headers["authorization"] for each in chat.requests} == {f"Bearer {KEY}"}
    assert rig.column("SELECT message FROM llm_calls")[0].endswith("Slow down, [hidden].")
    billed = sum(each["prompt_tokens"] - 100 + 100 * 0.5 + 300 * 4 for each in chat.usages)
    assert rig.spent == pytest.approx(billed / 1e6)


@pytest.mark.parametrize(
    ("answer", "kind", "is_free"),
    [
        (error(401, "Incorrect API key provided", "invalid_api_key"), "bad_key", True),
        (error(429, "You exceeded your quota", "insufficient_quota"), "no_credit", True),
        (error(404, "The model does not exist", "model_not_found"), "no_model", True),
        (Answer(404, "404 page not found"), "no_model", True),
        (error(400, "Too many tokens", "context_length_exceeded"), "too_long", True),
        (Answer(400, {"error": "loaded with context length of only 4096"}), "too_long", True),
        (error(400, "Unsupported parameter"), "rejected", True),
        (error(503, "Loading model"), "server_error", True),
        (Answer(200, "<html>Welcome</html>"), "junk", False),
        (Answer(200, {"choices": []}), "junk", False),
        (DROP, "connection", False),
    ],
)
def test_each_fault_is_named_and_sent_once(chat, send, answer, kind, is_free):
    chat.fail(PATH, answer)
    reply = send()

    assert (reply.fault.kind, reply.usage is not None, len(chat.requests)) == (kind, is_free, 1)


def test_a_reply_that_trickles_is_a_timeout(chat, send):
    chat.fail(PATH, TRICKLE)

    assert send(timeout_seconds=0.2).fault.kind == "timeout"


@pytest.mark.parametrize("cuts", [False, True])
def test_a_prompt_over_the_context_fails_whether_refused_or_cut(chat, send, cuts):
    chat.context, chat.cuts = 700, cuts

    assert send().fault.kind == "too_long"


@pytest.mark.parametrize(("read", "is_cut"), [(4096, True), (4098, True), (4200, False)])
def test_ollama_is_caught_cutting_even_a_little(chat, send, read, is_cut):
    chat.identity["system_fingerprint"] = "fp_ollama"
    chat.changes.append(lambda completion: completion["usage"].update(prompt_tokens=read))

    assert bool(send().fault) == is_cut


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        (ending("length", 900, content="{"), "too_long"),
        (ending("stop", content=None, refusal="I cannot help."), "refusal"),
        (ending("content_filter", content=""), "refusal"),
    ],
)
def test_a_reply_that_ends_early_says_why(chat, send, change, outcome):
    chat.changes.append(change)
    reply = send()

    assert (reply.fault.kind if reply.fault else reply.stop_reason) == outcome


def test_thinking_is_billed_but_is_no_part_of_the_answer(chat, send):
    def thinking(completion):
        ending("stop", content='<think>{"code": 1}</think>{"code": "1234"}')(completion)
        completion["usage"]["total_tokens"] = completion["usage"]["prompt_tokens"] + 1000

    chat.changes.append(thinking)
    reply = send()

    assert (reply.text, reply.usage.output_tokens) == ('{"code": "1234"}', 1000)


def test_another_models_work_is_not_put_down_to_claude(send):
    assert send(model="").fault.message.startswith("The server has kumo-8b, not claude-")


@pytest.mark.parametrize(
    ("lines", "lacking"),
    [
        ("", "OPENAI_API_KEY is not set"),
        ("OPENAI_BASE_URL=http://127.0.0.1.example/v1", "OPENAI_API_KEY is not set"),
        ("OPENAI_BASE_URL=localhost:8080", "OPENAI_BASE_URL is not an address"),
        (f"OPENAI_API_KEY={KEY}", "kumo-8b has no price"),
    ],
)
def test_elsewhere_a_key_and_a_price_are_needed(home, lines, lacking):
    home.mkdir(exist_ok=True)
    (home / ".env").write_text(lines, encoding="utf-8")
    workspace = Workspace.load(home, {"evaluator": {"backend": "openai", "model": "kumo-8b"}})

    assert lacking in obstacle(workspace)


def test_without_the_extra_the_user_is_told_how_to_get_it(workspace, monkeypatch):
    monkeypatch.setattr("meigara.evaluation.backends.openai.find_spec", lambda _: None)

    with pytest.raises(UnavailableError, match=r'pip install "\.\[openai\]"'):
        backends.connect(workspace, "openai")


def test_one_model_serves_every_role_that_names_none(home, chat):
    settings = chat.connect(home) | {"extractor": {"model": "kumo-1b"}}
    own = Workspace.load(home, {"evaluator": settings}).settings.evaluator

    assert (own.scorer.model, own.analyst.model) == ("kumo-8b", "kumo-8b")
    assert (own.extractor.model, own.concurrency) == ("kumo-1b", 1)
    with pytest.raises(InputError, match=r"^Setting evaluator\.model: (?!.*Setting)"):
        Workspace.load(home, {"evaluator": {"model": "two words"}})
