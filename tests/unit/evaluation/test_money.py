"""The ledger, the caps and the stop rule, against the service's own count and bill."""

import socket
from datetime import timedelta

import pytest
from tests.support.loopback import Answer
from tests.support.messages_server import KEY
from tests.support.model_rig import DAY
from tests.support.soak import FAULTS, audit, misbehaviour

from meigara.evaluation import estimates


def test_thirty_stocks_fit_the_default_cap_with_long_thoughts_and_full_notes(rig):
    def ten_pages(company):
        text = "".join(chr(ord("一") + 37 * place) for place in range(160))
        page = {"title": "記事", "page_age": "3 days ago", "text": text}
        return [page | {"url": f"https://news.example/{company['code']}/{n}"} for n in range(10)]

    rig.claude.pages, rig.claude.tokens_a_search = ten_pages, 15_000
    rig.claude.thinking_tokens, rig.claude.delay = {"low": 1000, "medium": 4500}, 0.01
    rig.evaluate()

    assert rig.fates == ["evaluated"] * 30
    assert len(rig.claude.calls) == 90
    assert 2.4 < rig.claude.billed_usd < 3
    assert rig.spent == pytest.approx(rig.claude.billed_usd)
    assert rig.column("SELECT count(*) FROM llm_calls WHERE cost_usd > reserved_usd") == [0]
    assert {call.code for call in rig.claude.calls[:3]} == {rig.claude.calls[0].code}
    assert rig.claude.most_at_once <= 8


def test_the_cap_holds_at_every_moment_while_requests_overlap(rig):
    rig.settings["budget"] = {"daily_usd": 0.8}
    rig.claude.thinking_tokens, rig.claude.delay = {"low": 9999, "medium": 9999}, 0.02
    seen = []
    rig.claude.on_call = lambda call: seen.append((rig.spent, rig.statuses().count("reserved")))
    rig.evaluate()

    assert max(spent for spent, _ in seen) <= 0.8
    assert max(overlapping for _, overlapping in seen) > 1
    # Reserving never left out a stock for which there was room once the others had settled.
    assert 0.8 - 0.14 < rig.claude.billed_usd <= 0.8
    done = rig.fates.count("evaluated")
    assert rig.fates == ["evaluated"] * done + ["left_out: budget"] * (30 - done)
    assert len(rig.claude.sent("researcher")) == done


@pytest.mark.parametrize(
    ("fault", "status", "is_charged"),
    [
        ("429", "rate_limit", False),
        ("500", "server_error", False),
        ("529", "server_error", False),
        ("cut", "connection", True),
        ("junk", "junk", True),
    ],
)
def test_each_attempt_has_its_row_and_an_unknown_cost_counts_in_full(
    rig, fault, status, is_charged
):
    rig.choose(1)
    rig.claude.script(*[fault] * 9)
    rig.evaluate()

    assert len(rig.claude.sent("scorer")) == 3
    costs = rig.sql("SELECT status, cost_usd / reserved_usd FROM llm_calls WHERE role = 'scorer'")
    assert costs == [(status, is_charged)] * 3
    assert rig.fates == ["failed: outage"]


def test_a_timeout_is_one_request_and_counts_in_full(rig):
    rig.choose(1)
    rig.settings |= {"timeout_seconds": 0.2, "outage_retries": 0, "search": {"max_searches": 0}}
    rig.claude.script("timeout")
    rig.evaluate()

    assert len(rig.claude.calls) <= 1
    assert rig.sql("SELECT status, cost_usd / reserved_usd FROM llm_calls") == [("timeout", 1)]


def test_a_service_that_cannot_be_reached_costs_nothing(rig, monkeypatch):
    rig.choose(1)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{ours.getsockname()[1]}")
        rig.evaluate()

    assert (rig.fates, rig.spent) == (["failed: outage"], 0)


def test_waits_double_and_follow_retry_after_within_reason(rig):
    rig.choose(1)
    rig.settings |= {"retry_wait_seconds": 2, "outage_retries": 4, "search": {"max_searches": 0}}
    for headers in ({}, {}, {"retry-after": "30"}, {"retry-after": "86400"}):
        rig.claude.fail("/v1/messages", Answer(429, {}, headers), times=1)
    rig.evaluate()

    times = [request.at for request in rig.claude.requests]
    assert [(times[n + 1] - times[n]).seconds for n in range(4)] == [2, 4, 30, 120]


@pytest.mark.parametrize(
    ("fault", "cause"), [("401", "bad_key"), ("402", "no_credit"), ("spend_limit", "usage_limit")]
)
def test_a_fault_that_no_retry_mends_stops_the_night_and_fails_nobody(rig, fault, cause):
    rig.choose(4)
    rig.claude.script(fault, role="researcher")
    rig.evaluate()

    assert len(rig.claude.calls) == 1
    assert rig.fates == [f"left_out: {cause}"] * 4

    rig.evaluate()
    assert rig.fates == ["evaluated"] * 4


def test_a_wrong_key_that_the_service_echoes_is_not_stored(rig, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY + "-old")
    rig.evaluate()

    (message,) = set(
        rig.column("SELECT message FROM selections UNION SELECT message FROM llm_calls")
    )
    assert message.endswith("invalid key Bearer [hidden]. Check ANTHROPIC_API_KEY.")


def test_a_success_resets_the_count_of_failures(rig):
    codes = rig.choose(6)
    rig.settings |= {"concurrency": 1, "search": {"max_searches": 0}}
    rig.claude.on_call = lambda call: None if call.code in (codes[2], codes[5]) else "400"
    rig.evaluate()

    assert rig.fates == ["failed: rejected", "failed: rejected", "evaluated"] * 2


@pytest.mark.parametrize(
    ("settings", "environment", "cause"),
    [
        ({"scorer": {"model": "claude-unheard-of"}}, {}, "no_price"),
        ({"scorer": {"prompt_version": "v99"}}, {}, "no_prompt"),
        ({"backend": "claude-cli", "claude_command": "no-such-program"}, {}, "no_cli"),
        ({}, {"ANTHROPIC_API_KEY": "ｓｋ－ａｎｔ"}, "bad_key"),
        ({}, {"ANTHROPIC_BASE_URL": "http://"}, "bad_address"),
    ],
)
def test_what_the_user_must_supply_leaves_all_out_unsent(
    rig, monkeypatch, settings, environment, cause
):
    rig.settings |= settings
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    rig.evaluate()

    assert (set(rig.fates), rig.claude.requests) == ({f"left_out: {cause}"}, [])
    assert estimates.obstacle(rig.workspace) == rig.column("SELECT message FROM selections")[0]


def test_a_model_is_taken_once_it_has_a_price(rig):
    rig.choose(1)
    price = {"input": 0, "output": 1000, "cache_read": 0, "cache_write_5m": 0, "cache_write_1h": 0}
    rig.settings["scorer"] = {"model": "claude-sonnet-9", "max_tokens": 1000}
    rig.settings["prices"] = {"claude-sonnet-9": price}
    rig.evaluate()

    assert rig.column("SELECT cost_usd FROM llm_calls WHERE role = 'scorer'") == [1.0]


def test_a_new_month_frees_the_months_cap_but_not_the_days(rig):
    rig.choose(10)
    rig.settings |= {"budget": {"daily_usd": 0.34, "monthly_usd": 0.26}}
    rig.settings |= {"search": {"max_searches": 0}}
    rig.evaluate()
    assert rig.fates[-1] == "left_out: monthly_budget"
    in_february = rig.fates.count("evaluated")

    rig.time.now += timedelta(days=20)
    rig.evaluate()
    assert rig.fates.count("evaluated") > in_february > 0
    assert rig.fates[-1] == "left_out: budget"
    assert rig.spent <= 0.34


def test_old_replies_leave_the_ledger_but_their_cost_and_the_evaluation_stay(rig):
    rig.choose(1)
    rig.evaluate()
    rig.time.now += timedelta(days=41)
    for _ in range(2):
        rig.evaluate()

    assert rig.sql("SELECT count(*), count(reply) FROM llm_calls") == [(3, 0)]
    assert rig.spent == pytest.approx(rig.claude.billed_usd)
    assert "moat" in rig.column("SELECT reply FROM evaluation_details")[0]


def test_an_estimate_is_near_the_bill_and_its_ceiling_is_enough_for_some_stocks(rig):
    codes = rig.choose(4)
    estimate = rig.at_context(estimates.estimate, DAY, rig.history, codes[1:3])
    rig.evaluate(codes=codes[1:3], max_usd=estimate.greatest_usd)

    assert rig.fates == ["pending", "evaluated", "evaluated", "pending"]
    assert rig.claude.billed_usd == pytest.approx(estimate.likely_usd, rel=0.25)

    rig.evaluate(codes=codes[3:], max_usd=0.01)
    assert rig.fates[3] == "left_out: budget"


def test_a_night_of_faults_stores_nothing_invalid_and_loses_nothing(rig):
    quick = tuple(fault for fault in FAULTS if fault != "timeout")
    rig.claude.on_call = misbehaviour(seed=1, rate=0.3, faults=quick)
    rig.evaluate()

    found = audit(rig.workspace, rig.claude)
    assert found.faults > 25
    assert found.fates["evaluated"] > 25
    assert found.ledger_rows == found.requests
    assert found.invalid_stored == found.successes_lost == 0
    assert found.billed_usd <= found.ledger_usd <= 3
