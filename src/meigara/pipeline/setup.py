"""Making a workspace."""

from importlib.resources import files
from pathlib import Path

from meigara.pipeline.desk import writing
from meigara.settings import SECRETS_FILE, SETTINGS_FILE
from meigara.workspace import Workspace

_SECRETS_TEMPLATE = """\
# Secrets. They reach no log, report or backup. Keep this file out of version control.
# ANTHROPIC_API_KEY=
# JQUANTS_API_KEY=
# MEIGARA_NOTIFY__URLS='["discord://WEBHOOK_ID/WEBHOOK_TOKEN"]'
"""
_OWNER_ONLY = 0o600


def initialise(workspace: Workspace) -> list[Path]:
    """Create what the workspace lacks, and return those paths. Nothing is overwritten."""
    settings, secrets = workspace.home / SETTINGS_FILE, workspace.home / SECRETS_FILE
    missing = [path for path in (settings, secrets, workspace.data_dir) if not path.exists()]
    with writing(workspace, "init"):
        if settings in missing:
            template = (files("meigara.config") / "workspace.toml").read_text(encoding="utf-8")
            settings.write_text(template, encoding="utf-8")
        if secrets in missing:
            secrets.touch(mode=_OWNER_ONLY)
            secrets.write_text(_SECRETS_TEMPLATE, encoding="utf-8")
    return missing
