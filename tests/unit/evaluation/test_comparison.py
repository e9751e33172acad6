"""`bench compare`, and a model held to the workspace's own rubric."""

import json

import pytest
from tests.support.rubrics import write_rubric

from meigara.evaluation.rubric import shipped_rubric
from meigara.experiments.comparison.agreement import Agreement, agreement


def test_agreement_is_over_the_stocks_that_both_scored():
    first = {"a": 40.0, "b": 50.0, "c": 60.0, "d": 70.0, "e": 80.0, "only": 1.0}
    second = {"a": 52.0, "b": 48.0, "c": 60.0, "d": 69.0, "e": 81.0}
    # Two neighbours change places: 1 - 6 * 2 / (5 * 24). Only d changes its grade.
    assert agreement(first, second, shipped_rubric()) == Agreement(5, 2, 3.2, 4, pytest.approx(0.9))
    assert agreement(first, dict.fromkeys(second, 50.0), shipped_rubric()).correlation is None
    assert agreement(first, {}, shipped_rubric()) is None


def test_both_sides_search_and_are_in_the_ledger_but_in_no_ranking(rig, meigara):
    rig.sql("UPDATE runs SET status = 'completed'")
    watched = rig.choose(30)[-1]
    meigara("watch", "add", watched)
    asked = ("bench", "compare", "--against", "mode=one-agent", "--stocks", 2, "--max-usd", 10)
    result = json.loads(meigara(*asked, "--format", "json").out)

    assert next(iter(result["names"])) == watched
    for side, roles in zip(
        result["sides"], (("researcher", "scorer", "extractor"), ("analyst",)), strict=True
    ):
        billed = sum(call.usd for role in roles for call in rig.claude.sent(role))
        assert side["spent"]["cost_usd"] == pytest.approx(billed)
        assert side["spent"]["searches"] > 0
    assert (result["agreement"]["stocks"], rig.spent) == (2, pytest.approx(rig.claude.billed_usd))
    assert rig.sql("SELECT * FROM evaluations") == rig.sql("SELECT * FROM extractions") == []

    calls, poor = len(rig.claude.calls), meigara(*asked[:-1], 0.01)
    assert (poor.code, len(rig.claude.calls)) == (1, calls)
    assert "leaves no room" in poor.err


def test_the_model_is_shown_the_own_rubric_and_held_to_its_points(rig):
    write_rubric(rig.home)
    rig.choose(1)
    within = {"moat": 38, "financial_strength": 10, "management": 10}
    rig.claude.script(lambda good: good | within | {"management": 11}, lambda good: good | within)
    rig.evaluate()
    assert "### moat (0 to 40)\n十年後も" in rig.claude.sent("scorer")[0].system
    ((moat, retries, version),) = rig.sql("SELECT moat, retries, prompt_version FROM evaluations")
    assert (moat, retries, "+rubric-own@" in version) == (38, 1, True)
