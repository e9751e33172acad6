"""What the Messages API asks of a client, and how it ends a reply."""

import pytest
from tests.support.model_rig import DAY

from meigara.evaluation.costs import ledger
from meigara.evaluation.requests.model_night import role_set_for


@pytest.mark.parametrize("named", ["", "wrkspc_other"])
def test_a_key_without_its_workspace_stops_the_night_with_the_mend(rig, monkeypatch, named):
    rig.choose(2)
    rig.claude.workspace_id = "wrkspc_01"
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", named)
    rig.evaluate()

    assert (rig.fates, len(rig.claude.requests)) == (["left_out: no_workspace"] * 2, 1)
    assert "ANTHROPIC_WORKSPACE_ID" in rig.column("SELECT message FROM selections")[0]


def test_the_workspace_is_named_in_batches_too_and_the_us_costs_a_tenth_more(rig, monkeypatch):
    rig.choose(1)
    rig.claude.workspace_id, rig.claude.inference_geo = "wrkspc_01", "us"
    rig.settings["batch"] = {"enabled": True}
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_01")
    rig.evaluate()

    assert (rig.fates, len(rig.claude.batches)) == (["evaluated"], 1)
    assert rig.spent == pytest.approx(rig.claude.billed_usd)


def test_once_the_us_has_served_a_request_a_tenth_more_is_reserved(rig):
    rig.choose(2)
    rig.claude.inference_geo = "us"
    rig.evaluate()

    first, second = rig.column("SELECT reserved_usd FROM llm_calls WHERE role = 'researcher'")
    assert second / first == pytest.approx(1.1, abs=0.01)
    assert rig.at_context(lambda context: ledger.geo_factor(context.store, "anthropic")) == 1.1


def test_a_paused_turn_is_taken_up_with_the_same_tools(rig):
    rig.choose(1)
    rig.claude.script("pause_turn", role="researcher")
    rig.evaluate()

    first, resumed = rig.claude.sent("researcher")
    assert first.body["tools"] == resumed.body["tools"]


def test_a_cut_off_reply_is_asked_for_again_with_twice_the_room(rig):
    rig.choose(1)
    rig.claude.script("max_tokens", "max_tokens")
    rig.evaluate()

    sent = rig.claude.sent("scorer")
    assert [call.body["max_tokens"] for call in sent] == [8000, 16000, 32000]
    assert (len({call.task for call in sent}), rig.fates) == (1, ["evaluated"])
    assert rig.sql("SELECT * FROM llm_calls WHERE cost_usd > reserved_usd") == []


def test_the_limit_keeps_to_twice_what_the_model_usually_writes(rig):
    rig.choose(5)
    rig.settings["search"] = {"max_searches": 0}
    rig.evaluate()
    assert rig.at_context(role_set_for, DAY).scorer.settings.max_tokens == 8000

    rig.sql("UPDATE llm_calls SET output_tokens = 6500 WHERE role = 'scorer'")
    assert rig.at_context(role_set_for, DAY).scorer.settings.max_tokens == 13000


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("refusal", "refusal"),
        ("too_long", "too_long"),
        ("model_context_window_exceeded", "too_long"),
    ],
)
def test_what_would_only_be_paid_for_again_is_not_repeated(rig, fault, cause):
    rig.choose(1)
    rig.claude.script(fault)
    rig.evaluate()

    assert (rig.statuses(), rig.fates) == ([cause], [f"failed: {cause}"])


def test_a_researchers_refusal_is_told_and_the_scoring_goes_on(rig):
    rig.choose(1)
    rig.claude.script("refusal", role="researcher")
    rig.evaluate()

    assert (rig.statuses("researcher"), rig.fates) == (["refusal"], ["evaluated"])
    (told,) = rig.column("SELECT message FROM run_notes WHERE kind = 'research_failed'")
    assert "category: bio" in told
