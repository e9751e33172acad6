"""Ways of reaching a model.

A backend is one module here with `connect(workspace) -> Backend`, which raises `UnavailableError`
if something is missing. Its file name, with hyphens for underscores, is listed in
`settings.evaluator.BACKENDS`.
"""

import importlib
from collections.abc import Mapping
from datetime import datetime
from typing import Protocol, runtime_checkable

from meigara.evaluation.messages import Reply, Request
from meigara.workspace import Workspace


class Backend(Protocol):
    """Sends requests, from several threads at once. It never retries and never raises a fault."""

    name: str
    # How many times the greatest cost of a single exchange one request may take.
    reserve_factor: float

    def send(self, request: Request, reserved_usd: float) -> Reply:
        """Make exactly one attempt."""

    def close(self) -> None:
        """Free whatever it holds, and end whatever it started."""


@runtime_checkable
class BatchBackend(Backend, Protocol):
    """A backend that can also take many requests, to be answered later."""

    def submit(self, requests: Mapping[str, Request]) -> str | Reply:
        """The batch's id, or the fault that all its requests share."""

    def collect(self, batch_id: str) -> Mapping[str, Reply] | None:
        """The replies, by the keys they were submitted under. None while they cannot be had."""

    def batches_of(self, size: int, since: datetime) -> list[str] | None:
        """The ids of the account's batches of that many requests. None if they cannot be listed."""


def connect(workspace: Workspace, name: str) -> Backend:
    """The backend of that name. Nothing is sent."""
    module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    backend: Backend = module.connect(workspace)
    return backend
