"""Typed settings. Later layers win: `config/defaults/`, `meigara.toml`, `.env`, the environment."""

import logging
import os
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, reduce
from importlib.resources import files
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from pydantic import ValidationError

from meigara.errors import InputError
from meigara.settings.assistant import Profile
from meigara.settings.backup import BackupSettings
from meigara.settings.evaluator import EvaluatorSettings, default_evaluator
from meigara.settings.learning import LearningSettings
from meigara.settings.markets import Markets
from meigara.settings.names import Names
from meigara.settings.notify import NotifySettings
from meigara.settings.report import ReportSettings
from meigara.settings.rotation import RotationSettings
from meigara.settings.schedule import ScheduleSettings
from meigara.settings.screening import ScreeningSettings, default_metrics
from meigara.settings.screens import OwnMetricSettings, Screens
from meigara.settings.section import SettingsTable
from meigara.settings.signals import SignalStages
from meigara.settings.sources import SourceSettings
from meigara.settings.variables import Variable, read_variables

SETTINGS_FILE = "meigara.toml"
SECRETS_FILE = ".env"
RUBRIC_FILE = "rubric.toml"
# Reads plain UTF-8 too. Windows editors often put a byte order mark first.
USER_TEXT_ENCODING = "utf-8-sig"


class Settings(SettingsTable):
    """Every setting of a workspace."""

    markets: Markets
    sources: SourceSettings
    screening: ScreeningSettings
    screens: Screens
    metrics: dict[str, OwnMetricSettings]
    rotation: RotationSettings
    evaluator: EvaluatorSettings
    learning: LearningSettings
    signals: SignalStages
    report: ReportSettings
    notify: NotifySettings
    backup: BackupSettings
    assistant: Profile
    schedule: ScheduleSettings


def load_settings(home: Path, overrides: Mapping[str, Any] | None = None) -> Settings:
    """Read a workspace's settings. `overrides`, nested like the file, win over every layer.

    Whatever is meant as a setting and would have no effect is refused.
    """
    for file in (home / SETTINGS_FILE, home / SECRETS_FILE):
        if not file.exists() and (misnamed := home / f"{file.name}.txt").exists():
            raise InputError(f"{misnamed} is not read under that name. Rename it to {file.name}.")
    in_file, (variables, refusals) = read_toml(home / SETTINGS_FILE), _variables(home)
    if refusals:
        raise InputError(refusals[0])
    written = _written(in_file, variables, overrides or {})
    try:
        return Settings.model_validate(_merged(_defaults_under(written, home), written))
    except ValidationError as error:
        raise InputError(" ".join(_describe(each, variables) for each in error.errors())) from None


def own_settings(home: Path, settings: Settings, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The values of `[screening]` and `[markets]` that come from a layer above the defaults."""
    written = _written(read_toml(home / SETTINGS_FILE), _variables(home)[0], overrides)
    values = settings.model_dump(mode="json")
    return {x: _those_written(values[x], _table(written, x)) for x in ("markets", "screening")}


def settings_for_notice(home: Path) -> Settings | None:
    """The defaults, with the language and the targets that refused settings still give."""
    # Its remarks on lines that do not parse would only repeat the refusal.
    logging.getLogger("dotenv.main").setLevel(logging.ERROR)
    try:
        in_file, tries = read_toml(home / SETTINGS_FILE), [{"urls", "targets"}, {"urls"}]
    except InputError:
        in_file, tries = {}, [{"urls"}]  # which kinds a labelled target takes is not known
    for keys in tries:
        with suppress(InputError, ValidationError):
            written = _written(in_file, _variables(home)[0], {})
            notify = {key: x for key, x in _table(written, "notify").items() if key in keys}
            report = {"language": "ja"} if _table(written, "report").get("language") == "ja" else {}
            return Settings(**_merged(defaults(), {"notify": notify, "report": report}))
    return None


def read_secrets(home: Path, *names: str) -> list[str | None]:
    """Variables from the environment, else from `.env`. An empty one counts as absent."""
    in_file = dotenv_values(home / SECRETS_FILE, encoding=USER_TEXT_ENCODING, interpolate=False)
    return [(os.environ.get(name) or in_file.get(name) or "").strip() or None for name in names]


@cache
def defaults() -> dict[str, Any]:
    """The shipped settings, nested like `meigara.toml`."""
    merged: dict[str, Any] = {}
    for file in (files("meigara.config") / "defaults").iterdir():
        merged |= tomllib.loads(file.read_text(encoding="utf-8"))
    return merged


def read_toml(path: Path) -> dict[str, Any]:
    """A user's TOML file. One that is absent is empty."""
    try:
        return tomllib.loads(_read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Mend that line.") from None


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding=USER_TEXT_ENCODING) if path.exists() else ""
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from None


def _variables(home: Path) -> tuple[list[Variable], list[str]]:
    secrets = home / SECRETS_FILE
    # A folder of that name is someone's virtual environment.
    text = "" if secrets.is_dir() else _read_text(secrets)
    return read_variables(home, text, Names(Settings, defaults()))


def _written(
    in_file: dict[str, Any], variables: list[Variable], overrides: Mapping[str, Any]
) -> dict[str, Any]:
    """Every layer above the defaults, unchecked."""
    tables = ({name.lower(): table} for name, table in in_file.items())
    return reduce(_merged, [*tables, *(each.as_table() for each in variables), overrides], {})


def _merged(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    return dict(below) | {
        key: _merged(_table(below, key), value) if isinstance(value, dict) else value
        for key, value in above.items()
    }


def _table(outer: Mapping[str, Any], name: str) -> dict[str, Any]:
    """Empty if it is absent or no table."""
    return inner if isinstance(inner := outer.get(name), dict) else {}


def _defaults_under(written: Mapping[str, Any], home: Path) -> dict[str, Any]:
    """Some defaults follow from what the workspace sets."""
    screening = defaults()["screening"]
    metrics = default_metrics(screening["metrics"], _table(_table(written, "screening"), "metrics"))
    address = read_secrets(home, "OPENAI_BASE_URL")[0] or ""
    evaluator = default_evaluator(defaults()["evaluator"], _table(written, "evaluator"), address)
    return defaults() | {"screening": screening | {"metrics": metrics}, "evaluator": evaluator}


def _those_written(values: dict[str, Any], written: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: _those_written(value, written[name]) if isinstance(value, dict) else value
        for name, value in values.items()
        if name in written
    }


def _describe(fault: Mapping[str, Any], variables: list[Variable]) -> str:
    path = tuple(map(str, fault["loc"]))
    setters = (each.place for each in reversed(variables) if path[: len(each.path)] == each.path)
    name, mend = ".".join(path), f"Mend it in {next(setters, SETTINGS_FILE)}."
    if fault["type"] == "extra_forbidden":
        nearest = ".".join(Names(Settings, defaults()).nearest(path))
        return f"Unknown setting {name}. The nearest is {nearest}. {mend}"
    return f"Setting {name}: {fault['msg'].removeprefix('Value error, ')}. {mend}"
