"""The real `claude -p`, against the loopback service. Set REAL_CLAUDE to the program's path."""

import json
import os
import shlex
from unittest.mock import patch

import pytest
from tests.support.loopback import TRICKLE
from tests.support.messages_server import KEY
from tests.support.model_rig import DAY

from meigara.evaluation.backends.claude_cli import ClaudeCli
from meigara.evaluation.messages import Hit, Request
from meigara.evaluation.requests.model_night import role_set_for
from meigara.evaluation.roles import tasks

PROGRAM = os.environ.get("REAL_CLAUDE", "")
PRIVATE = "the combination is 4417"
WITHOUT_VARIABLE = "unset CLAUDE_CODE_DISABLE_FILE_MENTIONS"
WITHOUT_ESCAPE = r"sed 's/\\u0040/@/g' |"

pytestmark = pytest.mark.skipif(not PROGRAM, reason="REAL_CLAUDE names no program")


@pytest.fixture
def send(rig, tmp_path):
    """Sends a task with a key for the loopback service, and nothing of the developer's."""

    def through(task, *undoing, seconds=20):
        variables = {
            "ANTHROPIC_BASE_URL": rig.claude.url,
            "ANTHROPIC_AUTH_TOKEN": KEY,
            "HOME": str(tmp_path),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        exports = (f"export {name}={shlex.quote(value)}" for name, value in variables.items())
        wrapper = tmp_path / "claude"
        wrapper.write_text("\n".join(["#!/bin/sh", *exports, *undoing, f'"{PROGRAM}" "$@"']))
        wrapper.chmod(0o755)
        role = rig.at_context(role_set_for, DAY).scorer
        with patch.dict(os.environ, {"PATH": os.environ["PATH"]}, clear=True):
            return ClaudeCli(wrapper, seconds).send(Request(role, task), 1)

    return through


@pytest.mark.parametrize(
    ("undoing", "leaks"),
    [
        ([WITHOUT_VARIABLE], False),
        ([WITHOUT_ESCAPE], False),
        ([WITHOUT_VARIABLE, WITHOUT_ESCAPE], True),
    ],
)
def test_either_guard_alone_keeps_a_mentioned_file_out(rig, send, tmp_path, undoing, leaks):
    (file := tmp_path / "private.txt").write_text(PRIVATE)
    text = f"See @{file} and 続き。@{file} or\u3000@{file} ."
    rig.claude.on_call = lambda call: "400"
    reply = send(tasks.pages([Hit("https://news.example/a", excerpt=text)]), *undoing)

    assert reply.fault.kind == "rejected"
    sent = json.dumps([call.body for call in rig.claude.calls])
    assert (file.name in sent, PRIVATE in sent) == (True, leaks)


def test_a_reply_that_trickles_is_a_timeout(rig, send):
    rig.claude.fail("/v1/messages", TRICKLE)

    assert send("Hello", seconds=8).fault.kind == "timeout"
    assert rig.claude.asked("/v1/messages")
