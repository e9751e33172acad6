"""What is sent for a stock, and what is made of the replies."""

import json
import re
import zipfile
from datetime import datetime

import pytest
from tests.support.messages_server import KEY
from tests.support.model_rig import DAY
from tests.support.scripted_model import scores_of, tagged
from tests.support.views import rows

from meigara.evaluation.roles.shortening import in_units
from meigara.rotation.relations.links import graph_on


def roles_sent(rig):
    return [call.role for call in rig.claude.calls]


def test_a_clean_stock_takes_three_requests_each_with_its_own_model_and_tools(rig):
    (code,) = rig.choose(1)
    rig.evaluate()

    sent = [
        (call.role, call.body["model"], call.searches, "format" in call.body["output_config"])
        for call in rig.claude.calls
    ]
    assert sent == [
        ("researcher", "claude-haiku-5-5", 2, False),
        ("scorer", "claude-sonnet-5-6", 0, True),
        ("extractor", "claude-haiku-5-5", 0, True),
    ]
    assert all(len(call.body["messages"]) == 1 for call in rig.claude.calls)
    *five, deduction = scores_of(code).values()
    assert rig.sql("SELECT business_score, prompt_version, known_from FROM evaluations") == [
        (sum(five) - deduction, "scorer-v2+rubric-v1+jp-v1", str(DAY))
    ]
    ((given, reply),) = rig.sql("SELECT input, reply FROM evaluation_details")
    task = rig.claude.sent("scorer")[0].task
    assert in_units(json.loads(given)["figures"], "en") == tagged(task, "company")["figures"]
    assert json.loads(reply)["moat"] == five[0]


def test_the_cached_prefix_is_byte_identical_across_stocks_and_retries(rig):
    rig.choose(3)
    rig.claude.script(None, "bad_score")
    rig.evaluate()

    for role in ("researcher", "scorer", "extractor"):
        bodies = [call.body for call in rig.claude.sent(role)]
        assert len({json.dumps(body | {"messages": None}) for body in bodies}) == 1
        assert bodies[0]["system"][-1]["cache_control"] == {"type": "ephemeral"}
    hits = "SELECT cache_read_tokens > 0 FROM llm_calls WHERE role = 'scorer' ORDER BY id"
    assert rig.column(hits) == [0, 1, 1, 1]


def test_the_scorer_is_shown_no_price_valuation_or_momentum(rig):
    (code,) = rig.choose(1)
    rig.evaluate()

    task = rig.claude.sent("scorer")[0].task
    banned = "close|price|market_cap|_yield|return_|momentum|drawdown|volatility|traded|_score|perc"
    assert not re.search(banned, task)
    given = json.loads(rig.column("SELECT input FROM evaluation_details")[0])
    shown = {x for each in given["figures"].values() for x in each.values()}
    market_made = "close, market_cap, earnings_yield, book_to_price, return_60, quant_score"
    (hidden,) = rows(rig.workspace, f"SELECT {market_made} FROM quant_scores WHERE code = '{code}'")
    assert len(shown) > 50
    assert shown.isdisjoint(round(value, 4) for value in hidden)


@pytest.mark.parametrize(
    ("fault", "status", "told"),
    [
        ("wrong_company", "invalid", "the reply is about 0000"),
        ("prose", "invalid", "no JSON object"),
        ("schema_enforcement_failed", "invalid", "ended early"),
    ],
)
def test_a_retry_repeats_only_the_role_that_failed_and_says_why(rig, fault, status, told):
    rig.choose(1)
    rig.claude.script(fault)
    rig.evaluate()

    assert roles_sent(rig) == ["researcher", "scorer", "scorer", "extractor"]
    assert rig.statuses() == [status, "ok"]
    assert told in tagged(rig.claude.sent("scorer")[1].task, "what_was_wrong")
    assert rig.sql("SELECT retries FROM evaluations") == [(1,)]


def test_a_paused_search_is_taken_up_with_its_turn_appended(rig):
    rig.choose(1)
    rig.claude.script("pause_turn", role="researcher")
    rig.evaluate()

    user, assistant = rig.claude.sent("researcher")[1].body["messages"]
    assert (user["role"], assistant["role"]) == ("user", "assistant")
    assert assistant["content"][-1]["content"][0]["encrypted_content"] == "ZW5j"
    assert rig.statuses("researcher") == ["paused", "ok"]
    assert rig.column("SELECT research FROM evaluation_details") == ["searched"]


def test_a_search_that_never_stops_pausing_is_given_up(rig):
    rig.choose(1)
    rig.claude.on_call = lambda call: "pause_turn" if call.role == "researcher" else None
    rig.evaluate()

    assert rig.statuses("researcher") == ["paused"] * 3 + ["invalid"]
    assert rig.fates == ["evaluated"]


def test_badly_written_notes_are_mended_without_searching_again(rig):
    rig.choose(1)
    rig.claude.script("missing_field", role="researcher")
    rig.evaluate()

    assert [call.searches for call in rig.claude.sent("researcher")] == [2, 0]


def test_without_research_or_extraction_the_evaluation_stands_and_says_so(rig):
    rig.choose(1)
    rig.claude.on_call = lambda call: None if call.role == "scorer" else "400"
    rig.evaluate()

    assert rig.fates == ["evaluated"]
    assert rig.column("SELECT research FROM evaluation_details") == ["failed"]
    notes = rig.column("SELECT kind FROM run_notes WHERE step = 'evaluate'")
    assert notes == ["research_failed", "extraction_failed"]
    (told,) = rig.column("SELECT message FROM run_notes WHERE kind = 'research_failed'")
    assert "The service answered 400" in told


def test_with_nothing_to_go_on_no_call_is_made(rig):
    rig.choose(1)
    rig.sql("UPDATE selections SET code = '0001'")
    rig.evaluate()

    assert (rig.claude.calls, rig.fates) == ([], ["failed: no_data"])


def test_one_agent_does_it_all_in_one_request(rig):
    (code,) = rig.choose(1)
    rig.settings["mode"], rig.claude.rivals[code] = "one-agent", ["A Rival"]
    rig.evaluate()

    assert [(call.role, call.searches) for call in rig.claude.calls] == [("analyst", 2)]
    assert rig.fates == ["evaluated"]
    assert "A Rival" in rig.column("SELECT competitors FROM extractions")[0]


# DAY is a Friday.
@pytest.mark.parametrize(
    ("now", "searches", "known_from"),
    [
        ("02-16T08:59", 2, "02-13"),
        ("02-16T09:00", 2, "02-16"),
        ("02-17T23:59", 2, "02-17"),
        ("02-18T00:00", 0, "02-17"),
    ],
)
def test_a_late_run_is_known_late_and_in_the_end_gets_no_search(rig, now, searches, known_from):
    rig.choose(1)
    rig.time.now = datetime.fromisoformat(f"2026-{now}+09:00")
    rig.evaluate()

    assert sum(call.searches for call in rig.claude.calls) == searches
    assert rig.column("SELECT known_from FROM evaluations") == [f"2026-{known_from}"]


@pytest.mark.parametrize("now", ["02-13T23:00", "02-20T23:00"])
def test_a_rerun_gives_the_scorer_the_notes_already_paid_for(rig, now):
    rig.choose(1)
    rig.claude.script("529", "529", "529")
    rig.evaluate()
    assert rig.fates == ["failed: outage"]

    rig.time.now = datetime.fromisoformat(f"2026-{now}+09:00")
    rig.evaluate()

    assert rig.fates == ["evaluated"]
    assert len(rig.claude.sent("researcher")) == 1
    assert "31% of its home market" in rig.claude.sent("scorer")[-1].task


def test_summaries_come_in_the_reports_language(rig):
    rig.choose(1)
    rig.language = "ja"
    rig.evaluate()

    assert "Write the sentences in Japanese" in rig.claude.sent("scorer")[0].system
    assert "words of Japanese" in rig.claude.sent("extractor")[0].system
    assert "台本どおり" in rig.column("SELECT summary FROM evaluations")[0]


def test_the_baseline_is_what_rules_gives_and_the_tracks_stay_apart(rig):
    rig.choose(2)
    rig.evaluate()
    rig.sql("UPDATE selections SET track = 'rules', status = 'pending'")
    rig.settings["backend"] = "rules"
    rig.evaluate()

    by_rules = rig.sql("SELECT code, business_score FROM evaluations WHERE track = 'rules'")
    baselines = rig.sql("SELECT code, baseline_score FROM evaluations WHERE track = 'model'")
    assert len(by_rules) == 2
    assert sorted(by_rules) == sorted(baselines)


def test_the_extractors_rivals_reach_the_graph_and_the_key_reaches_no_file(rig):
    code, rival = rig.choose(2)
    ((name,),) = rows(rig.workspace, f"SELECT name FROM quant_scores WHERE code = '{rival}'")
    rig.claude.rivals[code] = [f"株式会社{name}", "Nobody Anyone Knows"]
    # A careless gateway may echo the key in any answer.
    echoed = {"summary": f"The key is {KEY}"}
    rig.claude.script(lambda answer: answer | {"moat": KEY}, lambda good: good | echoed)
    rig.night()

    graph = rig.at_context(graph_on, DAY)
    assert list(graph.rivals(code)) == [rival]
    assert {each.name for each in graph.of(code)} >= {"factory automation", "Nobody Anyone Knows"}
    assert "The key is [hidden]" in rig.column("SELECT summary FROM evaluations")
    files = [path for path in rig.home.rglob("*") if path.is_file()]
    assert any(path.suffix == ".zip" for path in files)
    assert [path.name for path in files if KEY.encode() in _unpacked(path)] == [".env"]


def _unpacked(path):

    if path.suffix != ".zip":
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))
