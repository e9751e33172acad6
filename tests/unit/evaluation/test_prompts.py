"""Prompts and their versions, the forms of replies, and prices."""

import hashlib
import json
from importlib.resources import files
from pathlib import Path

import pytest
from tests.support.scripted_model import good_answer

from meigara.evaluation.costs.pricing import Tariff
from meigara.evaluation.evidence.web_pages import PagesFound
from meigara.evaluation.messages import Request, UnavailableError, Usage
from meigara.evaluation.roles import forms, tasks
from meigara.evaluation.roles.role_set import RoleSet
from meigara.evaluation.rubric import business_score, shipped_rubric
from meigara.experiments.calibration import accuracy
from meigara.workspace import Workspace

# Stored evaluations name these versions. To change a text, add a version; never edit a line here.
RELEASED = {
    "analyst/v1.md": "9372ac87c10c",
    "analyst/v2.md": "839610563b64",
    "calibration/jp/v1.md": "abefd76208a8",
    "calibration/us/v1.md": "a6d86b11ad3f",
    "extractor/v1.md": "c5d6ec8d4e75",
    "reader/v1.md": "652e20b53bac",
    "researcher/v1.md": "3e652357d41b",
    "researcher/v2.md": "6d9a4635c379",
    "scorer/v1.md": "be7c0b8276c4",
    "scorer/v2.md": "7ed3755b421b",
    "writer/v1.md": "9e57db37488b",
    "rubric-v1": "1adf9aebd7fd",
    "rules-v2": "26c84a0dd908",
}


def role_set_of(home, market="jp", **evaluator):
    workspace = Workspace.load(home, {"evaluator": evaluator})
    settings = workspace.settings.evaluator
    return RoleSet.load(home, settings, workspace.market(market), "en", may_search=True)


def shipped_texts():
    folder = Path(str(files("meigara.prompts")))
    texts = {
        path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(folder.rglob("*.md"))
    }
    texts[f"rubric-{shipped_rubric().version}"] = shipped_rubric().as_text() + str(
        shipped_rubric().grades
    )
    texts[f"rules-{shipped_rubric().rules.version}"] = repr(shipped_rubric().rules)
    return {name: hashlib.sha256(text.encode()).hexdigest()[:12] for name, text in texts.items()}


def test_no_text_changes_under_the_same_version():
    assert shipped_texts() == RELEASED


@pytest.mark.parametrize(("market", "place"), [("jp", "Tokyo"), ("us", "the United States")])
@pytest.mark.parametrize("mode", ["roles", "one-agent"])
def test_every_blank_is_filled_and_the_market_has_its_own_note(home, market, place, mode):
    role_set = role_set_of(home, market, mode=mode)

    for role in filter(None, (role_set.scorer, role_set.researcher, role_set.extractor)):
        assert "$" not in role.system
    assert f"listed in {place}" in role_set.scorer.system
    assert "### moat (0 to 25)" in role_set.scorer.system


def test_a_workspaces_own_prompt_gets_a_new_label_with_each_edit(home):
    own = home / "prompts" / "scorer" / "v2.md"
    own.parent.mkdir(parents=True)

    def label(text, encoding="utf-8"):
        own.write_bytes(text.encode(encoding))
        return role_set_of(home).scorer.origin.prompt_version

    assert label("Pay $5.\n$rubric") == label("Pay $5.\r\n$rubric\r\n", "utf-8-sig")
    assert label("Pay $5.\n$rubric") != label("Pay $6.\n$rubric")
    with pytest.raises(UnavailableError, match="not UTF-8"):
        label("採点せよ", "cp932")


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"moat": 26}, "moat: Input should be less than or equal to 25 (it was 26)"),
        ({"financial_strength": 16}, "financial_strength"),
        ({"moat": 12.5}, "moat"),
        ({"moat": True}, "moat"),
        ({"moat": None}, "moat"),
        ({"risk_deduction": 21}, "risk_deduction"),
        ({"business_score": 99}, "business_score: Extra"),
        ({"summary": " \n"}, "summary: must not be empty"),
        ({"summary": "長" * 2001}, "summary"),
        ({"confidence": "sure"}, "confidence"),
        ({"code": 1234}, "code"),
    ],
)
def test_a_reply_is_never_coerced_or_clamped(change, told):
    dossier = accuracy.cases()[0].dossier
    answer = good_answer("scorer", "", tasks.scoring(dossier, PagesFound(), "en"))
    assert forms.read(forms.ScoreForm, json.dumps(answer | {"confidence": "High"}), dossier.code)

    with pytest.raises(forms.InvalidReplyError) as refused:
        forms.read(forms.ScoreForm, json.dumps(answer | change), dossier.code)
    assert told in str(refused.value)


NOTES = '{"code": "%s", "notes": [{"text": "%s", "url": "u", "published_on": null}]}'


@pytest.mark.parametrize(
    ("text", "code"),
    [
        *((NOTES % (said, "A fact."), "1234") for said in ("1234.T", "12340", "TYO:1234")),
        (NOTES % ("abc.b", "A fact."), "ABC-B"),
        ("In {short}:\n```json\n" + NOTES % ("1234", "A fact.") + "\n```\nSee {1}.", "1234"),
        (NOTES % ("1234", '<cite index="1-2">A\nfact.</cite>'), "1234"),
    ],
)
def test_a_sound_reply_is_not_bought_again_for_the_way_it_is_written(text, code):
    (note,) = forms.read(forms.ResearchForm, text, code).notes
    assert (note.text, note.published_on) == ("A fact.", "")


@pytest.mark.parametrize(
    "text", [NOTES % ("12345", "A class share."), 2 * (NOTES % ("1234", "A."))]
)
def test_another_share_or_a_second_answer_is_refused(text):
    with pytest.raises(forms.InvalidReplyError):
        forms.read(forms.ResearchForm, text, "1234")


def test_absurd_nesting_is_refused_like_any_other_bad_reply():
    with pytest.raises(forms.InvalidReplyError):
        forms.read(forms.ScoreForm, '{"a":' * 50_000 + "1" + "}" * 50_000, "1234")


def test_code_adds_up_and_grades():
    names = ("moat", "growth", "profitability", "financial_strength", "management")
    assert business_score(dict.fromkeys(names, 10) | {"risk_deduction": 7}) == 43
    assert business_score(dict.fromkeys(names, 1) | {"risk_deduction": 20}) == 0
    scores = (100, 85, 84, 70, 69, 55, 54, 40, 39, 0)
    assert "".join(map(shipped_rubric().grade, scores)) == "SSAABBCCDD"


@pytest.mark.parametrize(
    ("model", "usage", "batched", "usd"),
    [
        ("sonnet-5-6", Usage(1000, 10_000, 2000, 500), False, 0.002 + 0.001 + 0.005 + 0.005),
        ("sonnet-5-6", Usage(0, 0, 3000, hour_write_tokens=1000), False, 0.005 + 0.004),
        ("opus-5-6", Usage(1000, 0, 0, 1000, searches=2), True, 0.012 + 0.02),
        ("haiku-5-5", Usage(100_000), False, 0.01),
        ("haiku-5-5", Usage(100_000, 10_000, 0, 1000), False, 5 * (0.01 + 0.0001 + 0.0005)),
    ],
)
def test_each_kind_of_token_has_its_own_price(workspace, model, usage, batched, usd):
    tariff = Tariff(workspace.settings.evaluator)
    assert tariff.cost(f"claude-{model}", usage, batched=batched) == pytest.approx(usd)


def test_a_reservation_allows_a_token_for_every_byte_and_all_of_max_tokens(home):
    role_set = role_set_of(home)
    empty, full = (
        role_set.tariff.greatest(Request(role_set.scorer, task)) for task in ("", "株" * 1000)
    )
    assert empty > 8000 * 10 / 1e6
    assert full - empty == pytest.approx(3000 * 2.5 / 1e6)
