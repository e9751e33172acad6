"""Typed settings. Later layers win: `config/defaults/`, `meigara.toml`, `.env`, the environment."""

import logging
import os
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from dotenv import dotenv_values
from pydantic import BaseModel, ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from meigara.errors import InputError
from meigara.settings.assistant import Profile
from meigara.settings.backup import BackupSettings
from meigara.settings.evaluator import EvaluatorSettings, default_evaluator
from meigara.settings.learning import LearningSettings
from meigara.settings.markets import Markets
from meigara.settings.names import Names
from meigara.settings.notify import NotifySettings, Target
from meigara.settings.report import ReportSettings
from meigara.settings.rotation import RotationSettings
from meigara.settings.schedule import ScheduleSettings
from meigara.settings.screening import ScreeningSettings, default_metrics
from meigara.settings.screens import OwnMetricSettings, Screens
from meigara.settings.signals import SignalStages
from meigara.settings.sources import SourceSettings
from meigara.settings.variables import Variable, checked_variables, not_json

SETTINGS_FILE = "meigara.toml"
SECRETS_FILE = ".env"
RUBRIC_FILE = "rubric.toml"
# Reads plain UTF-8 too. Windows editors often put a byte order mark first.
USER_TEXT_ENCODING = "utf-8-sig"


class Settings(BaseSettings):
    """Every setting of a workspace."""

    model_config = SettingsConfigDict(
        env_prefix="MEIGARA_",
        env_nested_delimiter="__",
        env_file_encoding=USER_TEXT_ENCODING,
        dotenv_filtering="only_existing",
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
        defer_build=True,
    )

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


class _OwnUrls(BaseModel):
    urls: list[str]


class _AllTargets(_OwnUrls):
    targets: dict[str, Target]


class _ForOwnUrls(BaseSettings):
    """No more than a notice needs, so that a fault elsewhere does not stop it."""

    model_config = Settings.model_config | SettingsConfigDict(extra="ignore")

    notify: _OwnUrls
    report: dict[str, Any]


class _ForAllTargets(_ForOwnUrls):
    notify: _AllTargets


class _AsWritten(BaseSettings):
    """The tables that shape scores, unchecked. Neither holds a secret."""

    model_config = _ForOwnUrls.model_config

    screening: dict[str, Any] = {}
    markets: dict[str, Any] = {}


class _ShapingDefaults(_AsWritten):
    """The tables on which some defaults depend, unchecked."""

    evaluator: dict[str, Any] = {}


_Model = TypeVar("_Model", bound=BaseSettings)


def load_settings(home: Path, overrides: Mapping[str, Any] | None = None) -> Settings:
    """Read a workspace's settings. `overrides`, nested like the file, win over every layer.

    Whatever is meant as a setting and would have no effect is refused.
    """
    for file in (home / SETTINGS_FILE, home / SECRETS_FILE):
        if not file.exists() and (misnamed := home / f"{file.name}.txt").exists():
            raise InputError(f"{misnamed} is not read under that name. Rename it to {file.name}.")
    names, in_file = Names(Settings, defaults()), read_toml(home / SETTINGS_FILE)
    secrets = home / SECRETS_FILE
    # A folder of that name is someone's virtual environment.
    variables = checked_variables(home, "" if secrets.is_dir() else _read_text(secrets), names)
    try:
        written = _layered(_ShapingDefaults, overrides or {}, secrets, in_file)
        return _layered(Settings, overrides or {}, secrets, in_file, _defaults_under(written, home))
    except ValidationError as error:
        faults = (_describe(fault, names, variables) for fault in error.errors())
        raise InputError(" ".join(faults)) from None
    except SettingsError:
        raise InputError(not_json(variables)) from None


def read_secrets(home: Path, *names: str) -> list[str | None]:
    """Variables from the environment, else from `.env`. An empty one counts as absent."""
    in_file = dotenv_values(home / SECRETS_FILE, encoding=USER_TEXT_ENCODING, interpolate=False)
    return [(os.environ.get(name) or in_file.get(name) or "").strip() or None for name in names]


def _defaults_under(written: _ShapingDefaults, home: Path) -> dict[str, Any]:
    screening = defaults()["screening"]
    metrics = default_metrics(screening["metrics"], written.screening.get("metrics"))
    (address,) = read_secrets(home, "OPENAI_BASE_URL")
    evaluator = default_evaluator(defaults()["evaluator"], written.evaluator, address or "")
    return defaults() | {"screening": screening | {"metrics": metrics}, "evaluator": evaluator}


def own_settings(home: Path, settings: Settings, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The values of `[screening]` and `[markets]` that come from a layer above the defaults."""
    written = _layered(_AsWritten, overrides, home / SECRETS_FILE, read_toml(home / SETTINGS_FILE))
    return _those_written(settings.model_dump(mode="json"), written.model_dump())


def _those_written(values: dict[str, Any], written: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: _those_written(value, written[name]) if isinstance(value, dict) else value
        for name, value in values.items()
        if name in written
    }


def settings_for_notice(home: Path) -> Settings | None:
    """The defaults, with the language and the targets that refused settings still give."""
    # Its remarks on lines that do not parse would only repeat the refusal.
    logging.getLogger("dotenv.main").setLevel(logging.ERROR)
    try:
        in_file, models = read_toml(home / SETTINGS_FILE), [_ForAllTargets, _ForOwnUrls]
    except InputError:
        in_file, models = {}, [_ForOwnUrls]  # which kinds a labelled target takes is not known
    for model in models:
        with suppress(ValueError):
            written = _layered(model, {}, home / SECRETS_FILE, in_file, defaults())
            report = {"language": "ja"} if written.report["language"] == "ja" else {}
            notify = written.notify.model_dump()
            return _layered(Settings, {"notify": notify, "report": report}, None, defaults())
    return None


def _layered(
    model: type[_Model], overrides: Mapping[str, Any], secrets: Path | None, *below: dict[str, Any]
) -> _Model:
    """With no `secrets` file named, the environment is not read either."""

    class Layered(model):  # type: ignore[valid-type, misc]
        @classmethod
        def settings_customise_sources(
            cls,
            settings_cls: type[BaseSettings],
            init_settings: PydanticBaseSettingsSource,
            env_settings: PydanticBaseSettingsSource,
            dotenv_settings: PydanticBaseSettingsSource,
            file_secret_settings: PydanticBaseSettingsSource,
        ) -> tuple[PydanticBaseSettingsSource, ...]:
            tables = (InitSettingsSource(settings_cls, layer) for layer in below)
            return (init_settings, *((env_settings, dotenv_settings) if secrets else ()), *tables)

    return Layered(_env_file=secrets, **overrides)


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


def _describe(fault: Mapping[str, Any], names: Names, variables: list[Variable]) -> str:
    path = tuple(map(str, fault["loc"]))
    setters = (each.place for each in variables if path[: len(each.path)] == each.path)
    name, mend = ".".join(path), f"Mend it in {next(setters, SETTINGS_FILE)}."
    if fault["type"] == "extra_forbidden":
        return f"Unknown setting {name}. The nearest is {'.'.join(names.nearest(path))}. {mend}"
    return f"Setting {name}: {fault['msg'].removeprefix('Value error, ')}. {mend}"
