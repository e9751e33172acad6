"""`bench calibrate`."""

import math
from typing import Annotated

import typer

from meigara.cli.bench import benches
from meigara.cli.common import workspace_of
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
    """Score invented companies, before you change a model or prompt."""
    from meigara.experiments.calibration.calibrate import calibrate
    from meigara.experiments.calibration.page import calibration_page
    from meigara.render.wording import Wording

    if not math.isfinite(max_usd):
        raise InputError("--max-usd must be an amount of dollars, such as 5.")
    if len(against or ()) > _MOST_COMPARED:
        raise InputError(f"Give --against at most {_MOST_COMPARED} times.")
    workspace = workspace_of(context)
    result = calibrate(workspace, against or (), runs, max_usd)
    show(calibration_page(result, Wording(workspace.settings.report.language, "USD")))
    for contender in result.contenders:
        if not contender.trials:
            raise MeigaraError(f"A configuration finished no trial. {contender.trouble}")
