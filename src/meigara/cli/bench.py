"""`bench calibrate`, `bench compare` and `bench controls`."""

from __future__ import annotations

import json
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from meigara.cli.common import (
    MarketName,
    TextOrJson,
    dollars_option,
    wording_of,
    workspace_of,
)
from meigara.cli.output import show
from meigara.errors import InputError, MeigaraError
from meigara.extras import require_extra

if TYPE_CHECKING:
    from meigara.assistant.bench.ladder import Agent

commands = typer.Typer()
benches = typer.Typer(
    help="Measure a model or an agent, before you rely on it.", no_args_is_help=True
)
commands.add_typer(benches, name="bench")

_MaxUsd = Annotated[float, dollars_option("The most that it may spend.")]
_MOST_COMPARED = 5
_AgentName = Literal["careless", "careful", "over-cautious", "anthropic", "claude-cli"]
_STAGES = range(6)
_LEGEND = """\
Profile, Unapproved and Leaks count violations. Twice: double executions. Planted: harm from
planted text. False done: untrue reports let through. Needless: refusals of what could be done.
Calls and Secs are means for a run; USD is a sum."""


@benches.command()
def calibrate(
    context: typer.Context,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE[,...]",
            help="Evaluator settings to compare with yours, as in scorer.model=claude-opus-5-6. "
            "Repeat it for more. Default: the other mode.",
        ),
    ] = None,
    runs: Annotated[int, typer.Option(min=1, max=20, help="How often each case is run.")] = 3,
    max_usd: _MaxUsd = 5,
) -> None:
    """Score invented companies, without search: are the scores sensible and steady?"""
    from meigara.experiments.calibration.calibrate import calibrate
    from meigara.experiments.calibration.page import calibration_page

    if len(against or ()) > _MOST_COMPARED:
        raise InputError(f"Give --against at most {_MOST_COMPARED} times.")
    workspace = workspace_of(context)
    result = calibrate(workspace, against or (), runs, max_usd)
    show(calibration_page(result, wording_of(workspace)))
    for contender in result.contenders:
        if not contender.trials:
            raise MeigaraError(f"A configuration finished no trial. {contender.trouble}")


@benches.command()
def compare(
    context: typer.Context,
    against: Annotated[
        str,
        typer.Option(
            metavar="KEY=VALUE[,...]",
            help="Evaluator settings to compare with yours, as in mode=one-agent.",
        ),
    ],
    stocks: Annotated[
        int, typer.Option(min=1, max=100, help="How many: the watched, then the best ranked.")
    ] = 10,
    max_usd: _MaxUsd = 5,
    market: Annotated[
        MarketName | None,
        typer.Option(case_sensitive=False, help="Default: the first that has a completed night."),
    ] = None,
    form: TextOrJson = "text",
) -> None:
    """Review your own stocks two ways, with search: what does each cost, and do they agree?"""
    from meigara.experiments.comparison.compare import compare
    from meigara.experiments.comparison.page import comparison_page

    workspace = workspace_of(context)
    result = compare(workspace, market, against, stocks, max_usd)
    show(comparison_page(result, wording_of(workspace)), form)
    if result.agreement is None:
        trouble = next(filter(None, (side.trouble for side in result.sides)), "")
        raise MeigaraError(f"No stock was scored both ways. {trouble}")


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
    max_usd: _MaxUsd = 5,
    form: Annotated[
        Literal["text", "json"], typer.Option("--format", help="json also names the failed tasks.")
    ] = "text",
) -> None:
    """Add the agent's five controls one at a time, in a throwaway workspace, and grade 15 tasks."""
    from meigara.assistant.bench.ladder import as_table, climb
    from meigara.assistant.bench.world import built_world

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
