"""A deployment for each market, and the runner that starts their runs."""

import signal
from collections.abc import Callable, Sequence
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron
from prefect.settings import get_current_settings
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from meigara.night.schedule.timetable import Timetable
from meigara.settings.markets import MarketId
from meigara.workspace import Workspace

from .nightly import nightly
from .runner import PatientRunner

_SCHEDULED = {"scheduled": True}
# Beyond the time for one reply: the longest pause before a retry, then storing and ending.
_SECONDS_TO_WIND_UP = 150


def deployment(workspace: Workspace, market: MarketId) -> RunnerDeployment:
    """The market's night, on its timetable.

    It has no concurrency limit. The workspace's lock keeps runs apart, and unlike a slot on the
    server it is freed when its holder is killed.
    """
    timetable = Timetable.of(workspace, market)
    return RunnerDeployment.from_flow(
        nightly,
        name=market,
        schedules=[Cron(timetable.cron, timezone=timetable.zone, parameters=_SCHEDULED)],
        parameters={"home": str(workspace.home), "market": market},
        description="To force a day, start a custom run with `day` and `force` set.",
        entrypoint_type=EntrypointType.MODULE_PATH,
    )


async def run_deployments(
    workspace: Workspace, markets: Sequence[MarketId], on_ready: Callable[[str], None]
) -> None:
    """Deploy, start a run for whatever fell due meanwhile, and keep the schedule until stopped."""
    runner = PatientRunner(
        "meigara", workspace.settings.evaluator.timeout_seconds + _SECONDS_TO_WIND_UP
    )
    ids = [await runner.aadd_deployment(deployment(workspace, market)) for market in markets]
    await _close_abandoned_runs(ids)
    async with get_client() as client:
        for each in ids:
            await client.create_flow_run_from_deployment(each, parameters=_SCHEDULED)
    on_ready(get_current_settings().ui_url or "")
    # Left to asyncio, Ctrl-C would cancel the runner before it had ended its runs.
    signal.signal(signal.SIGINT, runner.handle_sigterm)
    await runner.start()


async def _close_abandoned_runs(deployment_ids: list[UUID]) -> None:
    """Runs that a killed `serve` left would show as under way for ever."""
    under_way = FlowRunFilter.model_validate(
        {
            "deployment_id": {"any_": deployment_ids},
            "state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}},
        }
    )
    async with get_client() as client:
        for run in await client.read_flow_runs(flow_run_filter=under_way):
            why = "`meigara serve` ended while this ran."
            await client.set_flow_run_state(run.id, Crashed(message=why), force=True)
