"""Settings for messages."""

from meigara.settings.section import Section


class NotifySettings(Section):
    """The `[notify]` table."""
