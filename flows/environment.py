"""Prefect's settings for a workspace. Call `prepare` before anything imports Prefect."""

import os
import signal

from meigara import private
from meigara.night.schedule.processes import prefect_home
from meigara.workspace import Workspace

_DEFAULTS = {
    # Its log goes to the UI. On the terminal, a failure is our one line and not its tracebacks.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW": "ignore",
    # It forgets runs after 90 days. The lasting record is the store's.
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
}


def prepare(workspace: Workspace, api_url: str) -> None:
    """Keep Prefect's state in the workspace, and point it at the server at `api_url`."""
    home = prefect_home(workspace)
    private.make_folder(home)
    private.restrict([home])
    (home / "prefect.db").touch(private.FILE_MODE)
    for name, default in _DEFAULTS.items():
        os.environ.setdefault(name, default)
    chosen = {
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_API_URL": api_url,
        "PREFECT_API_KEY": workspace.secret("PREFECT_API_KEY"),
        "PREFECT_API_AUTH_STRING": workspace.secret("PREFECT_API_AUTH_STRING"),
    }
    os.environ.update({name: value for name, value in chosen.items() if value})


def treat_hangup_as_sigterm() -> None:
    """Prefect winds a run up on SIGTERM alone. Under `nohup`, a hangup stays ignored."""
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def in_one_line(workspace: Workspace, error: BaseException) -> str:
    """One of Prefect's errors, fit to be shown and sent."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return workspace.redact(" ".join(str(error).split())).rstrip(".") or type(error).__name__
