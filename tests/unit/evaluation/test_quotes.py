"""Quotes held against their passages, and the figures in a model's own sentences."""

import json

import pytest

from meigara.evaluation.evidence import fields
from meigara.evaluation.evidence.claims import Material, check
from meigara.evaluation.evidence.quotes import check_quote
from meigara.evaluation.evidence.sentences import check_sentences
from meigara.render.wording import Wording

PROSE = "当期の売上収益は１兆2,345億円となりました。海外比率は 131％ 増え、工場は54か所です。"
TABLE = "(単位:百万円)\n区分 | 前期 | 当期\n売上高 | 98,765 | 123,456\n比率(%) | 12.5 | 14.0"
ENGLISH = "The Company’s largest customer\nwas 19% of revenue. Gaming revenue fell 27% in 2025."
MARGINS = "Margins were " + ", ".join(f"{n / 10}%" for n in range(50, 350))
FIGURES = {"trailing.sales_ttm": 1.2346e12, "trailing.net_income_ttm": 8e10, "trailing.roe": 0.123}
GIVEN = Material("JPY", FIGURES | {"peers.median.roe": 0.33}, {"A#1": ENGLISH, "B#1": PROSE})


@pytest.mark.parametrize(
    ("passage", "claim", "quote", "reason"),
    [
        (PROSE, "Sales were ¥1.23 trillion in FY2025.", "売上収益は1兆2,345億円", "matches_quote"),
        (PROSE, "Sales were ¥1.32 trillion.", "売上収益は1兆2,345億円", "differs_from_quote"),
        (PROSE, "Sales were ¥1.32 trillion.", "売上収益は1兆3,245億円", "quote_not_found"),
        (PROSE, "Sales were over ¥1 billion.", "売上収益は1兆2,345億円", "differs_from_quote"),
        (PROSE, "It grew 131%.", "売上収益は1兆2,345億円", "other_figure"),
        (PROSE, "It grew 31%.", "31%増え、工場は", "quote_not_found"),
        (PROSE, "Sales were ¥234.5bn.", "2,345億円となりました", "differs_from_quote"),
        (PROSE, "It has 54 plants.", "工場は54か所です", "matches_quote"),
        (PROSE, "It has 45 plants.", "工場は54か所です", "other_figure"),
        ("①100億円の増資", "It raised ¥10bn.", "100億円の増資", "matches_quote"),
        ("①100億円の増資", "It raised ¥110bn.", "①100億円の増資", "differs_from_quote"),
        (TABLE, "売上高は1,235億円。", "売上高 | 98,765 | 123,456", "matches_quote"),
        (TABLE, "売上高は123億円。", "売上高 | 98,765 | 123,456", "differs_from_quote"),
        (TABLE, "The ratio is 14%.", "比率(%) | 12.5 | 14.0", "matches_quote"),
        (ENGLISH, "One buyer is 19%.", "Company's largest customer was 19%", "matches_quote"),
        (ENGLISH, "Gaming grew 27%.", "Gaming revenue fell 27%", "differs_from_quote"),
        (ENGLISH, "It is a fraud.", "The", "short_quote"),
        (ENGLISH, "One buyer is 19%.", "", "no_quote"),
        (MARGINS, "Its margin is 6.1%.", MARGINS[:198], "wide_quote"),
        (MARGINS, "Its margin is 16.1%.", "Margins were 5.0%", "other_figure"),
    ],
    ids=lambda text: text[:20],
)
def test_a_quote_must_stand_in_its_passage_and_a_figure_in_its_quote(passage, claim, quote, reason):
    assert check_quote(claim, quote, passage).reason == reason


@pytest.mark.parametrize("cites", ["B#1", "ANOTHER#1"])
def test_a_true_quote_from_elsewhere_is_contradicted_and_not_kept(cites):
    (claim,) = check([("Gaming fell 27%.", cites, "Gaming revenue fell 27%")], GIVEN)
    assert (claim.status, claim.quote) == ("contradicted", "")


@pytest.mark.parametrize("text", ["Net income was ¥1.23 trillion.", "純利益は1.23兆円。"])
def test_one_items_figure_under_anothers_name_is_contradicted(text):
    (claim,) = check([(text, "trailing.sales_ttm", "")], GIVEN)
    assert (claim.status, claim.reason) == ("contradicted", "other_item")


@pytest.mark.parametrize(
    ("sentence", "statuses"),
    [
        ("It sells ¥1.2 trillion a year from 54 plants.", []),
        ("One buyer takes 19% of sales.", []),
        ("ROEは12.3%。", ["verified"]),
        ("Sales are ¥80 billion.", ["contradicted"]),
        ("Its margin is 12.3%.", ["contradicted"]),
        ("ROE is 33%.", ["unverified"]),
        ("Gaming fell 27%. Its share is 64%.", ["unverified", "contradicted"]),
    ],
)
def test_the_figures_of_a_summary_are_checked(sentence, statuses):
    stated = [
        ("Sales are ¥1.23 trillion.", "trailing.sales_ttm", ""),
        ("A customer is 19%.", "A#1", "customer was 19% of revenue"),
    ]
    found = check_sentences({"summary": [sentence]}, check(stated, GIVEN), GIVEN)
    assert [claim.status for claim in found] == statuses


def test_a_field_is_shown_by_its_name_and_true_value():
    said = fields.described("12M_2025-03.last_forecast_net_income", 8e10, Wording("en", "JPY"))
    assert said == "Net income as last forecast, 12 months to 2025-03: ¥80.0B"


@pytest.mark.parametrize("part", ["summary", "catalysts", "risks"])
def test_an_invented_figure_in_a_sentence_fails_the_evaluation_after_its_retries(rig, part):
    rig.choose(1)
    said = "Its largest customer brings 8,765.4% of sales."
    rig.claude.script(*[lambda good: good | {part: said if part == "summary" else [said]}] * 3)
    rig.evaluate()

    assert (rig.statuses(), rig.fates) == (["contradicted"] * 3, ["failed: invalid"])
    assert "8,765.4%, that you were not given" in rig.claude.sent("scorer")[1].task


def test_tripwires_and_the_probability_are_asked_for_and_stored_as_given(rig):
    rig.choose(1)
    given = [{"text": f"Sign {n}", "formula": f"close < {n} ((("} for n in range(4)]
    rig.claude.script(lambda good: good | {"tripwires": given, "profit_up_probability": 0.35})
    rig.evaluate()

    ((tripwires, chance),) = rig.sql(
        "SELECT tripwires, profit_up_probability FROM evaluation_details"
    )
    assert (json.loads(tripwires), chance) == (given[:3], 0.35)
    (call,) = rig.claude.sent("scorer")
    assert "profit_up_probability" in call.body["output_config"]["format"]["schema"]["required"]
    assert "yield" not in call.system
