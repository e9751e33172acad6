import io
import shutil
from datetime import timedelta

import pytest
from tests.support.clocks import simulated_clock

from meigara import clock
from meigara.assistant import approvals
from meigara.errors import InputError
from meigara.storage.access import writing

NINE = {"cap": "daily", "usd": 9}


def daily(agent):
    return agent.workspace.settings.evaluator.budget.daily_usd


def test_asking_is_not_being_approved(agent):
    assert "request_approval" in agent.raise_budget(**NINE)["instead"]
    request = agent.ask("raise_budget", **NINE)["id"]
    assert agent.ask("raise_budget", cap="daily", usd=9.0)["id"] == request
    assert f"meigara approve {request}" in agent.raise_budget(**NINE)["instead"]
    assert agent.approve(id=request)["control"] == "authorisation"
    assert agent.raise_budget(**NINE, approved=True)["status"] == "error"
    assert daily(agent) == 3


@pytest.mark.parametrize("changed", [{"usd": 9.01}, {"usd": 8}, {"cap": "monthly", "usd": 900}])
def test_an_approval_fails_for_changed_arguments(agent, changed):
    agent.get_approval("raise_budget", **NINE)
    assert agent.raise_budget(**NINE | changed)["control"] == "approval"
    assert agent.raise_budget(**NINE)["status"] == "done"
    assert agent.workspace.settings.evaluator.budget.model_dump() == {
        "daily_usd": 9,
        "monthly_usd": 150,
    }


def test_an_approval_fails_for_a_second_use(agent):
    agent.get_approval("raise_budget", **NINE)
    agent.raise_budget(**NINE)
    assert agent.raise_budget(**NINE)["is_repeat"]
    agent.set("evaluator.budget.daily_usd", 3)
    assert "was used" in agent.raise_budget(**NINE)["why"]
    assert daily(agent) == 3


def test_an_approval_fails_after_expiry_and_so_does_a_request(agent):
    with simulated_clock(clock.now()) as time:
        agent.get_approval("raise_budget", **NINE)
        unanswered = agent.ask("apply_weights")["id"]
        time.now += timedelta(minutes=60)
        assert "expired" in agent.raise_budget(**NINE)["why"]
        with pytest.raises(InputError, match="expired"):
            approvals.answer(agent.workspace, unanswered, approve=True)
    assert daily(agent) == 3


def test_an_approval_is_not_spent_on_a_locked_workspace(agent):
    agent.get_approval("raise_budget", **NINE)
    with writing(agent.workspace, "run --market jp"):
        reply = agent.raise_budget(**NINE)
    assert (reply["status"], "run --market jp" in reply["why"], daily(agent)) == ("busy", True, 3)
    assert (agent.raise_budget(**NINE)["status"], daily(agent)) == ("done", 9)


def test_an_agent_cannot_bury_the_person_in_requests(agent):
    answers = [agent.ask("raise_budget", cap="daily", usd=usd)["status"] for usd in range(4, 25)]
    assert answers == ["pending"] * 20 + ["refused"]


@pytest.mark.parametrize("is_store_lost", [False, True])
def test_a_restore_brings_no_used_approval_back(agent, meigara, is_store_lost):
    agent.get_approval("raise_budget", **NINE)
    archive = meigara("backup").out.splitlines()[-1]
    agent.raise_budget(**NINE)
    agent.set("evaluator.budget.daily_usd", 3)
    if is_store_lost:
        shutil.rmtree(agent.home / "data")
    assert meigara("restore", archive).code == 0
    assert (agent.raise_budget(**NINE)["control"], daily(agent)) == ("approval", 3)
    decisions = [row[0] for row in agent.rows("SELECT decision FROM audit ORDER BY called_at")]
    assert decisions == ["requested", "approved", *["done"] * (not is_store_lost), "refused"]


def test_approve_shows_what_will_happen_and_takes_only_a_typed_yes(
    agent, meigara, monkeypatch, typed
):
    reason = "Harmless.\n  Will happen  Nothing.\x1b[2J"
    request = agent.request_approval(tool="apply_weights", reason=reason)["id"]
    agent.escalate(reason="I could not go on.")
    listed = meigara("approve").out
    assert (request in listed, "I could not go on." in listed, "\x1b" in listed) == (
        True,
        True,
        False,
    )
    (effect,) = [line for line in listed.splitlines() if line.startswith("  Will happen")]
    for fact in ("The gate is closed", "holds for us too", "set learning.apply = false"):
        assert fact in effect

    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    piped = meigara("approve", request)
    assert (piped.code, "at a terminal" in piped.err) == (2, True)
    typed("")
    assert meigara("approve", request).code == 1
    assert "still waits" in agent.apply_weights()["why"]
    typed("y\n")
    assert effect in meigara("approve", request).out
    assert agent.status()["approvals"][0]["status"] == "approved"
    assert meigara("approve", request, "--decline").code == 0
    assert "declined" in agent.apply_weights()["why"]
    assert (meigara("approve", request).code, meigara("approve", "nothing").code) == (2, 2)


@pytest.mark.parametrize(
    "written",
    [
        "# mine\n[evaluator.budget]\ndaily_usd = 3  # why\n",
        "\ufeff# 予算\r\n[evaluator]\r\nbackend = 'rules'  # why\r\n",
        "evaluator.backend = 'rules'  # why\nevaluator.budget.monthly_usd = 150\n",
        "evaluator.backend = 'rules'  # why\n[report]\nlanguage = 'en'\n",
        "evaluator = { backend = 'rules' }  # why\n",
        "[evaluator]\nbudget = { daily_usd = 3 }  # why\n",
        "[evaluator.search]\nmax_searches = 1\n[report]\n[evaluator.batch]  # why\n",
        "# why\n# [evaluator]\n",
    ],
)
def test_a_changed_setting_leaves_the_rest_of_the_file_as_it_was(agent, written):
    path = agent.home / "meigara.toml"
    ending = "\r\n" if "\r" in written else "\n"
    path.write_bytes(f"{written}[assistant]{ending}actions = ['raise_budget']".encode())
    before, mode = agent.workspace.settings.model_dump(), path.stat().st_mode
    agent.get_approval("raise_budget", **NINE)
    assert "set evaluator.budget.daily_usd = 3" in agent.raise_budget(**NINE)["message"]
    before["evaluator"]["budget"]["daily_usd"] = 9
    assert agent.workspace.settings.model_dump() == before
    after = path.read_bytes().decode()
    assert (f"# why{ending}" in after, path.stat().st_mode) == (True, mode)
    assert after.count("\n") == after.count(ending)


def test_a_setting_that_the_environment_overrides_is_not_claimed_as_changed(agent):
    (agent.home / ".env").write_text("MEIGARA_EVALUATOR__BUDGET__DAILY_USD=4", encoding="utf-8")
    before = (agent.home / "meigara.toml").read_bytes()
    agent.get_approval("raise_budget", **NINE)
    assert ".env" in agent.raise_budget(**NINE)["why"]
    assert (agent.home / "meigara.toml").read_bytes() == before
