"""Past evaluations from a file: reading them, storing them, and taking them back."""

from datetime import date

import pytest
from tests.support.model_rig import DAY
from tests.support.views import rows

from meigara.evaluation import dossiers

HEADER = "code,date,business_score"
STORED = "SELECT code, date, business_score, moat, risk_deduction, summary FROM evaluations"


@pytest.fixture
def load(meigara, tmp_path):
    def run(text, name="evaluations.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return meigara("import", "--market", "jp", tmp_path / name)

    return run


@pytest.mark.parametrize(
    ("text", "name", "encoding"),
    [
        (
            f"{HEADER},moat,risk_deduction,summary\n1301,2026-01-09,72,18,3,堅い会社です。\n",
            "evaluations.csv",
            "utf-8",
        ),
        (
            "過去の評価\n\nコード\t評価日\t事業スコア\t競争優位\tリスク減点\t要約\n\n13010\t2026年1月9日\t７２\t18\t△3\t堅い会社です。\n",
            "old.txt",
            "cp932",
        ),
    ],
    ids=["plain", "as saved in Japan"],
)
def test_a_file_is_stored_on_the_model_track_and_known_the_next_trading_day(
    load, workspace, text, name, encoding
):
    assert "evaluations: 1 added" in load(text, name, encoding).out
    assert rows(workspace, STORED) == [("1301", date(2026, 1, 9), 72, 18, 3, "堅い会社です。")]
    # The 12th is a holiday.
    assert rows(workspace, "SELECT track, backend, grade, known_from, growth FROM evaluations") == [
        ("model", "imported", "A", date(2026, 1, 13), None)
    ]
    assert "0 added, 0 replaced, 1 already stored" in load(text, name, encoding).out


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"{HEADER}\n1301,2026-01-09,101", "row 2, column 'business_score': '101' is not from 0"),
        (f"{HEADER}\n1301,2099-01-09,50", "is in the future"),
        (f"{HEADER}\n1301,,50\n", "column 'date': the cell is empty"),
        (f"{HEADER},moat\n1301,2026-01-09,50,26", "is not a whole number from 0 to 25"),
        (f"{HEADER}\n1301,2026-01-09,50\n1301,2026-01-09,60", "two different evaluations"),
        (HEADER + "".join(f"\n130{n},2026-01-09,0.{n}" for n in range(5)), "another scale"),
        ("code,date,score\n1301,2026-01-09,50", "has no column business_score"),
    ],
)
def test_a_bad_file_is_refused_by_its_cause_and_nothing_is_written(load, home, text, said):
    ran = load(text)
    assert (ran.code, said in ran.err, (home / "data").exists()) == (2, True, False)


def test_an_undo_takes_back_the_evaluations_and_not_the_import_before(load, meigara, workspace):
    load("code,name,sector\n1301,架空水産,水産\n", "listings.csv")
    load(f"{HEADER}\n1301,2026-01-09,50\n")
    assert "1 removed" in meigara("import", "--undo", "--yes").out
    assert (rows(workspace, STORED), rows(workspace, "SELECT code FROM listings")) == (
        [],
        [("1301",)],
    )


def test_the_scorer_is_given_it_and_a_paid_evaluation_of_the_same_day_replaces_it(rig, load):
    (code,) = rig.choose(1)
    text = f"{HEADER},summary\n{code},2026-01-09,61,Sound.\n{code},{DAY},62,\n"
    load(text)
    (given,) = rig.at_context(dossiers.gather_for_model, DAY, rig.history, [code])
    assert (
        given.previous_evaluation.items()
        >= {"date": "2026-01-09", "summary": "Sound.", "business_score": 61}.items()
    )
    rig.evaluate()
    assert rig.column("SELECT backend FROM evaluations ORDER BY date") == ["imported", "anthropic"]
    assert "Meigara evaluated the stock on that day itself: 1" in load(text).out


def test_undoing_a_correction_puts_the_earlier_evaluation_back(load, meigara, workspace):
    load(f"{HEADER},summary\n1301,2026-01-09,50,First.\n")
    before = rows(workspace, "FROM evaluations")
    load(f"{HEADER},moat\n1301,2026-01-09,90,20\n1302,2026-01-09,60,\n")
    assert "- 1 removed\n- 1 put back as before" in meigara("import", "--undo", "--yes").out
    assert rows(workspace, "FROM evaluations") == before
