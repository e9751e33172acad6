"""Starting a sweep from the command line, with a Prefect server that its workers can reach."""

from urllib.parse import urlsplit

from meigara.errors import InputError, MeigaraError
from meigara.experiments.sweep.replays import Sweep, pack_market
from meigara.extras import require_extra
from meigara.render.page import Page
from meigara.workspace import Workspace

from .environment import in_one_line
from .server import HOST, connect


def launch_sweep(workspace: Workspace, sweep: Sweep, workers: int, cluster: str | None) -> Page:
    """Run the sweep's flow in this process, and return its result."""
    if cluster:
        _require_reachable(workspace, cluster)
    packed_market = pack_market(workspace, sweep.trials[0].market)
    try:
        connect(workspace)
        from .trials import run_sweep

        result = run_sweep(sweep, packed_market, workers, cluster)
    except MeigaraError:
        raise
    except Exception as error:
        check = "Check the cluster" if cluster else "Try fewer --workers"
        raise MeigaraError(f"{in_one_line(workspace, error)}. {check}, or add --direct.") from None
    return result


def _require_reachable(workspace: Workspace, cluster: str) -> None:
    require_extra("dask")
    try:
        host = urlsplit(cluster if "//" in cluster else f"//{cluster}").hostname
    except ValueError:
        raise InputError(f"{cluster!r} is no address. Write it as tcp://HOST:8786.") from None
    if host not in (HOST, "localhost") and not workspace.secret("PREFECT_API_URL"):
        raise InputError(
            "Workers on other machines report to Prefect. Set PREFECT_API_URL to a server that "
            "they can reach."
        )
