"""Prefect's runner, changed so that stopping a run never loses a reply that is being paid for."""

import asyncio
import signal
import time
from contextlib import suppress
from typing import Any, Self
from uuid import UUID

from prefect.runner import Runner

_POLL_SECONDS = 0.2


class PatientRunner(Runner):
    """Gives a cancelled run `seconds_to_end` between SIGTERM and SIGKILL.

    Prefect's own 30 seconds, for which it has no setting, are less than a model may take to reply.
    """

    def __init__(self, name: str, seconds_to_end: float) -> None:
        super().__init__(name)
        self._seconds_to_end = seconds_to_end

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        self._process_manager.kill = self._end_run  # type: ignore[method-assign]
        return self

    def handle_sigterm(self, *args: Any, **kwargs: Any) -> None:
        """Stop. Only a further Ctrl-C stops at once, since a closing terminal may signal twice."""
        if not self.stopping or args[0] == signal.SIGINT:
            super().handle_sigterm(*args, **kwargs)

    async def _end_run(
        self, flow_run_id: UUID, grace_seconds: float = 0, *, force: bool = False
    ) -> None:
        if (process := self._process_manager.get(flow_run_id)) is None:
            return
        deadline = time.monotonic() + (0 if force else self._seconds_to_end)
        with suppress(ProcessLookupError):
            process.graceful_kill()
            while process.is_alive() and time.monotonic() < deadline:
                await asyncio.sleep(_POLL_SECONDS)
            if process.is_alive():
                process.hard_kill()
