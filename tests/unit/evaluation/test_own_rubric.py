"""The workspace's own rubric: its checks, its version, and what the model is held to."""

import pytest
from tests.support.rubrics import OWN, write_rubric

from meigara.errors import InputError
from meigara.evaluation.own_rubric import load_rubric
from meigara.evaluation.rubric import shipped_rubric
from meigara.evaluation.rules import scoring


def test_a_copy_of_the_shipped_rubric_is_no_new_version(home, caplog):
    from importlib.resources import files

    write_rubric(home, (files("meigara.config") / "rubric.toml").read_text("utf-8"))
    assert (load_rubric(home).label, load_rubric(home).rules_version) == (
        "rubric-v1",
        "rules-v2",
    )
    assert not caplog.text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (OWN, "cp932"),
        (OWN, "utf-8-sig"),
        (OWN.replace("\n", "\r\n"), "utf-8"),
        ("# a remark\n" + OWN.replace("moat", "Moat").replace("points", "POINTS"), "utf-8"),
        (OWN.replace('"優" = 80\n"良" = 50', '"良" = 50\n"優" = 80'), "utf-8"),
    ],
)
def test_the_way_of_saving_it_makes_no_new_version(home, text, encoding):
    write_rubric(home)
    clean = load_rubric(home)
    (home / "rubric.toml").write_bytes(text.encode(encoding))
    assert load_rubric(home).label == clean.label != shipped_rubric().label
    assert [clean.grade(score) for score in (80, 79, 50, 0)] == ["優", "良", "良", "可"]


@pytest.mark.parametrize(
    ("old", "new"), [("強い", "とても強い"), ("= 80", "= 81"), ("from = 8", "from = 9")]
)
def test_any_change_of_meaning_is_a_new_version(home, old, new):
    write_rubric(home)
    before = load_rubric(home).label
    write_rubric(home, OWN.replace(old, new))
    assert load_rubric(home).label != before


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("points = 40", "points = 45", "add up to 105, not 100"),
        ("categories.moat", "categories.brand", "'brand' is none of moat, growth"),
        ("from = 0", "from = 1", "categories.moat: one anchor must have from = 0"),
        ("from = 8", "from = 0", "two anchors have from = 0"),
        ("from = 8", "from = 11", "categories.management: an anchor has from = 11, above the 10"),
        ('"可" = 0', '"可" = 10', "grades: the lowest grade must begin at 0"),
        ("question", "questoin", "categories.moat.question is missing"),
        ("points = 40", "points = ", "is not valid TOML"),
        ("[grades]", 'version = "a+b"\n[grades]', "version: write a short name"),
        ("[grades]", "a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_rubric_is_refused_by_its_place(home, old, new, said):
    write_rubric(home, OWN.replace(old, new))
    with pytest.raises(InputError, match=said):
        load_rubric(home)


def test_rules_of_ones_own_are_not_passed_over_in_silence(home, caplog):
    write_rubric(home, OWN + '[rules]\nversion = "mine"')
    assert load_rubric(home).rules == shipped_rubric().rules
    assert "[rules] tables" in caplog.text


def test_the_rules_give_out_the_own_points(home):
    write_rubric(home)
    halves = {"moat": 20, "growth": 10, "profitability": 10, "financial_strength": 5}
    assert scoring.score({}, load_rubric(home)) == halves | {"management": 5, "risk_deduction": 0}
