"""Prefect's settings for a workspace. Call `prepare` before anything imports Prefect."""

import os

from meigara.workspace import Workspace


def prepare(workspace: Workspace) -> None:
    """Keep Prefect's state in the workspace, and its chatter off the terminal."""
    settings = {
        "PREFECT_HOME": str(workspace.home / ".prefect"),
        # Without PREFECT_API_URL, a run starts a server of its own on loopback for its duration.
        "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "300",
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
        "PREFECT_LOGGING_EXTRA_LOGGERS": "meigara",
        "PREFECT_API_URL": workspace.secret("PREFECT_API_URL"),
        "PREFECT_API_KEY": workspace.secret("PREFECT_API_KEY"),
    }
    for name, value in settings.items():
        if value:
            os.environ.setdefault(name, value)
    (workspace.home / ".prefect").mkdir(parents=True, exist_ok=True)
