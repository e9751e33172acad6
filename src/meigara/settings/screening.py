"""Settings for features and scores."""

from meigara.settings.section import Section


class ScreeningSettings(Section):
    """The `[screening]` table."""
