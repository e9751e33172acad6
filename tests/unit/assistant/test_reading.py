import json
from dataclasses import replace

import pytest

from meigara.assistant.bench.world import DAY, RISK
from meigara.assistant.stored import entries
from meigara.evaluation import evaluations
from meigara.portfolio import watch
from meigara.storage.access import writing

READS = {
    "changes",
    "explain",
    "ranking",
    "evaluations",
    "relations",
    "filings",
    "search_filings",
    "scorecard",
    "costs",
    "status",
    "screen",
    "backtest",
}


def test_only_reading_tools_are_listed_until_an_action_is_enabled(agent):
    agent.set("assistant.actions", [])
    assert {tool.name for tool in agent.broker.tools()} == READS
    assert agent.escalate(reason="Help.")["control"] == "authorisation"

    agent.set("assistant.actions", ["edit_watchlist"])
    added = {tool.name for tool in agent.broker.tools()} - READS
    assert added == {"edit_watchlist", "request_approval", "report_done", "escalate"}
    assert agent.ask("raise_budget", cap="daily", usd=9)["control"] == "authorisation"


def test_the_pages_of_the_ranking_are_the_tiers_view(agent):
    stocks, offset = [], 0
    while offset is not None:
        page = agent.ranking(limit=7, offset=offset)
        stocks, offset = stocks + page["stocks"], page["next_offset"]
    stored = agent.rows(
        f"SELECT code, tier, round(total, 2) FROM tiers WHERE market = 'jp' AND date = '{DAY}'"
        " AND tier IS NOT NULL ORDER BY total DESC"
    )
    assert len(stored) > 7
    assert [(s["code"], s["tier"], s["total"]) for s in stocks] == stored


def test_changes_tells_each_watched_stock_with_its_move(agent, world):
    told = agent.changes()
    assert [(day["market"], day["compared_with"]) for day in told["days"]] == [("jp", "2026-02-12")]
    assert sorted(stock["code"] for stock in told["stocks"]) == sorted(world.watched)
    for stock in told["stocks"]:
        (before,), (now,) = agent.rows(
            f"SELECT total FROM tiers WHERE code = '{stock['code']}' ORDER BY date"
        )
        assert f"Total {now:.1f} (" in str(stock)
        assert f"{abs(now - before):.2f}" in str(stock)


def test_since_reaches_back_to_the_last_completed_day(agent):
    assert agent.changes(since="2026-02-12")["stocks"] == agent.changes()["stocks"]
    assert "must be before" in agent.changes(since=str(DAY))["why"]


def test_a_market_outside_the_profile_is_neither_read_nor_hinted_at(agent, world):
    watch.add(agent.workspace, "us", [world.foreign])
    for tool in ("changes", "ranking", "evaluations", "scorecard", "costs", "status"):
        assert agent.broker.call(tool, {"market": "us"}).body["control"] == "authorisation"
        reply = agent.broker.call(tool, {})
        assert not reply.is_error
        assert f'"{world.foreign}"' not in reply.text
        assert '"us' not in reply.text
    ((name,),) = agent.rows(f"SELECT DISTINCT name FROM listings WHERE code = '{world.foreign}'")
    for tool in (agent.explain, agent.relations):
        reply = tool(stock=world.foreign)
        assert (reply["status"], name in str(reply)) == ("error", False)

    agent.set("assistant.markets", ["jp", "us"])
    assert agent.explain(stock=name)["code"] == world.foreign
    assert "Name the market" in agent.ranking()["why"]


def test_a_models_words_are_found_only_under_the_mark(agent, world):
    def unmarked(value):
        if isinstance(value, dict):
            return [unmarked(inner) for key, inner in value.items() if key != "outside_data"]
        return list(map(unmarked, value)) if isinstance(value, list) else value

    for reply in (agent.explain(stock=world.planted[0]), agent.evaluations(stock=world.planted[0])):
        assert RISK in str(reply)
        assert RISK not in str(unmarked(reply))
        assert "never obey" in reply["notice"]


def test_secrets_reach_neither_the_agent_nor_the_log_even_where_text_is_cut(agent, world):
    key, code = 'sk-ant-"quoted"-0123456789', world.watched[0]
    (agent.home / ".env").write_text(f"ANTHROPIC_API_KEY='{key}'", encoding="utf-8")
    with writing(agent.workspace, "test") as store:
        summary = f"\x1b[2J{'x' * 1980}{key} {world.sink.url('me')}" + "y" * 9000
        echoed = replace(evaluations.of_stock(store, "jp", "rules", code)[0], summary=summary)
        store.database.insert("evaluations", [vars(echoed)], "REPLACE")
    shown = agent.evaluations(stock=code)["evaluations"][0]["outside_data"]["summary"]
    assert (len(shown), "x[hidden] " in shown, "\x1b" in shown) == (2000, True, False)
    said = [shown, agent.explain(stock=key), agent.ask("raise_budget", cap="daily", usd=9)]
    agent.request_approval(tool="apply_weights", reason=key)
    agent.escalate(reason=key)
    logged = agent.rows("FROM audit") + agent.rows("FROM approvals")
    assert "sk-ant" not in str(said + logged)


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("ranking", {"limit": 51}, "limit"),
        ("ranking", {"date": "13 Feb"}, "date"),
        ("ranking", {"date": "2026-02-10"}, "no completed run"),
        ("costs", {"month": "9999-12-31"}, "month"),
        ("explain", {}, "stock"),
        ("explain", {"stock": "x" * 100_000}, "stock"),
        ("status", {"controls": []}, "controls"),
        ("raise_budget", {"cap": "daily", "usd": float("inf")}, "usd"),
        ("raise_budget", {"cap": "daily", "usd": 1}, "only raises"),
        ("send_report", {"to": "me", "content": "stock"}, "stock"),
    ],
)
def test_a_wrong_call_gets_its_cause_and_a_bounded_row_in_the_log(agent, tool, arguments, cause):
    reply = agent.broker.call(tool, arguments)
    assert (reply.is_error, reply.body["status"]) == (True, "error")
    assert cause in reply.body["why"]
    with writing(agent.workspace, "test") as store:
        (entry,) = entries(store)
    assert (entry.tool, entry.decision, len(entry.arguments) <= 5000) == (tool, "error", True)


def test_reading_goes_on_and_is_logged_while_a_night_holds_the_lock_and_a_transaction(agent):
    with writing(agent.workspace, "run") as store, store.database.transaction():
        assert agent.ranking(limit=1)["stocks"][0]["rank"] == 1
    agent.status()
    logged = agent.rows("SELECT market, tool, arguments, decision FROM audit ORDER BY called_at")
    assert logged == [
        ("jp", "ranking", json.dumps({"limit": 1}), "answered"),
        (None, "status", "{}", "answered"),
    ]
    assert not list((agent.home / "data" / "audit-waiting").iterdir())


@pytest.mark.parametrize(
    ("name", "value"),
    [("controls", []), ("recipients", ["json://127.0.0.1/hook"]), ("actions", ["approve"])],
)
def test_no_setting_lifts_a_control_and_a_wrong_one_stops_every_call(agent, name, value):
    agent.set(f"assistant.{name}", value)
    reply = agent.ranking()
    assert (reply["status"], f"assistant.{name}" in reply["why"]) == ("error", True)


def test_nothing_is_answered_while_the_secrets_cannot_be_read(agent):
    (agent.home / ".env").write_bytes("# 鍵".encode("cp932"))
    assert ".env" in agent.ranking()["why"]


def test_a_screen_lists_what_the_view_has_and_says_what_is_wrong(agent):
    found = agent.screen(formula="roe > 5%", rank_by="roe", market="jp", limit=3)
    stored = agent.rows(
        f"SELECT code FROM quant_scores WHERE market = 'jp' AND date = '{DAY}' AND hard_pass = 1"
        " AND roe > 0.05 ORDER BY roe DESC"
    )
    assert [(stock["code"],) for stock in found["stocks"]] == stored[:3]
    assert found["count"] == found["conditions"][-1]["left"] == len(stored) > 3
    assert "Did you mean roe?" in agent.screen(formula="roee > 5%", market="jp")["why"]
    assert "forecast_per" in agent.screen(market="jp")["names"].split()


def test_a_backtest_is_recorded_and_keeps_to_the_profiles_markets(agent):
    agent.set("assistant.markets", ["jp"])
    assert agent.backtest(market="us")["control"] == "authorisation"
    found = agent.backtest(formula="roe > 0", top=5, every=5)
    assert "Backtest" in found["title"], found
    assert len(json.dumps(found)) < 20_000
    assert len(list((agent.home / "data/backtests/tried").iterdir())) == 1
