"""Typed settings. Later layers win: `config/defaults/`, `meigara.toml`, `.env`, the environment."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError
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
from meigara.settings.evaluator import EvaluatorSettings
from meigara.settings.learning import LearningSettings
from meigara.settings.markets import Markets
from meigara.settings.notify import NotifySettings
from meigara.settings.report import ReportSettings
from meigara.settings.rotation import RotationSettings
from meigara.settings.schedule import ScheduleSettings
from meigara.settings.screening import ScreeningSettings
from meigara.settings.signals import SignalStages
from meigara.settings.sources import SourceSettings

SETTINGS_FILE = "meigara.toml"
SECRETS_FILE = ".env"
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
    )

    markets: Markets
    sources: SourceSettings
    screening: ScreeningSettings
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
    """Read a workspace's settings. `overrides`, nested like the file, win over every layer."""
    in_file = read_toml(home / SETTINGS_FILE)

    class Layered(Settings):
        @classmethod
        def settings_customise_sources(
            cls,
            settings_cls: type[BaseSettings],
            init_settings: PydanticBaseSettingsSource,
            env_settings: PydanticBaseSettingsSource,
            dotenv_settings: PydanticBaseSettingsSource,
            file_secret_settings: PydanticBaseSettingsSource,
        ) -> tuple[PydanticBaseSettingsSource, ...]:
            below = (InitSettingsSource(settings_cls, layer) for layer in (in_file, defaults()))
            return (init_settings, env_settings, dotenv_settings, *below)

    try:
        return Layered(_env_file=home / SECRETS_FILE, **(overrides or {}))
    except ValidationError as error:
        faults = "; ".join(_describe(fault) for fault in error.errors())
        raise InputError(f"{faults}. Mend it in {SETTINGS_FILE} or the environment.") from None
    except SettingsError as error:
        raise InputError(
            f"A MEIGARA_ variable cannot be read ({error}). Write lists and tables as JSON, "
            """as in MEIGARA_NOTIFY__URLS='["mailto://..."]'."""
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{home / SECRETS_FILE} is not UTF-8. Save it as UTF-8.") from None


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
        return tomllib.loads(path.read_text(encoding=USER_TEXT_ENCODING)) if path.exists() else {}
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Mend that line.") from None


def _describe(fault: Mapping[str, Any]) -> str:
    name = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return f"Unknown setting {name}"
    return f"Setting {name}: {fault['msg'].removeprefix('Value error, ')}"
