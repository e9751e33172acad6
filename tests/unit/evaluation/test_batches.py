from datetime import date, timedelta

import pytest
from tests.support.loopback import DROP, Answer
from tests.support.messages_server import BATCHES
from tests.support.model_rig import DAY, TONIGHT
from tests.support.views import rows


@pytest.fixture(autouse=True)
def _batched(rig):
    rig.settings["batch"] = {"enabled": True, "poll_seconds": 1000}


def batched(rig, role="scorer"):
    return [call.batch_id is not None for call in rig.claude.sent(role)]


def test_the_scoring_goes_in_one_batch_at_half_price_and_thirty_fit(rig):
    rig.evaluate()

    assert rig.fates == ["evaluated"] * 30
    assert len(rig.claude.batches) == 1
    assert batched(rig) == [True] * 30
    assert rig.spent == pytest.approx(rig.claude.billed_usd)
    ids = rig.column("SELECT DISTINCT batch_id FROM llm_calls WHERE role = 'scorer'")
    assert ids == list(rig.claude.batches)


def test_a_bad_result_is_retried_directly_and_an_expired_one_keeps_its_place(rig):
    codes = rig.choose(4)
    for code, fault in zip(codes[1:], ("bad_score", "529", "timeout"), strict=True):
        rig.claude.script(fault, code=code)
    rig.evaluate()

    assert rig.fates == ["evaluated"] * 3 + ["left_out: batch_lost"]
    assert batched(rig) == [True] * 4 + [False] * 2
    assert rig.spent == pytest.approx(rig.claude.billed_usd)


def test_those_that_did_not_fit_beside_a_batch_go_in_the_next(rig):
    rig.choose(5)
    rig.settings |= {"budget": {"daily_usd": 0.17}, "search": {"max_searches": 0}}
    rig.evaluate()

    assert rig.fates == ["evaluated"] * 5
    assert len(rig.claude.batches) > 1


def test_a_late_batch_is_collected_before_the_next_selection_and_known_from_then(rig):
    slots = "markets.jp.slots = { event = 0, overdue = 0, discovery = 2, revival = 0 }"
    (rig.home / "meigara.toml").write_text(slots, encoding="utf-8")
    for table in ("selections", "runs"):
        rig.sql(f"DELETE FROM {table}")
    rig.claude.holds_batches, rig.time.now = True, TONIGHT - timedelta(days=1)
    rig.night(date(2026, 2, 12))
    assert rig.time.now == TONIGHT - timedelta(hours=23)
    assert rig.fates == ["submitted"] * 2

    # Whatever is configured by then, the replies are read and priced as they were sent.
    rig.claude.holds_batches, rig.time.now = False, TONIGHT
    rig.settings |= {"mode": "one-agent", "batch": {"enabled": False}}
    rig.night()

    roles = [call.role for call in rig.claude.calls[2:]]
    assert roles == ["scorer"] * 2 + ["extractor"] * 2 + ["analyst"] * 2
    dates = rig.sql("SELECT date, known_from, entered_on FROM evaluations ORDER BY date")
    assert dates == [("2026-02-12", str(DAY), str(DAY))] * 2 + [(str(DAY),) * 3] * 2
    assert rows(rig.workspace, "SELECT date, count(*) FROM tiers GROUP BY 1") == [(DAY, 4)]
    assert rig.spent == pytest.approx(rig.claude.billed_usd)


def test_after_a_switch_to_rules_a_batch_is_collected_and_nothing_more_is_bought(rig):
    _, unlucky = rig.choose(2)
    rig.claude.script("529", code=unlucky)
    rig.claude.holds_batches = True
    rig.evaluate()

    sent = len(rig.claude.calls)
    rig.claude.holds_batches, rig.settings["backend"] = False, "rules"
    rig.collect()

    assert (rig.fates, len(rig.claude.calls)) == (["evaluated", "left_out: batch_lost"], sent)


def test_a_batch_whose_receipt_was_lost_is_found_among_others_of_its_size(rig):
    rig.choose(2)
    stranger = [{"custom_id": name, "result": {"type": "canceled"}} for name in "ab"]
    rig.claude.loses_receipts = rig.claude.holds_batches = True
    rig.evaluate()
    assert rig.fates == ["submitted"] * 2

    rig.claude.batches["msgbatch_other"] = {"created_at": rig.time.now, "results": stranger}
    rig.claude.holds_batches = False
    rig.collect()

    assert rig.fates == ["evaluated"] * 2
    assert batched(rig) == [True] * 2


@pytest.mark.parametrize(("status", "minutes_waited"), [(429, 0), (502, 16)])
def test_stocks_of_a_batch_that_was_never_taken_go_directly(rig, status, minutes_waited):
    rig.choose(2)
    rig.claude.fail(BATCHES, Answer(status, {}), times=1)
    rig.evaluate()

    assert (rig.fates, batched(rig)) == (["evaluated"] * 2, [False] * 2)
    assert (rig.time.now - TONIGHT).seconds // 60 == minutes_waited
    assert rig.spent == pytest.approx(rig.claude.billed_usd)


@pytest.mark.parametrize("answer", [DROP, Answer(200, "<html>"), Answer(500, {})])
@pytest.mark.parametrize("where", ["/results", "?limit"])
def test_a_bad_read_loses_and_repeats_nothing(rig, where, answer):
    rig.choose(1)
    rig.claude.loses_receipts = True
    rig.claude.fail(where, answer, times=2)
    rig.evaluate()

    assert (rig.fates, batched(rig)) == (["evaluated"], [True])


def test_a_batch_that_can_never_be_read_frees_its_stocks_and_stays_paid_for(rig):
    rig.choose(2)
    rig.claude.holds_batches = True
    rig.evaluate()
    reserved = rig.spent
    (rig.home / ".env").unlink()

    rig.time.now += timedelta(days=28)
    rig.collect()
    assert rig.fates == ["submitted"] * 2

    rig.time.now += timedelta(days=2)
    rig.collect()
    assert (rig.fates, rig.spent) == (["left_out: batch_lost"] * 2, reserved)
    assert rig.sql("SELECT * FROM open_batches") == []
