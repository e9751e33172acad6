"""Settings for running unattended."""

from datetime import time
from typing import Annotated

from pydantic import AfterValidator, Field

from meigara.settings.markets import MarketId
from meigara.settings.section import SettingsTable


def _on_the_wall(moment: time) -> time:
    if moment.tzinfo or moment.second or moment.microsecond:
        raise ValueError('write hours and minutes in the market\'s own time, as "01:00"')
    return moment


WallTime = Annotated[time, AfterValidator(_on_the_wall)]


class ScheduleSettings(SettingsTable):
    """The `[schedule]` table."""

    jp: WallTime
    us: WallTime
    wait_hours: float = Field(ge=0, le=20)
    retry_minutes: float = Field(ge=1, le=600)
    lock_wait_hours: float = Field(ge=0, le=24)
    port: int = Field(ge=1, le=65_535)

    def time_of(self, market: MarketId) -> time:
        due: time = getattr(self, market)
        return due
