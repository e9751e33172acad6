import re
from datetime import date
from importlib.resources import files
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meigara.evaluation.evidence import claims
from meigara.evaluation.results import ClaimStatus, Confidence, ResearchStatus
from meigara.evaluation.rubric import CATEGORIES, DEDUCTION
from meigara.pages.morning.overview import note_text
from meigara.render.numbers import Numbers, round_to_sum
from meigara.render.wording import Wording, catalogue
from meigara.screening.filters import hard_filters
from meigara.settings import defaults
from meigara.settings.markets import Filters, Slots
from meigara.settings.screening import PILLARS
from meigara.storage.runs import Note

ENGLISH, JAPANESE = catalogue("en"), catalogue("ja")


def figures_of(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def test_both_languages_have_the_same_keys_and_figures():
    assert ENGLISH.keys() == JAPANESE.keys()
    assert [key for key in ENGLISH if figures_of(ENGLISH[key]) != figures_of(JAPANESE[key])] == []


def test_every_key_that_the_code_spells_out_exists():
    call = re.compile(r"""\b(?:words|t)\(\s*["']([a-z_]+(?:\.\w+)+)["']\s*(?:[,)]|if )""")
    sources = [path for path in Path(files("meigara")).rglob("*") if path.suffix in (".py", ".j2")]
    used = {key for path in sources for key in call.findall(path.read_text(encoding="utf-8"))}
    assert len(used) > 150
    assert used - ENGLISH.keys() == set()


def test_every_stored_code_has_words():
    filters = hard_filters(Filters(**defaults()["markets"]["jp"]["filters"]))
    checks = Path(claims.__file__).read_text(encoding="utf-8")
    codes = {
        "filter": {code for each in filters for code in (each.code, each.failure(None))},
        "pillar": PILLARS,
        "reason": Slots.model_fields,
        "wait.line": Slots.model_fields,
        "category": (*CATEGORIES, DEDUCTION),
        "claim": get_args(ClaimStatus),
        "doubt": re.findall(r'"(?:unverified|contradicted)", "(\w+)"', checks),
        "confidence": get_args(Confidence),
        "research": get_args(ResearchStatus),
    }
    wanted = {f"{table}.{code}" for table in codes for code in codes[table]}
    assert wanted - ENGLISH.keys() == set()
    assert sum(key.startswith("sector.") and not key.isascii() for key in ENGLISH) == 33


@pytest.mark.parametrize(
    ("kind", "figures", "said"),
    [
        ("caught_up", {"days": 2}, "未実行だった2営業日分を、事業評価なしで補いました。"),
        ("caught_up", {"nights": 2}, "As stored."),
        ("of_a_later_version", {}, "As stored."),
    ],
)
def test_a_note_that_no_translation_fits_keeps_its_english(kind, figures, said):
    assert note_text(Note(kind, "As stored.", figures), Wording("ja", "JPY")) == said


@pytest.mark.parametrize(
    ("amount", "english", "japanese"),
    [
        (50_450_763_000_000, "¥50.5T", "50.5兆円"),
        (999_960_000_000, "¥1.00T", "1.00兆円"),
        (123_400_000_000, "¥123B", "1,234億円"),
        (-10_000_000_000, "−¥10.0B", "−100億円"),
        (377_400, "¥377K", "37.7万円"),
        (950, "¥950", "950円"),
        (None, "–", "–"),
    ],
)
def test_yen(amount, english, japanese):
    assert Numbers("en", "JPY").money(amount) == english
    assert Numbers("ja", "JPY").money(amount) == japanese


def test_other_formats():
    numbers = Numbers("ja", "USD")
    assert numbers.price(1189.5) == "1,189.50ドル"
    assert numbers.day(date(2026, 2, 13)) == "2026年2月13日(金)"
    assert [numbers.move(each) for each in (0.126, -0.001, -2)] == ["+0.13", "0.00", "−2.00"]


@given(st.lists(st.floats(-60, 60), min_size=3, max_size=3))
def test_the_parts_of_a_move_add_up_as_printed(parts):
    rounded = round_to_sum(parts)
    assert sum(rounded) == pytest.approx(sum(parts), abs=0.00501)
    assert rounded == pytest.approx(parts, abs=0.01)
    assert all(new == 0 for new, old in zip(rounded, parts, strict=True) if old == 0)


def test_three_thirds_of_a_hundredth_make_one():
    assert sorted(round_to_sum([0.004, 0.003, 0.003])) == [0, 0, 0.01]


def test_a_us_sector_under_its_gics_name_is_put_into_japanese():
    assert Wording("ja", "USD").label("sector", "Information Technology") == "情報技術"
