"""Running a step: directly, or however a flow wants it run, with one kind of failure."""

import logging
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ParamSpec, TypeVar

from meigara.errors import OUT_OF_MEMORY, MeigaraError
from meigara.workspace import Workspace

_log = logging.getLogger(__name__)
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# Takes a step's name and its work, and returns what the work returns.
Runner = Callable[[str, Callable[[], Any]], Any]


def run_directly(name: str, work: Callable[[], _Result]) -> _Result:
    """The runner that needs no Prefect."""
    return work()


class StepError(MeigaraError):
    """A step failed. `cause` holds no secret; `is_transient` says that a retry may mend it."""

    def __init__(self, step: str, cause: str, is_transient: bool = False) -> None:
        super().__init__(step, cause, is_transient)
        self.step, self.cause, self.is_transient = step, cause, is_transient

    def __str__(self) -> str:
        return f"The step `{self.step}` failed. {self.cause}"


@dataclass(frozen=True)
class Steps:
    """Calls a function as a named step. Whatever goes wrong in it comes out as a `StepError`."""

    workspace: Workspace
    runner: Runner = run_directly

    def __call__(
        self,
        name: str,
        function: Callable[_Arguments, _Result],
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Result:
        work = partial(function, *arguments, **keywords)
        result: _Result = self.runner(name, partial(self._guarded, name, work))
        return result

    def _guarded(self, name: str, work: Callable[[], _Result]) -> _Result:
        try:
            return work()
        except StepError:
            raise
        except Exception as error:
            # Raised without the original, whose text may hold a key and would reach the logs.
            raise explain(self.workspace, name, error) from None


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
