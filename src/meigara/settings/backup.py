"""Settings for backups."""

from pathlib import Path

from pydantic import NonNegativeInt, PositiveInt

from meigara.settings.section import SettingsTable


class Generations(SettingsTable):
    """How many archives are kept: the most recent, and the last of each day, week and month."""

    recent: PositiveInt
    daily: NonNegativeInt
    weekly: NonNegativeInt
    monthly: NonNegativeInt


class BackupSettings(SettingsTable):
    """The `[backup]` table."""

    nightly: bool
    folder: Path
    keep: Generations
