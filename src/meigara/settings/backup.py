"""Settings for backups."""

from meigara.settings.section import Section


class BackupSettings(Section):
    """The `[backup]` table."""
