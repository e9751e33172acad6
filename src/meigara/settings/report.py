"""Settings for the report and the digest."""

from typing import Literal

from meigara.settings.section import Section

Language = Literal["en", "ja"]


class ReportSettings(Section):
    """The `[report]` table."""

    language: Language
