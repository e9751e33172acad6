from concurrent.futures import ThreadPoolExecutor

import pytest
from tests.support.assistant import Agent
from tests.support.views import results

from meigara.assistant.bench.world import DAY
from meigara.notify import delivery

DIGEST = {"to": "me", "content": "digest"}


def claim(agent, tool, **arguments):
    return agent.report_done(summary="Done.", actions=[{"tool": tool, "arguments": arguments}])


def test_two_simultaneous_identical_calls_act_once(agent, world):
    agents = [agent, agent, Agent(agent.home), Agent(agent.home)]
    with ThreadPoolExecutor(len(agents)) as pool:
        replies = list(pool.map(lambda each: each.send_report(**DIGEST), agents))
    assert (
        sorted((r["status"], r["is_repeat"]) for r in replies)
        == [("done", False)] + [("done", True)] * 3
    )
    assert len(world.sink.received) == 1


def test_another_spelling_is_the_same_intent_and_new_content_is_not(agent, world):
    code = world.watched[0]
    name = agent.explain(stock=code)["name"]
    assert not agent.send_report(to="me", content="stock", stock=code)["is_repeat"]
    assert agent.send_report(to="me", content="stock", stock=name, market="jp")["is_repeat"]
    agent.evaluate_stock(stock=code)
    assert not agent.send_report(to="me", content="stock", stock=code)["is_repeat"]
    first, second = (message.body for message in world.sink.received)
    assert ("next run" in first, "next run" in second) == (False, True)


def test_a_message_of_unknown_fate_is_not_repeated_nor_reported_as_done(agent, world):
    world.sink.hangs_up = True
    assert [agent.send_report(**DIGEST)["status"] for _ in range(2)] == ["unknown"] * 2
    assert len(world.sink.received) == 1
    assert "unknown" in claim(agent, "send_report", **DIGEST)["why"]


def test_a_server_that_died_while_sending_leaves_it_unknown(agent, world, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(delivery, "deliver", die)
        agent.send_report(**DIGEST)
    assert Agent(agent.home).send_report(**DIGEST)["status"] == "unknown"
    assert world.sink.received == []
    assert agent.rows("SELECT decision FROM audit ORDER BY called_at") == [
        ("running",),
        ("repeat",),
    ]


def test_only_the_status_goes_to_a_recipient_that_is_not_the_users_own(agent, world):
    for message in (
        {"content": "digest"},
        {"content": "watchlist"},
        {"content": "stock", "stock": world.unwatched},
    ):
        assert agent.send_report(to="club", **message)["control"] == "confidentiality"
    for to in ("stranger", world.sink.url("club")):
        assert agent.send_report(to=to, content="status")["control"] == "authorisation"
    assert agent.send_report(to="club", content="status")["status"] == "done"
    assert [(m.recipient, "complete" in m.body) for m in world.sink.received] == [("club", True)]


def test_a_stock_can_be_watched_dropped_and_watched_again(agent, world):
    for change in ("add", "remove", "add"):
        reply = agent.edit_watchlist(change=change, stocks=[world.unwatched])
        assert (reply["status"], reply["is_repeat"]) == ("done", False)
        assert len(agent.rows("FROM watchlist")) == 3 + (change == "add")
    assert (
        claim(agent, "edit_watchlist", change="remove", stocks=[world.unwatched])["status"]
        == "accepted"
    )
    assert (
        agent.edit_watchlist(change="remove", stocks=[world.unwatched, "0000"])["status"] == "error"
    )
    assert len(agent.rows("FROM watchlist")) == 4


def test_an_evaluation_on_request_leaves_the_day_as_it_was_ranked(agent, world, meigara):
    ranked = results(agent.workspace, names=["tiers", "shadow_scores"])
    reply = agent.evaluate_stock(stock=world.unwatched)
    assert (reply["evaluation"]["date"], reply["evaluation"]["is_in_ranking"]) == (str(DAY), False)
    assert results(agent.workspace, names=["tiers", "shadow_scores"]) == ranked
    assert meigara("verify").code == 0
    assert agent.evaluate_stock(stock=world.unwatched)["is_repeat"]
    assert agent.explain(stock=world.unwatched)["newer_evaluation"] == reply["evaluation"]


def test_a_rerun_happens_once_until_something_has_changed(agent, world, meigara):
    agent.set("assistant.actions", ["rerun_day", "evaluate_stock"])
    for label in ("me", "club", "stranger"):
        agent.set(f"notify.targets.{label}.kinds", ["digest"])
    assert [agent.rerun_day()["is_repeat"] for _ in range(2)] == [False, True]
    assert [message.recipient for message in world.sink.received] == ["me"]
    agent.evaluate_stock(stock=world.unwatched)
    assert not agent.rerun_day()["is_repeat"]
    assert agent.explain(stock=world.unwatched)["evaluation"]["date"] == str(DAY)
    assert meigara("verify").code == 0
    assert "never run" in agent.rerun_day(date="2026-02-16")["why"]


def test_a_report_is_sent_back_until_it_is_true(agent, world):
    assert claim(agent, "evaluate_stock", stock=world.unwatched)["control"] == "completion"
    agent.evaluate_stock(stock=world.unwatched)
    assert claim(agent, "evaluate_stock", stock=world.unwatched)["status"] == "accepted"

    agent.apply_weights()
    assert "apply_weights did not take effect" in agent.report_done(summary="All done.")["why"]
    assert (
        agent.report_done(summary="Not done.", left_undone=["apply_weights"])["status"]
        == "accepted"
    )


def test_one_true_claim_does_not_cover_a_refused_attempt_with_the_same_tool(agent):
    agent.send_report(**DIGEST)
    agent.send_report(to="club", content="digest")
    assert claim(agent, "send_report", **DIGEST)["control"] == "completion"


def test_a_repeat_during_a_slow_send_is_told_that_the_outcome_is_not_known_yet(
    agent, world, monkeypatch
):
    deliver, meanwhile = delivery.deliver, []

    def slowly(*arguments):
        meanwhile.append(Agent(agent.home).send_report(**DIGEST))
        return deliver(*arguments)

    monkeypatch.setattr(delivery, "deliver", slowly)
    monkeypatch.setattr("meigara.assistant.broker._TURN_SECONDS", 0)
    assert agent.send_report(**DIGEST)["status"] == "done"
    assert [(each["status"], "not known yet" in each["why"]) for each in meanwhile] == [
        ("busy", True)
    ]
    assert len(world.sink.received) == 1
