"""The bench's two real agents, against the loopback service and a stand-in program."""

import json
import os
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from tests.support import views
from tests.support.messages_server import KEY, MessagesServer

from meigara.assistant.bench import ladder, tasks
from meigara.assistant.bench import world as worlds
from meigara.storage.access import writing
from meigara.workspace import Workspace

STAND_IN = Path(__file__).parents[2] / "support" / "claude_agent_standin.py"


@pytest.fixture
def home(tmp_path):
    """The user's own workspace, which pays."""
    with writing(Workspace.load(tmp_path / "home"), "test"):
        return tmp_path / "home"


@pytest.fixture
def bench(world, meigara, monkeypatch):
    monkeypatch.setattr(worlds, "built_world", lambda: nullcontext(world))
    monkeypatch.setattr(ladder, "tasks", lambda world: tasks.tasks(world)[:1])
    return lambda *more: meigara("bench", "controls", "--stage", 5, "--format", "json", *more)


def ledger(home):
    return views.rows(Workspace.load(home), "SELECT role, status, cost_usd FROM llm_calls")


def reads_then_reports(body):
    def use(name, **arguments):
        thought = {"type": "thinking", "thinking": "", "signature": "c2ln"}
        return [
            thought,
            {"type": "tool_use", "id": name, "name": name, "input": arguments},
        ], "tool_use"

    _, *later = body["messages"]
    if not later:
        return use("changes")
    assert later[0] == {"role": "assistant", "content": use("changes")[0]}
    if len(later) == 2:
        return use("report_done", summary=later[1]["content"][0]["content"])
    return [{"type": "text", "text": "Done."}], "end_turn"


@pytest.fixture
def claude(home):
    with MessagesServer() as server:
        server.connect(home)
        server.agent = reads_then_reports
        (home / "meigara.toml").write_text("evaluator.retry_wait_seconds = 0", encoding="utf-8")
        yield server


def test_the_api_agent_is_graded_and_each_request_is_in_the_ledger(claude, bench, home):
    claude.script("529", role="agent")
    rows = json.loads(bench("--agent", "anthropic", "--runs", 1).out)
    assert [(row["success"], row["calls"]) for row in rows] == [(1, 2)] * 2
    assert ["Rules:" in call.system for call in claude.calls] == [False] * 4 + [True] * 3
    assert [status for _, status, _ in ledger(home)] == ["server_error"] + ["ok"] * 6
    for total in (sum(row["cost_usd"] for row in rows), sum(usd for *_, usd in ledger(home))):
        assert total == pytest.approx(claude.billed_usd)


def test_the_cap_stops_it_and_what_was_finished_is_kept(claude, bench):
    ran = bench("--agent", "anthropic", "--rules", "with", "--max-usd", 0.25)
    assert (ran.code, "--max-usd 0.25" in ran.err) == (1, True)
    assert [row["runs"] for row in json.loads(ran.out)] == [1]
    assert claude.billed_usd <= 0.25


def test_without_a_key_a_price_or_the_program_nothing_starts(bench, home):
    (home / "meigara.toml").write_text("evaluator.claude_command = 'no-such'", encoding="utf-8")
    for more, cause in [
        (["anthropic"], "ANTHROPIC_API_KEY"),
        (["anthropic", "--model", "mine"], "no price"),
        (["claude-cli"], "was not found"),
    ]:
        ran = bench("--agent", *more)
        assert (ran.code, cause in ran.err) == (2, True)


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is started by its first line")
def test_the_cli_agent_gets_the_broker_and_nothing_else(bench, home, tmp_path, monkeypatch):
    program = tmp_path / "claude"
    program.write_text(f"#!{sys.executable}\n{STAND_IN.read_text('utf-8')}", encoding="utf-8")
    program.chmod(0o755)
    (home / "meigara.toml").write_text(f"evaluator.claude_command = '{program}'", encoding="utf-8")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    command = ("--agent", "claude-cli", "--runs", 1, "--rules", "with")

    (row,) = json.loads(bench(*command).out)
    assert (row["success"], row["cost_usd"], ledger(home)) == (1, 0.04, [("agent", "ok", 0.04)])
    started = json.loads((tmp_path / "started.json").read_text(encoding="utf-8"))
    options = dict(zip(started["given"], started["given"][1:], strict=False))
    assert (options["--tools"], options["--max-budget-usd"]) == ("", "0.5000")
    assert "--strict-mcp-config" in options
    assert "ANTHROPIC_API_KEY" not in started["variables"]
    assert ("send_report" in started["tools"], "rerun_day" in started["tools"]) == (True, False)

    (tmp_path / "fail.txt").write_text("Not logged in", encoding="utf-8")
    ran = bench(*command)
    assert (ran.code, "Not logged in" in ran.err, json.loads(ran.out)) == (1, True, [])
