"""The evaluator's settings as a bench varies them, and names them."""

from typing import Any

from meigara.errors import InputError
from meigara.settings.evaluator import EvaluatorSettings
from meigara.workspace import Workspace


def changed(workspace: Workspace, changes: str) -> Workspace:
    """The workspace with `scorer.model=x,mode=y` laid over its `[evaluator]` settings."""
    overrides: dict[str, Any] = {}
    for change in changes.split(","):
        name, _, value = map(str.strip, change.partition("="))
        *tables, key = name.removeprefix("evaluator.").split(".")
        table = overrides
        for each in tables:
            table = table.setdefault(each, {}) if isinstance(table, dict) else table
        if not (key and value and isinstance(table, dict)):
            raise InputError(f"--against {change!r} is no setting. Write it as scorer.effort=high.")
        table[key] = value
    try:
        return Workspace.load(workspace.home, {"evaluator": overrides})
    except InputError as error:
        fault = str(error).rpartition(" Mend it")[0]
        raise InputError(f"{fault} Mend it in --against.") from None


def described(settings: EvaluatorSettings) -> str:
    """The backend, and each role's model, effort and prompt."""
    if settings.track == "rules":
        return "rules"
    roles = ((name, getattr(settings, name)) for name in settings.roles)
    named = (f"{name} {own.model} {own.effort} {own.prompt_version}" for name, own in roles)
    return f"{settings.backend}: {', '.join(named)}"
