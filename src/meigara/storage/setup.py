"""Making a workspace."""

from importlib.resources import files
from pathlib import Path

from meigara import private
from meigara.settings import SECRETS_FILE, SETTINGS_FILE
from meigara.storage import identity
from meigara.storage.access import opened_to_write, writing
from meigara.storage.backups import restoring
from meigara.workspace import Workspace

_SECRETS_TEMPLATE = """\
# Secrets. They reach no log, report or backup. Keep this file out of version control.
# ANTHROPIC_API_KEY=
# OPENAI_BASE_URL=
# OPENAI_API_KEY=
# JQUANTS_API_KEY=
# EDINET_API_KEY=
# MEIGARA_NOTIFY__URLS='["discord://WEBHOOK_ID/WEBHOOK_TOKEN"]'
"""


def initialise(workspace: Workspace) -> list[Path]:
    """Create what the workspace lacks, and return those paths. Nothing is overwritten."""
    settings, secrets = workspace.home / SETTINGS_FILE, workspace.home / SECRETS_FILE
    missing = [path for path in (settings, secrets, workspace.data_dir) if not path.exists()]
    with writing(workspace, "init"):
        if settings in missing:
            private.write(settings, (files("meigara.config") / "workspace.toml").read_bytes())
        if secrets in missing:
            private.write(secrets, _SECRETS_TEMPLATE.encode())
    return missing


def start_afresh(workspace: Workspace) -> Path | None:
    """Begin an empty store. Returns where the remains of the former one were set aside, if any."""
    with workspace.lock("init --afresh"):
        aside = restoring.set_aside(workspace.data_dir)
        identity.forget(workspace.home)
        with opened_to_write(workspace):
            return aside
