"""Starting a flow from the command line."""

from datetime import date

from meigara.flows.environment import prepare

from meigara.errors import MeigaraError
from meigara.pipeline.messages import announce_failure
from meigara.pipeline.night import NightResult
from meigara.pipeline.steps import StepError
from meigara.settings.markets import MarketId
from meigara.workspace import Workspace


def launch_night(
    workspace: Workspace, market: MarketId, day: date | None, force: bool
) -> NightResult:
    """Run the nightly flow in this process. Prefect's own failure is announced like any other."""
    prepare(workspace)
    from meigara.flows.nightly import nightly

    try:
        result: NightResult = nightly(str(workspace.home), market, day, force)
    except MeigaraError:
        raise
    except Exception as error:
        said = workspace.redact(" ".join(str(error).split())).rstrip(".")
        cause = f"{said}. Check PREFECT_API_URL and that server, or run with --direct."
        announce_failure(workspace, None, market, day, "Prefect", cause)
        raise StepError("Prefect", cause) from None
    return result
