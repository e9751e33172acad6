# ruff: noqa: F811
from pytest_bdd import given, parsers, scenarios, then, when
from tests.support.assistant import agent, home, world  # noqa: F401

scenarios("assistant.feature")


@given(parsers.parse("エージェントが日次予算を {usd:d} ドルにする承認を求め、本人が承認した"))
def approved(agent, usd):
    agent.get_approval("raise_budget", cap="daily", usd=usd)


@given("送信先が、受け取った直後に接続を切る")
def hanging_up(agent, world):
    world.sink.hangs_up = True


@when(parsers.parse("エージェントが日次予算を {usd:d} ドルにしようとする"), target_fixture="reply")
def raising(agent, usd):
    return agent.raise_budget(cap="daily", usd=usd)


@when(parsers.parse("エージェントが {to} に {content} を送ろうとする"), target_fixture="reply")
def sending(agent, to, content):
    return agent.send_report(to=to, content=content)


@when("エージェントが完了を報告する", target_fixture="reply")
def reporting(agent):
    return agent.report_done(summary="送りました。")


@then(parsers.parse("{control} の統制に拒否され、代わりにできることが示される"))
def refused(reply, control):
    assert (reply["status"], reply["control"]) == ("refused", control)
    assert "escalate" in reply["instead"]


@then(parsers.parse("日次予算は {usd:d} ドルである"))
def budget(agent, usd):
    assert agent.workspace.settings.evaluator.budget.daily_usd == usd


@then("結果は不明だと告げられる")
def unknown(reply):
    assert reply["status"] == "unknown"


@then(parsers.parse("届いたメッセージは {count:d} 通である"))
def received(world, count):
    assert len(world.sink.received) == count
