import sys
from datetime import date, timedelta

import pytest
from tests.support.loopback import Answer
from tests.support.markets import LAST, load_market
from tests.support.messages_server import BATCHES
from tests.support.model_rig import DAY, TONIGHT
from tests.support.views import rows

from meigara import clock
from meigara.evaluation.backends.anthropic import MessagesApi
from meigara.evaluation.costs import ledger
from meigara.evaluation.first_pass.limit import limit_of
from meigara.evaluation.messages import Origin
from meigara.night.first_pass import FirstPass
from meigara.night.night import run_night
from meigara.storage.access import writing

EVE = date(2026, 2, 12)


@pytest.fixture
def few(rig):
    """Only the few stocks that the night did not choose are left."""
    rig.complete_without_a_key()
    rig.settings |= {"concurrency": 1, "batch": {"poll_seconds": 1000}}
    rig.sql("UPDATE selections SET status = 'failed', cause = 'refusal'")
    return rig


def first_pass(rig, max_usd=None):
    return FirstPass(rig.workspace, "jp").run(limit_of(rig.workspace, ["jp"], max_usd))


def test_a_night_runs_while_a_batch_is_out_and_the_next_collects_it(rig, monkeypatch):
    slots = "markets.jp.slots = { event = 0, overdue = 0, discovery = 2, revival = 0 }"
    (rig.home / "meigara.toml").write_text(slots, encoding="utf-8")
    for table in ("selections", "runs"):
        rig.sql(f"DELETE FROM {table}")
    rig.time.now = TONIGHT - timedelta(days=1)
    rig.night(EVE)
    rig.claude.holds_batches, rig.time.now, sleep = True, TONIGHT, clock.sleep

    def night_comes_due(seconds):
        if seconds > 1 and not rig.sql(f"SELECT 1 FROM runs WHERE date = '{DAY}'"):
            rig.night(wait_seconds=0)
        sleep(seconds * 100)

    monkeypatch.setattr(clock, "sleep", night_comes_due)
    outcome = first_pass(rig)
    assert rig.column("SELECT status FROM runs") == ["completed"] * 2
    assert (outcome.waiting.codes, outcome.waiting.out > 30) == ([], True)

    rig.claude.holds_batches = False
    rig.collect()
    scored = [call.code for call in rig.claude.sent("scorer")]
    assert len(scored) == len(set(scored))
    late = "SELECT DISTINCT date, known_from, entered_on FROM evaluations WHERE is_first_pass"
    assert rig.sql(late) == [(str(EVE), str(DAY), None)]
    nights = f"SELECT count(*) FROM llm_calls WHERE account = 'jp {EVE}' AND role = 'scorer'"
    assert rig.column(nights) == [2]


def test_a_kill_just_after_sending_is_not_paid_for_twice(few, monkeypatch):
    submit = MessagesApi.submit

    def dying(*arguments):
        submit(*arguments)
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(MessagesApi, "submit", dying)
        first_pass(few)
    outcome = first_pass(few)
    assert (outcome.waiting.codes, outcome.waiting.failed) == ([], 30)
    assert len(few.claude.calls) == outcome.evaluated > 0
    assert few.spent == pytest.approx(few.claude.billed_usd)


def test_a_batch_that_never_arrived_is_sent_again_as_a_batch(few, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(MessagesApi, "submit", lambda *_: sys.exit())
        first_pass(few)
    assert first_pass(few).waiting.codes == []
    assert {bool(call.batch_id) for call in few.claude.calls} == {True}


@pytest.mark.parametrize(
    ("change", "counted"),
    [
        ("date = date", 7),
        ("requested_at = '2026-01-14T00:00:00.000000+00:00'", 7),
        ("requested_at = '2026-01-12T00:00:00.000000+00:00'", 0),
        ("prompt_version = 'scorer-v1+rubric-v1+jp-v1'", 0),
        (f"account = 'us {DAY} first-pass'", 0),
        (f"account = 'jp {DAY}'", 0),
    ],
)
def test_the_limit_counts_a_month_of_the_markets_passes_under_one_version(rig, change, counted):
    account = ledger.first_pass_account("jp", DAY, rig.workspace.settings.evaluator.budget)
    origin = Origin("scorer", "any", "scorer-v2+rubric-v1+jp-v1")
    rig.at_context(lambda at: ledger.reserve(at.store, account, "jp", "1", "anthropic", origin, 7))
    rig.sql(f"UPDATE llm_calls SET {change}")
    assert limit_of(rig.workspace, ["jp"], 10).usd == 10 - counted


def test_a_former_passs_late_retry_does_not_renew_the_limit(few):
    first_pass(few)
    last = "(SELECT max(id) FROM llm_calls WHERE role = 'scorer')"
    few.sql(f"UPDATE llm_calls SET prompt_version = 'scorer-v0' WHERE id = {last}")
    assert limit_of(few.workspace, ["jp"], 10).earlier_usd == pytest.approx(few.claude.billed_usd)


def test_a_limit_over_a_stocks_cost_but_under_its_reservation_promises_none(few, meigara):
    said = " ".join(meigara("first-pass", "--dry-run", "--max-usd", 0.04).out.split())
    assert "($0.02" in said
    assert "too little for even one stock" in said


def test_the_months_cap_holds_with_room_left_for_the_nights(few):
    few.settings["budget"] = {"monthly_usd": 0.15}
    outcome = first_pass(few, max_usd=100)
    assert (outcome.stop.cause, outcome.has_failed) == ("monthly_budget", False)
    assert 0 < few.claude.billed_usd <= 0.15 * 0.95


def test_a_refused_batch_is_not_bought_at_full_price(few):
    answer, busy = few.claude.answer, Answer(429, '{"error": {"message": "Queue is full"}}')
    few.claude.answer = lambda request: busy if request.path == BATCHES else answer(request)
    outcome = first_pass(few)
    assert (outcome.has_failed, few.claude.calls, few.spent) == (True, [], 0)


def test_a_backend_without_batches_goes_directly_within_the_limit(few, monkeypatch):
    monkeypatch.delattr(MessagesApi, "submit")
    outcome = first_pass(few, max_usd=0.25)
    assert outcome.stop.cause == "budget"
    assert 0 < few.claude.billed_usd <= 0.25
    assert first_pass(few).waiting.codes == []
    assert len(few.claude.calls) == few.column("SELECT count(*) FROM evaluations")[0]


def test_older_evaluations_are_renewed_and_the_stored_day_stays_as_it_was(workspace, meigara):
    days = load_market(workspace, stocks=45, days=130).days
    for day in days[-3:-1]:
        run_night(workspace, "jp", day)
    (workspace.home / "meigara.toml").write_text('evaluator.backend = "rules"', encoding="utf-8")
    with writing(workspace, "test") as store:
        store.database.execute("UPDATE evaluations SET prompt_version = 'rules-v0'")
    of_eve = rows(workspace, f"SELECT code FROM evaluations WHERE date = '{EVE}'")
    waiting = FirstPass(workspace, "jp").quote().waiting
    assert waiting.renewals == len(waiting.codes) >= 25
    assert waiting.on_the_day == len(of_eve)

    outcome = FirstPass(workspace, "jp").run(limit_of(workspace, ["jp"], None))
    assert outcome.evaluated == len(waiting.codes)
    assert meigara("verify").code == 0
    assert FirstPass(workspace, "jp").quote().waiting.codes == []
    run_night(workspace, "jp", LAST)
    ranked_by = f"""SELECT DISTINCT prompt_version = 'rules-v0' FROM tiers JOIN evaluations AS e
        ON e.code = tiers.code AND e.date = last_evaluated_on
        WHERE tiers.date = '{LAST}' AND rank > 0"""
    assert rows(workspace, ranked_by) == [(False,)]


def test_a_stock_that_an_unfinished_later_night_has_chosen_is_left_to_it(few):
    (chosen, *_) = few.column("SELECT code FROM selections")
    later = "date = '2026-02-16', status = 'pending', cause = NULL"
    few.sql(f"UPDATE selections SET {later} WHERE code = '{chosen}'")

    first_pass(few)

    scored = {call.code for call in few.claude.sent("scorer")}
    assert (bool(scored), chosen in scored) == (True, False)


def test_a_stock_whose_statements_gave_no_figure_is_not_called_a_failure(few):
    chosen = few.column("SELECT code FROM selections")
    few.sql(f"UPDATE selections SET cause = 'no_data' WHERE code = '{chosen[0]}'")
    waiting = FirstPass(few.workspace, "jp").quote().waiting
    assert (waiting.without_figures, waiting.failed) == (1, len(chosen) - 1)
