"""A reply that fits its schema and says nothing is no evaluation."""

import json

import pytest
from tests.support import scripted_model

from meigara.evaluation import schemas
from meigara.evaluation.roles import forms

COMPANY = {"code": "1234", "name": "Kumo Works", "figures": {"trailing": {"roe": 0.12}}}
GOOD = scripted_model.good_answer("scorer", "", f"<company>\n{json.dumps(COMPANY)}\n</company>")


def read(**changes):
    return forms.read(forms.ScoreForm, json.dumps(GOOD | changes), "1234")


def reasons(moat):
    return GOOD["justifications"] | {"moat": moat}


@pytest.mark.parametrize(
    "changes",
    [
        {"summary": "10M_2025-03"},
        {"summary": "trailing.roe, trailing.sales, forecast.sales and 12M_2025-03"},
        {"summary": "Kumo Works"},
        {"summary": "It is a good firm that " * 20},
        {"summary": "ああああああああああああ"},
        {"justifications": reasons("25 25 25")},
        {"justifications": reasons("moat")},
        {"justifications": dict.fromkeys(GOOD["justifications"], "It is a company.")},
        {"risks": ["0.5"]},
        {"evidence": [{"claim": ",", "cites": "trailing.roe"}]},
        {"evidence": []},
    ],
)
def test_what_is_not_words_is_refused_by_its_field(changes):
    with pytest.raises(forms.InvalidReplyError, match=f"^{next(iter(changes))}"):
        read(**changes)


@pytest.mark.parametrize(
    "reason", ["No moat.", "特になし。", "ＲＯＥは高い。", "シェア31%で首位。"]
)
def test_a_terse_reason_is_a_reason(reason):
    claim = {"claim": "ROEは12%。", "cites": "trailing.roe"}
    form = read(justifications=reasons(reason), risks=["為替", "Tariffs"], evidence=[claim])

    assert form.justifications.moat == reason


def test_with_no_verified_claim_a_stock_is_retried_and_then_fails(rig):
    rig.choose(1)
    vague = {"evidence": [{"claim": "It earns well.", "cites": "trailing.roe"}]}
    wrong = {"evidence": [{"claim": "Sales were ¥7.", "cites": "trailing.sales_ttm"}]}
    rig.claude.script(lambda answer: answer | vague, *[lambda answer: answer | wrong] * 2)
    rig.evaluate()

    assert rig.statuses() == ["invalid", "contradicted", "contradicted"]
    assert "no claim could be verified" in rig.claude.sent("scorer")[1].task
    assert (rig.fates, rig.sql("SELECT * FROM evaluations")) == (["failed: invalid"], [])


def test_a_researcher_that_made_no_search_is_sent_back_with_its_tool(rig):
    rig.choose(1)
    rig.claude.script("no_search", role="researcher")
    rig.evaluate()

    assert rig.statuses("researcher") == ["invalid", "ok"]
    assert [call.searches for call in rig.claude.sent("researcher")] == [2, 2]
    assert rig.column("SELECT research FROM evaluation_details") == ["searched"]


def test_a_field_may_have_the_name_of_a_keyword():
    class Titled(forms.Form):
        title: forms.Name | None

    assert schemas.unbounded(forms.schema_of(Titled))["properties"]["title"] == {
        "anyOf": [{"type": "string"}, {"type": "null"}]
    }
