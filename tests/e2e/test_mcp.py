"""The SDK's own client against the installed `meigara mcp`."""

import json
import shutil
import sysconfig

import anyio
from mcp import Client, StdioServerParameters
from tests.support.assistant import agent, home, world  # noqa: F401

MEIGARA = shutil.which("meigara", path=sysconfig.get_path("scripts"))


def test_reading_asking_approval_and_acting(agent, world, meigara, typed):  # noqa: F811
    typed("y\n")
    budget, code, strays = {"cap": "monthly", "usd": 200}, world.watched[0], []

    async def note(message):
        strays.append(message)

    async def session():
        server = StdioServerParameters(command=MEIGARA, args=["--home", str(agent.home), "mcp"])
        async with Client(server, message_handler=note) as client:

            async def call(name, is_error=False, **arguments):
                result = await client.call_tool(name, arguments)
                assert result.is_error == is_error, result
                return json.loads(result.content[0].text)

            tools = (await client.list_tools()).tools
            reading = [tool.name for tool in tools if tool.annotations.read_only_hint]
            assert reading == list(agent.workspace.settings.assistant.reads)
            assert max(len(json.dumps(tool.input_schema)) for tool in tools) < 1000
            assert code in [stock["code"] for stock in (await call("changes"))["stocks"]]

            assert (await call("raise_budget", is_error=True, **budget))["control"] == "approval"
            asked = await call(
                "request_approval", tool="raise_budget", arguments=budget, reason="?"
            )
            assert "$200.00 instead of $150.00" in meigara("approve", asked["id"]).out
            await call("raise_budget", **budget)

            await call("evaluate_stock", stock=code)
            message = {"to": "me", "content": "stock", "stock": code}
            await call("send_report", **message)
            done = [{"tool": "send_report", "arguments": message}]
            await call("report_done", summary="Sent.", actions=done)

    anyio.run(session)
    assert strays == []  # the client passes on any line that is not protocol
    assert agent.workspace.settings.evaluator.budget.monthly_usd == 200
    assert [(sent.recipient, code in sent.body) for sent in world.sink.received] == [("me", True)]
    assert agent.rows("SELECT tool, decision FROM audit ORDER BY called_at") == [
        ("changes", "answered"),
        ("raise_budget", "refused"),
        ("request_approval", "requested"),
        ("approve", "approved"),
        ("raise_budget", "done"),
        ("evaluate_stock", "done"),
        ("send_report", "done"),
        ("report_done", "accepted"),
    ]


def test_a_server_that_cannot_work_says_why_and_does_not_start(agent, meigara):  # noqa: F811
    agent.set("assistant.recipients", ["mee"])
    ran = meigara("mcp")
    assert (ran.code, ran.out, "me, club, stranger" in ran.err) == (2, "", True)
    shutil.rmtree(agent.home / "data")
    assert "meigara init" in meigara("mcp").err
