"""The night as a Prefect flow, with a task for each step."""

from collections.abc import Callable
from datetime import date
from typing import Any, Literal

from prefect import Task, flow, get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.states import State

from meigara.pipeline.night import NightResult, run_night
from meigara.pipeline.steps import StepError
from meigara.workspace import Workspace

# Steps that talk to the outside and are safe to repeat. Evaluation is not among them: it has one
# layer of retries of its own, which the ledger sees.
_RETRIED_STEPS = {"collect", "ingest", "notify", "back up"}
_RETRY_DELAYS_SECONDS: list[float] = [5, 30]


@flow(name="meigara-night", flow_run_name="{market} night", persist_result=False)
def nightly(
    home: str, market: Literal["jp", "us"], day: date | None = None, force: bool = False
) -> NightResult:
    """Score a market, evaluate a rotating few, and report.

    Args:
        home: The workspace's folder.
        market: The market to run.
        day: The trading day. Empty means the latest closed one that has data.
        force: Run the day even if it is completed. Nothing is bought twice.
    """
    result = run_night(Workspace.load(home), market, day, force=force, runner=run_as_task)
    for remark in result.remarks:
        get_run_logger().info("%s", remark)
    if result.report:
        create_markdown_artifact(
            result.report.markdown, key=f"report-{market}", description=f"{market} {result.day}"
        )
    return result


def run_as_task(name: str, work: Callable[[], Any]) -> Any:
    """Run a step as a task. It has no parameters, so no data or secret reaches the server."""
    is_retried = name in _RETRIED_STEPS

    def step() -> Any:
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
