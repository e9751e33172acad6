"""`bench calibrate` and `bench compare`."""

import math
from typing import Annotated, Literal

import typer

from meigara.cli.bench import benches
from meigara.cli.common import MarketName, workspace_of
from meigara.cli.output import show
from meigara.errors import InputError, MeigaraError

_MOST_COMPARED = 5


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
    max_usd: Annotated[float, typer.Option(min=0, help="The most that it may spend.")] = 5,
) -> None:
    """Score invented companies, without search: are the scores sensible and steady?"""
    from meigara.experiments.calibration.calibrate import calibrate
    from meigara.experiments.calibration.page import calibration_page
    from meigara.render.wording import Wording

    _require_amount(max_usd)
    if len(against or ()) > _MOST_COMPARED:
        raise InputError(f"Give --against at most {_MOST_COMPARED} times.")
    workspace = workspace_of(context)
    result = calibrate(workspace, against or (), runs, max_usd)
    show(calibration_page(result, Wording(workspace.settings.report.language, "USD")))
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
    max_usd: Annotated[float, typer.Option(min=0, help="The most that it may spend.")] = 5,
    market: Annotated[
        MarketName | None,
        typer.Option(case_sensitive=False, help="Default: the first that has a completed night."),
    ] = None,
    form: Annotated[Literal["text", "json"], typer.Option("--format")] = "text",
) -> None:
    """Review your own stocks two ways, with search: what does each cost, and do they agree?"""
    from meigara.experiments.comparison.compare import compare
    from meigara.experiments.comparison.page import comparison_page
    from meigara.render.wording import Wording

    _require_amount(max_usd)
    workspace = workspace_of(context)
    result = compare(workspace, market, against, stocks, max_usd)
    show(comparison_page(result, Wording(workspace.settings.report.language, "USD")), form)
    if result.agreement is None:
        trouble = next(filter(None, (side.trouble for side in result.sides)), "")
        raise MeigaraError(f"No stock was scored both ways. {trouble}")


def _require_amount(max_usd: float) -> None:
    if not math.isfinite(max_usd):
        raise InputError("--max-usd must be an amount of dollars, such as 5.")
