"""The night as a Prefect flow, with a task for each step."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import partial
from typing import Any, Literal, cast

from prefect import Task, flow, get_client
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.filters import TaskRunFilter
from prefect.client.schemas.objects import FlowRun, State
from prefect.logging.handlers import APILogHandler
from prefect.runtime import deployment, flow_run
from prefect.states import Completed

from meigara.errors import InputError
from meigara.pipeline.desk import reading
from meigara.pipeline.messages import announce_failure
from meigara.pipeline.night import NightResult, run_night
from meigara.pipeline.steps import StepError
from meigara.pipeline.unattended.scheduled import run_scheduled
from meigara.settings.markets import MarketId
from meigara.storage import runs
from meigara.workspace import Workspace

_log = logging.getLogger("meigara.flows")

# Steps that talk to the outside and are safe to repeat. Evaluation is not among them: it has one
# layer of retries of its own, which the ledger sees.
_RETRIED_STEPS = {"collect", "ingest", "notify", "back up"}
_RETRY_DELAYS_SECONDS: list[float] = [5, 30]
_LAST_TASK = "artifacts"
_TENTHS_OF_A_SECOND_TO_RECORD = 50


def _run_name() -> str:
    asked = flow_run.parameters
    occasion = "scheduled" if asked.get("scheduled") else asked.get("day") or "latest"
    return f"{asked['market']} {occasion}{' forced' if asked.get('force') else ''}"


def _announce_crash(flow: object, flow_run: FlowRun, state: State[Any]) -> None:
    """A served run that was killed, for want of memory say, cannot speak for itself."""
    if flow_run.deployment_id:
        workspace, market = (
            Workspace.load(flow_run.parameters["home"]),
            flow_run.parameters["market"],
        )
        announce_failure(workspace, None, market, None, "process", state.message or "It crashed.")


@flow(
    name="meigara-night",
    flow_run_name=_run_name,
    persist_result=False,
    on_crashed=[_announce_crash],
)
def nightly(
    home: str,
    market: Literal["jp", "us"],
    day: date | None = None,
    force: bool = False,
    scheduled: bool = False,
) -> State[NightResult]:
    """Score a market, evaluate a rotating few, and report.

    Args:
        home: The workspace's folder.
        market: The market to run.
        day: The trading day. Empty means the latest closed one that has data.
        force: Run the day even if it is completed. Nothing is bought twice.
        scheduled: Run whatever is due, and wait for data that is late. The schedule sets this.
    """
    if scheduled and (day or force):
        raise InputError("A scheduled run finds its own day. Turn `scheduled` off to name one.")
    workspace = Workspace.load(home)
    with _logging_to_prefect():
        if scheduled:
            result = run_scheduled(workspace, market, run_as_task)
        else:
            # Someone who pressed Run in the UI has no terminal on which to be turned away.
            patience = 3600 * workspace.settings.schedule.lock_wait_hours if deployment.id else 0
            result = run_night(
                workspace, market, day, force=force, runner=run_as_task, wait_seconds=patience
            )
        for remark in result.remarks:
            _log.info("%s", remark)
        if result.report and result.day:
            attach = partial(_attach, workspace, market, result.day, result.report.markdown)
            run_as_task(_LAST_TASK, attach)
    said = " ".join((f"{market} {result.day or 'night'}: {result.status}.", *result.remarks))
    return Completed(name=result.status.title(), message=said, data=result)


def run_here(
    workspace: Workspace, market: MarketId, day: date | None, force: bool, scheduled: bool
) -> NightResult:
    """Run the flow in this process."""
    state = nightly(str(workspace.home), market, day, force, scheduled, return_state=True)
    result = cast(NightResult, state.result())
    # Tasks are recorded in the background, and a temporary server ends with this process.
    last_step = TaskRunFilter.model_validate(
        {"flow_run_id": {"any_": [state.state_details.flow_run_id]}, "name": {"any_": [_LAST_TASK]}}
    )
    with get_client(sync_client=True) as client:
        for _ in range(_TENTHS_OF_A_SECOND_TO_RECORD if result.report else 0):
            if any(task.end_time for task in client.read_task_runs(task_run_filter=last_step)):
                break
            time.sleep(0.1)
    return result


def run_as_task(name: str, work: Callable[[], Any]) -> Any:
    """Run a step as a task. It has no parameters, so no data or secret reaches the server."""
    is_retried = name in _RETRIED_STEPS

    def step() -> Any:
        _log.info("Step: %s.", name)
        return work()

    return Task(
        step,
        name=name,
        task_run_name=name,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(_RETRY_DELAYS_SECONDS) if is_retried else 0,
        retry_delay_seconds=_RETRY_DELAYS_SECONDS,
        retry_condition_fn=_is_transient,
    )()


def _is_transient(task: object, task_run: object, state: State[Any]) -> bool:
    return isinstance(state.data, StepError) and state.data.is_transient


@contextmanager
def _logging_to_prefect() -> Iterator[None]:
    """File what the pipeline logs under the task that logged it. Warnings also reach stderr."""
    pipeline, terminal = logging.getLogger("meigara"), logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    handlers, level = [APILogHandler(), terminal], pipeline.level
    pipeline.setLevel(logging.INFO)
    for handler in handlers:
        pipeline.addHandler(handler)
    try:
        yield
    finally:
        pipeline.setLevel(level)
        for handler in handlers:
            pipeline.removeHandler(handler)


def _attach(workspace: Workspace, market: MarketId, day: date, report: str) -> None:
    create_markdown_artifact(report, f"report-{market}", f"The report of {market} {day}")
    with reading(workspace) as store:
        costs = runs.costs(store, market, day)
    create_table_artifact(costs, f"costs-{market}", f"Model requests for {market} {day}")
