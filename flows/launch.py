"""Starting a flow from the command line."""

from datetime import date

from meigara.errors import MeigaraError
from meigara.night.night import NightResult
from meigara.night.runner import StepError
from meigara.notify.messages import announce_failure
from meigara.settings.markets import MarketId
from meigara.workspace import Workspace

from .environment import in_one_line, treat_hangup_as_sigterm
from .server import connect


def launch_night(
    workspace: Workspace, market: MarketId, day: date | None, force: bool, scheduled: bool = False
) -> NightResult:
    """Run the nightly flow in this process. Prefect's own failure is announced like any other."""
    treat_hangup_as_sigterm()
    try:
        connect(workspace)
        from .nightly import run_here

        result = run_here(workspace, market, day, force, scheduled)
    except MeigaraError:
        raise
    except Exception as error:
        cause = f"{in_one_line(workspace, error)}. Check its server, or run with --direct."
        announce_failure(workspace, None, market, day, "Prefect", cause)
        raise StepError("Prefect", cause) from None
    return result
