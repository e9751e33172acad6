"""A sweep as a Prefect flow, with a task for each trial."""

from typing import Any

from prefect import flow, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.events.worker import EventsWorker
from prefect.futures import PrefectFuture, as_completed
from prefect.logging.handlers import APILogWorker
from prefect.task_runners import ProcessPoolTaskRunner, TaskRunner

from meigara.experiments.sweep.judging import TrialRecord
from meigara.experiments.sweep.replays import Sweep, run_trial
from meigara.progress import progress
from meigara.render.markdown import as_markdown
from meigara.render.page import Page

_SECONDS_TO_DRAIN = 10
_trial = task(name="trial", cache_policy=NO_CACHE, persist_result=False)(run_trial)


def run_sweep(sweep: Sweep, packed_market: bytes, workers: int, cluster: str | None) -> Page:
    """Run the trials, and return the result. The flow has no parameters for a server to keep."""

    @flow(name="meigara-sweep", task_runner=_runner(workers, cluster), persist_result=False)
    def trials() -> Page:
        futures: list[PrefectFuture[TrialRecord]] = []
        running: list[PrefectFuture[TrialRecord]] = []
        with progress("Trials", len(sweep.trials)) as advance:
            for number, trial in enumerate(sweep.trials):
                # Each trial carries the market's data, so none is queued before it can start.
                if len(running) == workers:
                    running.remove(ended := next(as_completed(running)))
                    ended.result()
                    advance(1)
                named = _trial.with_options(task_run_name=f"trial {number}")
                futures.append(named.submit(trial, packed_market))
                running.append(futures[-1])
            for _ in as_completed(running):
                advance(1)
        result = sweep.judge([future.result() for future in futures])
        create_markdown_artifact(as_markdown(result), key="sweep")
        return result

    try:
        return trials()
    finally:
        # Left until the process ends, these would wait a minute for a server that has stopped.
        APILogWorker.drain_all(timeout=_SECONDS_TO_DRAIN)
        EventsWorker.drain_all(timeout=_SECONDS_TO_DRAIN)


def _runner(workers: int, cluster: str | None) -> TaskRunner[Any]:
    if cluster is None:
        return ProcessPoolTaskRunner(max_workers=workers)
    from prefect_dask.task_runners import DaskTaskRunner

    return DaskTaskRunner(address=cluster)
