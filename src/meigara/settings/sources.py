"""Settings for the data services."""

from meigara.settings.section import Section


class SourceSettings(Section):
    """The `[sources]` table."""
