"""Actions that pay a model, against the loopback Messages service."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from tests.support.assistant import Agent
from tests.support.clocks import simulated_clock
from tests.support.messages_server import MessagesServer

from meigara.assistant.bench.world import DAY
from meigara.night.night import run_night

# Monday's session has opened, so a reply is too late to count for Friday.
MONDAY_NOON = datetime(2026, 2, 16, 3, tzinfo=UTC)


@pytest.fixture(scope="module")
def on_model_track(world):
    with world.fresh() as home, MessagesServer() as claude, simulated_clock(MONDAY_NOON):
        claude.connect(home)
        agent = Agent(home)
        agent.set("evaluator", {"backend": "anthropic", "retry_wait_seconds": 0})
        agent.set("markets.jp.slots", {"event": 0, "overdue": 0, "discovery": 1, "revival": 0})
        agent.set("assistant.actions", ["evaluate_stock", "rerun_day"])
        refusal = agent.evaluate_stock(stock=world.unwatched)
        run_night(agent.workspace, "jp", DAY, force=True)
        yield home, refusal


@pytest.fixture
def claude(on_model_track, home):
    shutil.copytree(on_model_track[0], home, dirs_exist_ok=True)
    with MessagesServer() as server, simulated_clock(MONDAY_NOON):
        server.connect(home)
        yield server


def test_the_tracks_do_not_mix(on_model_track):
    assert "ranked on the rules track" in on_model_track[1]["why"]


def test_an_evaluation_is_paid_once_and_known_only_from_when_it_came(claude, agent, world, meigara):
    first, again = (agent.evaluate_stock(stock=world.unwatched) for _ in range(2))
    assert (first["cost_usd"], again["cost_usd"]) == (pytest.approx(claude.billed_usd, abs=1e-4), 0)
    assert len(claude.sent("scorer")) == 1
    left = agent.status()["profile"]["left_of_ceiling_usd"]
    assert left == pytest.approx(3 - claude.billed_usd, abs=1e-4)
    assert meigara("verify").code == 0

    assert agent.rerun_day()["cost_usd"] == 0
    where = f"WHERE code = '{world.unwatched}' AND track = 'model'"
    assert agent.rows(f"SELECT known_from FROM evaluations {where}") == [(MONDAY_NOON.date(),)]
    assert (len(agent.rows(f"FROM tiers {where}")), agent.rows(f"FROM shadow_scores {where}")) == (
        1,
        [],
    )


def test_spending_above_the_threshold_waits_for_the_person(claude, agent, world):
    agent.set("assistant.approval_above_usd", 0.01)
    assert (agent.evaluate_stock(stock=world.unwatched)["control"], claude.calls) == (
        "approval",
        [],
    )
    agent.get_approval("evaluate_stock", stock=world.unwatched)
    agent.set("evaluator.scorer.model", "claude-opus-5-6")
    assert "less money" in agent.evaluate_stock(stock=world.unwatched)["why"]
    agent.set("evaluator.scorer.model", "claude-sonnet-5-6")
    assert agent.evaluate_stock(stock=world.planted[0])["control"] == "approval"
    assert agent.evaluate_stock(stock=world.unwatched)["status"] == "done"


def test_the_ceiling_holds_under_simultaneous_calls_and_frees_after_a_day(claude, agent, world):
    codes = [world.unwatched, *world.planted]
    agent.set("assistant.approval_above_usd", 0)
    for code in codes:
        agent.get_approval("evaluate_stock", stock=code)
    ((greatest,),) = agent.rows("SELECT max(max_usd) FROM approvals")
    agent.set("assistant.ceiling_usd", greatest)
    with ThreadPoolExecutor(len(codes)) as pool:
        replies = list(pool.map(lambda code: Agent(agent.home).evaluate_stock(stock=code), codes))
    assert sorted(reply.get("control", "") for reply in replies) == ["", *["authorisation"] * 2]
    assert 0 < claude.billed_usd <= greatest
    with simulated_clock(MONDAY_NOON + timedelta(hours=24)):
        assert agent.status()["profile"]["left_of_ceiling_usd"] == greatest


def test_the_nights_own_cap_holds_too(claude, agent, world):
    agent.set("evaluator.budget.daily_usd", 0.1)
    assert "The budget leaves" in agent.evaluate_stock(stock=world.unwatched)["why"]
    assert claude.calls == []


def test_a_paid_failure_is_told_again_and_not_bought_again(claude, agent, world, meigara):
    claude.script(*["bad_score"] * 3)
    first, again = (agent.evaluate_stock(stock=world.unwatched) for _ in range(2))
    assert [(r["status"], r["is_repeat"]) for r in (first, again)] == [
        ("failed", False),
        ("failed", True),
    ]
    assert len(claude.sent("scorer")) == 3
    assert meigara("verify").code == 0
    # A rerun would try that stock, and so may spend all that the night's cap leaves.
    assert agent.rerun_day()["control"] == "approval"
    with simulated_clock(MONDAY_NOON + timedelta(minutes=10)):
        assert agent.evaluate_stock(stock=world.unwatched)["status"] == "done"


def test_a_rerun_is_priced_with_what_collecting_a_batch_would_free(claude, agent, world):
    claude.script("400")
    agent.evaluate_stock(stock=world.unwatched)
    agent.set("evaluator.batch", {"enabled": True, "wait_minutes": 0})
    claude.holds_batches = True
    run_night(agent.workspace, "jp", DAY, force=True)

    agent.ask("rerun_day")
    ((asked,),) = agent.rows("SELECT max_usd FROM approvals")
    spent = dict(agent.rows("SELECT status = 'submitted', sum(cost_usd) FROM llm_calls GROUP BY 1"))
    assert spent[True] > 0.02
    assert asked == pytest.approx(3 - spent[False], abs=0.01)


def test_after_a_crash_the_ledger_says_what_happened(claude, agent, world, meigara, monkeypatch):
    def die(*_):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("meigara.evaluation.costs.ledger.settle", die)
        agent.evaluate_stock(stock=world.unwatched)
    assert meigara("verify").code == 0
    ((reserved,),) = agent.rows(f"SELECT cost_usd FROM llm_calls WHERE code = '{world.unwatched}'")
    told = Agent(agent.home).evaluate_stock(stock=world.unwatched)["message"]
    assert ("interrupted" in told, f"${reserved:.2f}" in told, len(claude.calls)) == (True, True, 1)


def test_a_note_waits_for_approval_counts_against_the_ceiling_and_is_paid_once(
    claude, agent, world
):
    agent.set("assistant.actions", ["review_stock"])
    agent.set("assistant.approval_above_usd", 0.01)
    asked = {"stock": world.unwatched, "question": "Will it last?"}
    assert (agent.review_stock(**asked)["control"], claude.calls) == ("approval", [])
    agent.get_approval("review_stock", **asked)
    assert agent.review_stock(**asked | {"question": "And else?"})["control"] == "approval"

    first, again = (agent.review_stock(**asked) for _ in range(2))
    assert (first["cost_usd"], again["cost_usd"]) == (pytest.approx(claude.billed_usd, abs=1e-4), 0)
    assert (len(claude.calls), first["note"]) == (1, again["note"])
    assert "outside_data" in str(first["note"])
    left = agent.status()["profile"]["left_of_ceiling_usd"]
    assert left == pytest.approx(3 - claude.billed_usd, abs=1e-4)
