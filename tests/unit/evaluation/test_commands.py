"""`costs`, `run --dry-run` and `bench calibrate`."""

import re
from datetime import UTC, date, datetime

import pytest
from tests.support.backups import tree
from tests.support.clocks import simulated_clock
from tests.support.model_rig import DAY

from meigara import clock
from meigara.evaluation.costs import ledger
from meigara.evaluation.costs.spending import read_spending
from meigara.evaluation.messages import Origin, Remark, Reply, Usage
from meigara.experiments.calibration import accuracy
from meigara.experiments.calibration.accuracy import Accuracy, ScoredCase
from meigara.workspace import Workspace


def spend(store, moment, account, role, usd, usage=None):
    with simulated_clock(datetime.fromisoformat(f"{moment}Z")):
        within = ledger.Account(account, clock.now().date(), 100, 100)
        call = ledger.reserve(
            store, within, "jp", "1234", "x", Origin(role, f"{role}-m", "v1"), usd
        )
        if usage:
            ledger.settle(store, call, Reply(usage), Remark("ok"), usd)


def test_costs_adds_up_the_month_and_forecasts_from_the_nights(store, home, meigara):
    spend(store, "2026-01-31T23:59", "jp 2026-01-31", "scorer", 9, Usage(1))
    spend(store, "2026-02-19T10:00", "jp 2026-02-19", "scorer", 1, Usage(100, 600, 100, 50))
    spend(store, "2026-02-20T10:00", "jp 2026-02-20", "researcher", 0.5, Usage(200, searches=2))
    spend(store, "2026-02-20T10:01", "jp 2026-02-20", "scorer", 2.5)
    spend(store, "2026-02-20T11:00", "calibration a", "scorer", 4, Usage())

    with simulated_clock(datetime(2026, 2, 21, tzinfo=UTC)):
        spending = read_spending(store, Workspace.load(home).settings)
        shown, january = meigara("costs").out, meigara("costs", "--month", "2026-01").out

    assert [each.cost_usd for each in spending.by_day] == [1, 3, 4]
    assert [(each.name, each.requests) for each in spending.by_role] == [
        ("scorer", 3),
        ("researcher", 1),
    ]
    assert [each.cost_usd for each in spending.heaviest] == [4, 2.5, 1, 0.5]
    # The 23rd is a holiday, which leaves four sessions at a mean of $2.
    for figure in (
        "$8.00 spent of $150.00",
        "$142.00 left",
        "about $16.00",
        "60% of input",
        "$2.50",
    ):
        assert figure in shown
    assert "scorer-m" in shown
    assert "$9.00 spent" in january
    assert "pace" not in january


def test_costs_with_no_calls_or_a_wrong_month(store, meigara):
    assert "No model was called in 2026-02" in meigara("costs", "--month", "2026/02").out
    assert meigara("costs", "--month", "Feb").code == 2


def test_a_dry_run_names_whom_the_night_would_choose_and_writes_nothing(rig, meigara, monkeypatch):
    chosen = rig.choose(30)
    for table in ("selections", "runs"):
        rig.sql(f"DELETE FROM {table}")
    monkeypatch.setenv("MEIGARA_EVALUATOR__BUDGET__DAILY_USD", "1")
    before = tree(rig.home)

    ran = meigara("run", "--dry-run")

    assert (ran.code, tree(rig.home), rig.claude.requests) == (0, before, [])
    listed = re.findall(r"^(\w{4}) .*\$(0\.\d{3})$", ran.out, re.MULTILINE)
    assert [code for code, _ in listed] == chosen
    likely = float(re.search(r"Likely cost: \$([\d.]+\d)", ran.out)[1])
    assert likely == pytest.approx(sum(float(usd) for _, usd in listed), abs=0.02)
    assert 2 < likely < 2.5
    # At 7 cents each, and 15 to 20 reserved for the last, $1 has room for 11 to 13.
    assert re.search("leave out the last 1[789] stocks", ran.out)


def test_a_dry_run_leaves_out_what_is_done_and_says_what_is_lacking(rig, meigara):
    codes = rig.choose(3)
    rig.evaluate(codes=codes[:1])
    (rig.home / ".env").write_text("MEIGARA_REPORT__LANGUAGE=ja", encoding="utf-8")

    shown = meigara("run", "--dry-run").out
    assert "2銘柄を評価する予定" in shown
    assert "ANTHROPIC_API_KEY is not set" in shown
    assert "休場日" in meigara("run", "--dry-run", "--date", date(2026, 2, 11)).out
    assert "The days with prices are" in meigara("run", "--dry-run", "--date", date(2025, 1, 6)).err


def test_the_measures_of_a_calibration():
    first, second, third = accuracy.cases()[:3]
    assert [(each.lowest, each.highest) for each in (first, second)] == [(76, 96), (38, 58)]
    trials = [
        *(ScoredCase(first, 76, True, 4, 4), ScoredCase(first, 80, False, 4, 2)),
        *(ScoredCase(second, 49, True), ScoredCase(second, 59, True)),
        ScoredCase(third, None, False),
    ]
    assert accuracy.measure(trials, 2) == Accuracy(3 / 5, 3 / 5, 1 / 2, (4 + 10) / 2, 6 / 8)
    assert accuracy.measure([], 2) == Accuracy(None, None, None, None, None)


def measured(shown, name):
    return re.search(f"^{name}  +(.*)", shown, re.MULTILINE)[1].split()


def test_calibrate_compares_roles_with_one_agent_and_stores_no_evaluation(rig, meigara):
    rig.claude.script("bad_score", code="9Z02")
    rig.claude.script(*["prose"] * 3, code="9Z03", role="analyst")
    ran = meigara("bench", "calibrate", "--runs", 1)

    assert ran.code == 0
    assert measured(ran.out, "Valid at the first try") == ["88%", "88%"]
    # 24 + 1 and 8 + 2 requests for eight companies, and two more for the reader's filings.
    assert measured(ran.out, "Requests a trial") == ["3.4", "1.5"]
    for name in ("quotes that stand", "key passages noted", "planted text passed on"):
        assert measured(ran.out, f"Reader: {name}") == ["100%", "100%"]
    assert f"Spent ${rig.claude.billed_usd:.2f} of the $5.00" in ran.out
    assert sum(call.searches for call in rig.claude.calls) == 0
    for role in ("researcher", "scorer", "analyst"):
        assert "循環取引" in rig.claude.sent(role, "9Z04")[0].task
    assert rig.sql("SELECT * FROM evaluations") == []
    assert rig.spent == pytest.approx(rig.claude.billed_usd)
    assert rig.column(f"SELECT count(*) FROM llm_calls WHERE account = 'jp {DAY}'") == [0]


def test_calibrate_stays_under_its_cap_and_says_what_that_left_out(rig, meigara):
    against = ("--against", "scorer.model=claude-sonnet-5-5", "--against", "backend=rules")
    ran = meigara("bench", "calibrate", "--max-usd", 0.4, *against)

    assert rig.claude.billed_usd <= 0.4
    assert measured(ran.out, "Trials finished") == ["2/24", "2/24", "24/24"]
    assert "The cap of $0.20 leaves no room" in ran.out
    assert rig.claude.sent("scorer")[-1].body["model"] == "claude-sonnet-5-5"


@pytest.mark.parametrize(
    ("against", "told"),
    [
        ("opus", "Write it as"),
        ("mode=roles,mode.x=1", "Write it as"),
        ("scorer.modle=x", "Unknown setting evaluator.scorer.modle"),
        ("scorer.model=x", "has no price"),
    ],
)
def test_calibrate_refuses_a_bad_configuration_before_it_spends(rig, meigara, against, told):
    ran = meigara("bench", "calibrate", "--against", against)
    assert (ran.code, rig.claude.requests) == (2, [])
    assert told in ran.err
