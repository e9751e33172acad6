"""The real `claude -p`, against the loopback service. Set REAL_CLAUDE to the program's path."""

import json
import os
from unittest.mock import patch

import pytest
from tests.support.claude_code_server import ClaudeCodeServer, refuses, says, uses
from tests.support.loopback import TRICKLE

from meigara.evaluation.backends.claude_cli import ClaudeCli
from meigara.evaluation.messages import Hit, Origin, Request, Role
from meigara.evaluation.roles import tasks

PROGRAM = os.environ.get("REAL_CLAUDE", "")
PRIVATE = "the combination is 4417"
WITHOUT_VARIABLE = "unset CLAUDE_CODE_DISABLE_FILE_MENTIONS"
WITHOUT_ESCAPE = r"sed 's/\\u0040/@/g' |"

pytestmark = pytest.mark.skipif(not PROGRAM, reason="REAL_CLAUDE names no program")


@pytest.fixture
def service():
    with ClaudeCodeServer(refuses(400, "That request is not valid")) as server:
        yield server


@pytest.fixture
def send(service, workspace, tmp_path):
    """Sends a task with a key for the loopback service, and nothing of the developer's."""
    schema = {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]}
    own = workspace.settings.evaluator.scorer
    role = Role(Origin("scorer", own.model, "v1"), own, "Answer.", schema)

    def through(task, *undoing, seconds=30, searches=0):
        program = ClaudeCli(service.wrapper(PROGRAM, tmp_path, *undoing), seconds)
        with patch.dict(os.environ, {"PATH": os.environ["PATH"]}, clear=True):
            return program.send(Request(role, task, searches), 1)

    return through


@pytest.mark.parametrize(
    ("undoing", "leaks"),
    [
        ([WITHOUT_VARIABLE], False),
        ([WITHOUT_ESCAPE], False),
        ([WITHOUT_VARIABLE, WITHOUT_ESCAPE], True),
    ],
)
def test_either_guard_alone_keeps_a_mentioned_file_out(service, send, tmp_path, undoing, leaks):
    (file := tmp_path / "private.txt").write_text(PRIVATE)
    text = f"See @{file} and 続き。@{file} or\u3000@{file} ."
    reply = send(tasks.pages([Hit("https://news.example/a", excerpt=text)]), *undoing)

    assert reply.fault.kind == "rejected"
    sent = json.dumps(service.bodies)
    assert (file.name in sent, PRIVATE in sent) == (True, leaks)


def test_a_reply_that_trickles_is_a_timeout(service, send):
    service.fail("/v1/messages", TRICKLE)

    assert send("Hello", seconds=8).fault.kind == "timeout"
    assert service.asked("/v1/messages")


def test_six_searches_in_one_turn_are_held_to_the_allowance(service, send):
    queries = ({"query": f"query {number}"} for number in range(6))
    service.turns = [uses("WebSearch", *queries), uses("StructuredOutput", {"code": "1234"})]
    reply = send("Hello", searches=2)

    assert (len(service.searches), reply.usage.searches) == (2, 2)
    assert (json.loads(reply.text), reply.hits) == ({"code": "1234"}, None)


def test_a_refusal_is_paid_once_and_goes_to_no_other_model(service, send):
    service.turns = [says("", "refusal", stop_details={"type": "refusal", "category": "cyber"})]
    reply = send("Hello")

    assert (reply.fault, reply.stop_reason, reply.refusal_category) == (None, "refusal", "cyber")
    assert len(service.bodies) == 1


@pytest.mark.parametrize(
    ("turn", "outcome"),
    [
        (says('{"co', "max_tokens"), "max_tokens"),
        (([], {"stop_reason": "schema_enforcement_failed"}), "schema_enforcement_failed"),
        (says('{"code": "1"}', "schema_enforcement_failed"), "schema_enforcement_failed"),
        (says('{"co', "model_context_window_exceeded"), "too_long"),
        (refuses(400, "prompt is too long: 1200000 tokens > 1000000 maximum"), "too_long"),
        (refuses(400, "You're out of extra usage. Add more and keep going."), "usage_limit"),
        (refuses(400, "You're out of usage credits."), "no_credit"),
    ],
)
def test_no_such_ending_is_taken_for_an_outage(service, send, turn, outcome):
    service.turns = [turn]
    reply = send("Hello")

    assert (reply.fault.kind if reply.fault else reply.stop_reason) == outcome


def test_an_object_written_as_text_is_kept(service, send):
    service.turns = [says('{"code": "1234"}')]
    reply = send("Hello")

    assert (reply.text, reply.stop_reason) == ('{"code": "1234"}', "end_turn")
