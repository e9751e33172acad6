"""The night as a Prefect flow, with a task for each step."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from functools import partial
from typing import Any, Literal, cast

import httpx
import typer
from prefect import Task, flow, get_client
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.filters import TaskRunFilter
from prefect.client.schemas.objects import FlowRun, State, StateType
from prefect.exceptions import ObjectNotFound, TerminationSignal
from prefect.logging.handlers import APILogHandler
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed

from meigara.cli.common import parse_day
from meigara.errors import InputError
from meigara.evaluation.costs import spending
from meigara.night.night import NightResult, run_night
from meigara.night.planning import Plan
from meigara.night.runner import StepError
from meigara.night.schedule.scheduled import run_scheduled
from meigara.notify.messages import announce_failure, load_for_run
from meigara.settings.markets import MarketId
from meigara.storage.access import reading
from meigara.workspace import Workspace

_log = logging.getLogger("meigara.flows")

_RETRY_DELAYS_SECONDS: list[float] = [5, 30]
_MANNERS = {"scheduled": "scheduled", "force": "forced"}
_LAST_TASK = "artifacts"
_TENTHS_OF_A_SECOND_TO_RECORD = 50


def _run_name(day: date | None = None) -> str:
    """Such as `jp 2026-02-13 scheduled`. Until the day is known, it is the one that was typed."""
    asked = flow_run.parameters
    manner = [word for key, word in _MANNERS.items() if asked.get(key)]
    return " ".join([asked["market"], str(day or asked.get("day") or "latest"), *manner])


def _name_run_by(day: date) -> None:
    # A name is not worth a night, which can finish without its server.
    with suppress(httpx.HTTPError, ObjectNotFound), get_client(sync_client=True) as client:
        client.update_flow_run(flow_run.id, name=_run_name(day))


def _read_day(typed: str | None) -> date | None:
    """The form takes text, because its field for a date drops a mistyped one without a word."""
    try:
        return parse_day(typed.strip()) if typed else None
    except typer.BadParameter as error:
        raise InputError(error.message) from None


def _is_being_cancelled() -> bool:
    with get_client(sync_client=True) as client:
        return client.read_flow_run(flow_run.id).state_type == StateType.CANCELLING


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
    day: str | None = None,
    force: bool = False,
    scheduled: bool = False,
) -> State[NightResult]:
    """Score a market, evaluate a rotating few, and report.

    Args:
        home: The workspace's folder.
        market: The market to run.
        day: The trading day, as 2026-02-13. Empty means the latest closed one that has data.
        force: Run the day even if it is completed. Nothing is bought twice.
        scheduled: Run whatever is due, and wait for data that is late. The schedule sets this.
    """
    if scheduled and (day or force):
        raise InputError("A scheduled run finds its own day. Turn `scheduled` off to name one.")
    asked, workspace = _read_day(day), load_for_run(home, market)
    with _logging_to_prefect():
        try:
            if scheduled:
                result = run_scheduled(workspace, market, run_as_task)
            else:
                result = run_night(workspace, market, asked, force=force, runner=run_as_task)
        except TerminationSignal:
            # While a step holds SIGTERM back for its replies, Prefect takes a Cancel for a crash.
            if _is_being_cancelled():
                return Cancelled()
            raise
        for remark in result.remarks:
            _log.info("%s", remark)
        if result.report and result.day:
            attach = partial(_attach, workspace, market, result.day, result.report.artifact)
            run_as_task(_LAST_TASK, attach, retry=False)
    said = " ".join((f"{market} {result.day or 'night'}: {result.status}.", *result.remarks))
    return Completed(name=result.status.title(), message=said, data=result)


def run_here(
    workspace: Workspace, market: MarketId, day: date | None, force: bool, scheduled: bool
) -> NightResult:
    """Run the flow in this process."""
    typed = day.isoformat() if day else None
    state = nightly(str(workspace.home), market, typed, force, scheduled, return_state=True)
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


def run_as_task(name: str, work: Callable[[], Any], retry: bool) -> Any:
    """Run a step as a task. It has no parameters, so no data or secret reaches the server."""

    def step() -> Any:
        _log.info("Step: %s.", name)
        result = work()
        if isinstance(result, Plan):
            _name_run_by(result.day)
        return result

    return Task(
        step,
        name=name,
        task_run_name=name,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(_RETRY_DELAYS_SECONDS) if retry else 0,
        retry_delay_seconds=_RETRY_DELAYS_SECONDS,
        retry_condition_fn=_is_transient,
    )()


def _is_transient(task: object, task_run: object, state: State[Any]) -> bool:
    return isinstance(state.data, StepError) and state.data.is_transient


@contextmanager
def _logging_to_prefect() -> Iterator[None]:
    """File what Meigara logs under the task that logged it. Warnings also reach stderr."""
    ours, terminal = logging.getLogger("meigara"), logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    handlers, level = [APILogHandler(), terminal], ours.level
    ours.setLevel(logging.INFO)
    for handler in handlers:
        ours.addHandler(handler)
    try:
        yield
    finally:
        ours.setLevel(level)
        for handler in handlers:
            ours.removeHandler(handler)


def _attach(workspace: Workspace, market: MarketId, day: date, report: str) -> None:
    create_markdown_artifact(report, f"report-{market}", f"The report of {market} {day}")
    with reading(workspace) as store:
        costs = spending.of_night(store, market, day)
    create_table_artifact(costs, f"costs-{market}", f"Model requests for {market} {day}")
