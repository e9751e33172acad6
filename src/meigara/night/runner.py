"""Running a step: directly, or however a flow wants it run, with one kind of failure."""

import logging
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from meigara.errors import OUT_OF_MEMORY, MeigaraError
from meigara.workspace import Workspace

_log = logging.getLogger(__name__)
_Result = TypeVar("_Result")

# Takes a step's name, its work and whether it may be retried, and returns what the work returns.
Runner = Callable[[str, Callable[[], Any], bool], Any]


def run_directly(name: str, work: Callable[[], _Result], retry: bool) -> _Result:
    """The runner that needs no Prefect. It tries each step once."""
    return work()


class StepError(MeigaraError):
    """A step failed. `cause` holds no secret; `is_transient` says that a retry may mend it."""

    def __init__(self, step: str, cause: str, is_transient: bool = False) -> None:
        super().__init__(step, cause, is_transient)
        self.step, self.cause, self.is_transient = step, cause, is_transient

    def __str__(self) -> str:
        return f"The step `{self.step}` failed. {self.cause}"


def explaining(workspace: Workspace, name: str, work: Callable[[], _Result]) -> _Result:
    """Do a step's work, with any failure as a `StepError`."""
    try:
        return work()
    except StepError:
        raise
    except Exception as error:
        # Raised without the original, whose text may hold a key and would reach the logs.
        raise explain(workspace, name, error) from None


def explain(workspace: Workspace, step: str, error: Exception) -> StepError:
    """Any exception as the failure of a step. One that we did not foresee is logged in full."""
    if isinstance(error, StepError):
        return error
    if isinstance(error, MeigaraError):
        return StepError(step, workspace.redact(str(error)), error.is_transient)
    if isinstance(error, MemoryError):
        return StepError(step, OUT_OF_MEMORY)
    if not isinstance(error, OSError):
        _log.error("%s", workspace.redact("".join(traceback.format_exception(error))))
    cause = workspace.redact(f"{type(error).__name__}: {error}")
    return StepError(step, " ".join(cause.split()), isinstance(error, OSError))
