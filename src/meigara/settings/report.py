"""Settings for the report and the digest."""

from typing import Literal

from pydantic import Field, PositiveFloat

from meigara.settings.section import SettingsTable

Language = Literal["en", "ja"]


class ReportSettings(SettingsTable):
    """The `[report]` table."""

    language: Language
    notable_move: PositiveFloat
    top_cards: int = Field(ge=0, le=100)
