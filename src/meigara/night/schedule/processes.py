"""Who is at work in a workspace. Asking takes no lock, so it can never turn a run away."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from meigara.errors import LockedError
from meigara.workspace import Workspace

# A process's start is known only to the second or so.
_START_SLACK_SECONDS = 2


def prefect_home(workspace: Workspace) -> Path:
    """Where Prefect keeps its own state. Nothing in it is needed, so it is not backed up."""
    return workspace.home / ".prefect"


@contextmanager
def serving(workspace: Workspace, api_url: str) -> Iterator[None]:
    """Be the workspace's one `serve`, and leave word of its Prefect server."""
    card = _serve_card(workspace)
    try:
        lock = FileLock(card.with_suffix(".lock")).acquire(timeout=0)
    except Timeout:
        raise LockedError("`meigara serve` is already running here. Stop that one first.") from None
    with lock:
        card.write_text(f"{api_url} (process {os.getpid()})", encoding="utf-8")
        try:
            yield
        finally:
            card.unlink(missing_ok=True)


def served_api(workspace: Workspace) -> str | None:
    """The address of the Prefect API that a running `serve` uses, or None if none is running."""
    card = _if_its_writer_lives(_serve_card(workspace))
    return card.split()[0] if card else None


def is_being_written(workspace: Workspace) -> bool:
    """Whether the process that last took the workspace's lock is still alive."""
    return _if_its_writer_lives(workspace.home / ".meigara.holder") is not None


def _serve_card(workspace: Workspace) -> Path:
    return prefect_home(workspace) / "serve.txt"


def _if_its_writer_lives(card: Path) -> str | None:
    with suppress(OSError, psutil.Error):
        text = card.read_text(encoding="utf-8", errors="replace")
        if named := re.search(r"\(process (\d+)", text):
            writer = psutil.Process(int(named[1]))
            # A younger process has only inherited the number.
            is_same = writer.create_time() <= card.stat().st_mtime + _START_SLACK_SECONDS
            return text if is_same and writer.status() != psutil.STATUS_ZOMBIE else None
    return None
