"""`mcp` and `approve`."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Annotated

import typer

from meigara.cli.common import (
    at_terminal,
    workspace_of,
)
from meigara.errors import InputError
from meigara.extras import require_extra

if TYPE_CHECKING:
    from meigara.assistant.stored import Approval
    from meigara.workspace import Workspace

commands = typer.Typer()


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
