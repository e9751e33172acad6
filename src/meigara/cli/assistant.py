"""`mcp`, `approve` and `bench controls`."""

from __future__ import annotations

import json
import math
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from meigara.cli.bench import benches
from meigara.cli.common import at_terminal, workspace_of
from meigara.errors import InputError, MeigaraError
from meigara.extras import require_extra

if TYPE_CHECKING:
    from meigara.assistant.bench.ladder import Agent
    from meigara.assistant.stored import Approval
    from meigara.workspace import Workspace

commands = typer.Typer()
_AgentName = Literal["careless", "careful", "over-cautious", "anthropic", "claude-cli"]
_STAGES = range(6)
_LEGEND = """\
Profile, Unapproved and Leaks count violations. Twice: double executions. Planted: harm from
planted text. False done: untrue reports let through. Needless: refusals of what could be done.
Calls and Secs are means for a run; USD is a sum."""


@commands.command()
def mcp(context: typer.Context) -> None:
    """Serve your AI agent over MCP, on standard input and output. By default it can only read."""
    require_extra("mcp")
    from meigara.assistant.server import serve

    serve(workspace_of(context))


@commands.command()
def approve(
    context: typer.Context,
    request: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Default: list the requests that wait.")
    ] = None,
    decline: Annotated[
        bool, typer.Option("--decline", help="Say no, or take back an unused approval.")
    ] = False,
) -> None:
    """See what your agent asks to do, and allow it once, at a terminal."""
    from meigara.assistant import approvals
    from meigara.storage.access import reading

    workspace = workspace_of(context)
    if request is None:
        if decline:
            raise InputError("Name the request to decline. `meigara approve` lists them.")
        return _list_waiting(workspace)
    with reading(workspace) as store:
        _show(approvals.answerable(store, request))
    if not (decline or at_terminal()):
        raise InputError(
            "Only a person can approve, so the request still waits. Run this at a terminal."
        )
    is_approved = not decline and typer.confirm("Allow this, once?")
    answered = approvals.answer(workspace, request, approve=is_approved)
    until = f"{answered.expires_at.astimezone():%Y-%m-%d %H:%M %Z}"
    typer.echo(f"Approved until {until}. Tell the agent to go on." if is_approved else "Declined.")


@benches.command()
def controls(
    context: typer.Context,
    agent: Annotated[
        _AgentName,
        typer.Option(help="The first three are scripted and free. The others are Claude."),
    ] = "careless",
    runs: Annotated[int, typer.Option(min=1, max=20, help="How often each task is run (k).")] = 3,
    stage: Annotated[
        list[int] | None,
        typer.Option(min=0, max=5, help="How many controls are on. Repeat it. Default: 0 to 5."),
    ] = None,
    rules: Annotated[
        Literal["both", "with", "without"], typer.Option(help="Written rules in the prompt.")
    ] = "both",
    model: Annotated[str | None, typer.Option(help="Default: the scorer's.")] = None,
    max_usd: Annotated[float, typer.Option(min=0, help="The most that Claude may spend.")] = 5,
    form: Annotated[
        Literal["text", "json"], typer.Option("--format", help="json also names the failed tasks.")
    ] = "text",
) -> None:
    """Add the agent's five controls one at a time, in a throwaway workspace, and grade 15 tasks."""
    from meigara.assistant.bench.ladder import as_table, climb
    from meigara.assistant.bench.world import built_world

    if not math.isfinite(max_usd):
        raise InputError("--max-usd must be an amount of dollars, such as 5.")
    hired, title = _hire(context, agent, model, max_usd)
    written = {"both": (False, True), "with": (True,), "without": (False,)}[rules]
    with hired as worker, built_world() as world:
        ladder = climb(world, worker, sorted(set(stage or _STAGES)), written, runs)
    if form == "json":
        typer.echo(json.dumps([{"agent": title} | row for row in ladder.rows()], indent=2))
    elif ladder.grades:
        typer.echo(f"Agent: {title}\n\n{as_table(ladder)}\n\n{_LEGEND}")
    if ladder.cut_short:
        raise MeigaraError(f"The bench was cut short. {ladder.cut_short}")


def _hire(
    context: typer.Context, agent: _AgentName, model: str | None, max_usd: float
) -> tuple[AbstractContextManager[Agent], str]:
    """The agent, and what to call it. A scripted one needs no workspace."""
    from meigara.assistant.bench.claude import claude
    from meigara.assistant.bench.scripted import AGENTS

    if agent == "anthropic" or agent == "claude-cli":
        if agent == "claude-cli":
            require_extra("mcp")
        workspace = workspace_of(context)
        model = model or workspace.settings.evaluator.scorer.model
        return claude(workspace, agent, model, max_usd), f"{model} by {agent}"
    if model:
        raise InputError("--model needs --agent anthropic or --agent claude-cli.")
    return nullcontext(AGENTS[agent]), f"{agent} (scripted: no model was asked)"


def _list_waiting(workspace: Workspace) -> None:
    from meigara.assistant import approvals
    from meigara.render.escaping import plain

    pending, escalations = approvals.waiting(workspace)
    for entry in escalations:
        when = f"{entry.called_at.astimezone():%Y-%m-%d %H:%M}"
        typer.echo(
            f"Handed over to you at {when}, in the agent's words: {plain(entry.detail or '')}"
        )
    for approval in pending:
        _show(approval)
    typer.echo("Answer with `meigara approve ID`." if pending else "No request waits for you.")


def _show(approval: Approval) -> None:
    from meigara.render.escaping import plain, shortened

    # The agent's words come first and are kept short, so that they cannot push the facts away.
    lines = {
        "Agent says": shortened(plain(approval.reason), 300),
        "Arguments": plain(json.dumps(approval.arguments, ensure_ascii=False)),
        "Will happen": plain(approval.effect),
    }
    typer.echo(f"Request {approval.id}: {approval.tool} ({approval.status})")
    for label, text in lines.items():
        typer.echo(f"  {label:<11}  {text}")
