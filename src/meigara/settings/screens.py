"""Settings for the user's own screens and metrics."""

from typing import Any, Literal

from pydantic import PositiveInt

from meigara.settings.markets import MarketId
from meigara.settings.section import SettingsTable

# Each is checked as a `ScreenSettings` when it is used, so that a broken one stops no night.
Screens = dict[str, dict[str, Any]]


class ScreenSettings(SettingsTable):
    """A `[screens.NAME]` table. Without `market`, the screen is for every market."""

    where: str = ""
    rank_by: str = ""
    top: PositiveInt | None = None
    market: MarketId | None = None
    digest: bool = False


class OwnMetricSettings(SettingsTable):
    """A `[metrics.NAME]` table. `label` and `unit` only say how the metric is shown."""

    formula: str
    label: str = ""
    unit: Literal["number", "fraction", "multiple", "money", "score"] | None = None
