"""The caps through a lost store, a wrong clock, old prices, large results and a trickling reply."""

import shutil
from datetime import datetime, timedelta

import pytest
from tests.support.loopback import TRICKLE
from tests.support.messages_server import BATCHES
from tests.support.model_rig import DAY, TONIGHT

from meigara.evaluation import estimates
from meigara.evaluation.messages import Request
from meigara.evaluation.requests.model_night import role_set_for
from meigara.storage import identity

NO_SEARCH = {"search": {"max_searches": 0}}
YEAR = timedelta(days=365)
EXPIRING = "[rotation]\nexpires_after_days = 4"


@pytest.fixture
def go_back(rig, tmp_path):
    """Call it to keep the store as it is, and call what that returns to put it back."""

    def keep():
        kept = shutil.copytree(rig.home / "data", tmp_path / "kept")

        def put_back():
            shutil.rmtree(rig.home / "data")
            shutil.copytree(kept, rig.home / "data")
            # An older copy is refused until the user says that it is meant.
            identity.forget(rig.home)

        return put_back

    return keep


def spent_this_month(meigara):
    return [line for line in meigara("costs").out.splitlines() if line][1]


@pytest.mark.parametrize("cap", ["daily_usd", "monthly_usd"])
@pytest.mark.parametrize("batched", [False, True])
def test_an_older_store_put_back_does_not_free_a_cap(rig, go_back, cap, batched):
    rig.settings |= {"budget": {cap: 0.4}, "batch": {"enabled": batched}}
    put_back = go_back()
    for _ in range(3):
        put_back()
        rig.evaluate()

    assert 0.2 < rig.claude.billed_usd <= 0.4
    assert rig.spent == pytest.approx(rig.claude.billed_usd)
    assert rig.column("SELECT count(*) FROM llm_calls") == [len(rig.claude.calls)]


def test_a_request_is_in_the_copy_before_it_is_sent(rig):
    rig.choose(1)
    lines = []
    rig.claude.on_call = lambda _: lines.append(
        (rig.home / "spending" / f"{DAY:%Y-%m}.log").read_text().count('"reserved"')
    )
    rig.evaluate()

    assert lines == [1, 2, 3]


def test_a_store_put_back_with_its_batch_out_still_collects_it(rig, go_back):
    rig.choose(2)
    rig.settings |= NO_SEARCH | {"batch": {"enabled": True, "wait_minutes": 0}}
    rig.claude.holds_batches = True
    rig.evaluate()
    put_back, rig.claude.holds_batches = go_back(), False
    rig.collect()
    put_back()
    rig.collect()

    assert rig.fates == ["evaluated"] * 2
    assert rig.spent == pytest.approx(rig.claude.billed_usd)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: b"",
        lambda text: text[:-40],
        lambda text: text.replace(b'"key": "', b'"key": "0').replace(b"scorer", b"\xff"),
    ],
)
def test_a_damaged_copy_is_written_again_from_the_store(rig, go_back, damage):
    rig.choose(1)
    put_back = go_back()
    rig.evaluate()
    (copy,) = (rig.home / "spending").iterdir()
    copy.write_bytes(damage(copy.read_bytes()))
    rig.collect()
    mended = copy.read_bytes()
    put_back()
    rig.collect()

    assert rig.spent == pytest.approx(rig.claude.billed_usd)
    assert copy.read_bytes() == mended


def test_requests_of_format_1_are_counted_once_however_often_it_is_put_back(rig, go_back):
    rig.choose(2)
    rig.claude.script("bad_score")
    rig.evaluate()
    rig.sql("UPDATE llm_calls SET key = NULL")
    shutil.rmtree(rig.home / "spending")
    put_back = go_back()
    for _ in range(2):
        put_back()
        rig.collect()

    assert rig.sql("SELECT count(*), count(key) FROM llm_calls") == [(7, 7)]


@pytest.mark.parametrize("is_put_back", [False, True])
def test_a_night_a_year_ahead_counts_in_the_present_month_alone(
    rig, go_back, meigara, caplog, is_put_back
):
    rig.choose(2)
    put_back = go_back()
    rig.time.now += YEAR
    rig.evaluate()
    paid = f"${rig.claude.billed_usd:.2f} spent"

    rig.time.now = TONIGHT + timedelta(hours=1)
    assert paid in spent_this_month(meigara)
    rig.collect()
    assert "the clock was ahead" in caplog.text
    assert paid in spent_this_month(meigara)
    assert rig.column("SELECT known_from FROM evaluations") == [str(DAY)] * 2

    if is_put_back:
        put_back()
    for later in (timedelta(days=31), YEAR):
        rig.time.now = TONIGHT + later
        rig.collect()
        assert rig.at_context(estimates.estimate, DAY, rig.history, []).left_usd > 2.8
        assert paid not in spent_this_month(meigara)
    assert paid in meigara("costs", "--month", f"{DAY:%Y-%m}").out


def test_a_corrected_evaluation_is_known_no_earlier_than_the_correction(rig):
    rig.choose(1)
    rig.time.now += YEAR
    rig.evaluate()
    rig.time.now = datetime.fromisoformat("2026-03-04T12:00+09:00")
    rig.collect()

    assert rig.column("SELECT known_from FROM evaluations") == ["2026-03-04"]


def test_a_clock_that_is_behind_corrects_nothing(rig):
    rig.choose(1)
    rig.time.now += timedelta(days=7)
    rig.night()
    times = "SELECT requested_at FROM llm_calls UNION ALL SELECT known_from FROM evaluations"
    before = rig.column(times)
    rig.time.now -= YEAR
    rig.collect()

    assert rig.column(times) == before


@pytest.mark.parametrize(("sent", "collected"), [(YEAR, timedelta(days=3)), (timedelta(0), YEAR)])
def test_a_wrong_clock_neither_loses_a_batch_nor_sends_it_again(rig, sent, collected):
    rig.choose(2)
    rig.settings |= NO_SEARCH | {"batch": {"enabled": True, "wait_minutes": 0}}
    rig.claude.holds_batches = rig.claude.loses_receipts = True
    rig.time.now += sent
    rig.evaluate()
    for batch in rig.claude.batches.values():
        batch["created_at"] = TONIGHT
    rig.time.now, rig.claude.holds_batches = TONIGHT + collected, False
    rig.collect()

    assert (rig.fates, len(rig.claude.sent("scorer"))) == (["evaluated"] * 2, 2)


@pytest.mark.parametrize(
    ("now", "is_day_asked", "fate"),
    [
        ("2026-02-19T08:59", False, "evaluated"),
        ("2026-02-19T09:00", False, "left_out: too_old"),
        ("2026-02-19T09:00", True, "evaluated"),
    ],
)
def test_no_review_is_bought_that_would_expire_before_it_is_known(rig, now, is_day_asked, fate):
    # The fourth trading day after Friday the 13th is the 19th, which opens at nine.
    (rig.home / "meigara.toml").write_text(EXPIRING, encoding="utf-8")
    codes = rig.choose(1)
    rig.time.now = datetime.fromisoformat(f"{now}+09:00")
    estimate = rig.at_context(
        estimates.estimate, DAY, rig.history, codes, is_day_asked=is_day_asked
    )
    rig.evaluate(is_day_asked=is_day_asked)

    assert rig.fates == [fate]
    assert bool(rig.claude.calls) == bool(estimate.likely_usd) == (fate == "evaluated")


@pytest.mark.parametrize(("mode", "tokens"), [("roles", 250_000), ("one-agent", 100_000)])
def test_large_search_results_do_not_pass_the_cap(rig, mode, tokens):
    rig.settings["mode"] = mode
    rig.claude.tokens_a_search, rig.claude.delay = tokens, 0.02
    rig.evaluate()

    assert rig.claude.billed_usd - 1e-9 <= rig.spent
    assert 2 < rig.spent <= 3
    assert rig.column("SELECT id FROM llm_calls WHERE cost_usd > reserved_usd") == [1]


def test_a_search_is_reserved_max_tokens_for_each_call_of_the_model(rig):
    def reserved(max_tokens):
        rig.settings |= {"mode": "one-agent", "analyst": {"max_tokens": max_tokens}}
        role_set = rig.at_context(role_set_for, DAY)
        return role_set.tariff.greatest(Request(role_set.scorer, "", searches=2))

    # Three calls write them, at $10. The second reads the first's, the third both, at $2.50.
    assert reserved(2000) - reserved(1000) == pytest.approx(3 * 1000 * (10 + 2.5) / 1e6)


def test_a_reply_that_trickles_is_a_timeout(rig):
    rig.choose(1)
    rig.settings |= NO_SEARCH | {"timeout_seconds": 0.3, "outage_retries": 0}
    rig.claude.fail("/v1/messages", TRICKLE)
    rig.evaluate()

    assert rig.sql("SELECT status, cost_usd / reserved_usd FROM llm_calls") == [("timeout", 1)]


@pytest.mark.parametrize("trickling", [BATCHES, "msgbatch_", "/results"])
def test_a_batch_that_trickles_is_left_for_a_later_run(rig, trickling):
    rig.choose(1)
    rig.settings |= NO_SEARCH | {
        "timeout_seconds": 1,
        "batch": {"enabled": True, "wait_minutes": 0},
    }
    rig.claude.fail(trickling, TRICKLE)
    rig.evaluate()

    assert rig.fates == ["submitted"]


@pytest.mark.parametrize(("failing", "is_warned"), [(2, True), (1, False)])
def test_a_night_whose_reviews_all_failed_logs_a_warning(rig, caplog, failing, is_warned):
    rig.choose(2)
    rig.claude.script(*["400"] * failing)
    rig.evaluate()

    said = "none of the 2 chosen stocks was evaluated. The service answered 400"
    warnings = [each.getMessage() for each in caplog.records if each.levelname == "WARNING"]
    assert any(said in each for each in warnings) == is_warned
