"""Settings for learned weights, the scorecard and the gate."""

from datetime import date

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from meigara.settings.markets import MarketId
from meigara.settings.section import Fraction, SettingsTable


class GateSettings(SettingsTable):
    """The limits of the gate's checklist."""

    max_p_value: Fraction
    max_weight: Fraction
    recent_days: PositiveInt
    max_missing_rate: Fraction
    min_count_ratio: Fraction


class LearningSettings(SettingsTable):
    """The `[learning]` table."""

    enabled: bool
    apply: bool
    rate: float = Field(ge=0, le=10)
    share: Fraction
    floor: float = Field(ge=0, le=0.33)
    warmup_updates: NonNegativeInt
    min_stocks: int = Field(ge=2)
    min_peers: PositiveInt
    top_n: PositiveInt
    trading_cost: float = Field(ge=0, le=0.1)
    portfolio_size: dict[MarketId, PositiveFloat]
    min_periods: int = Field(ge=2)
    universe_break: PositiveFloat
    gate: GateSettings
    reviewed_breaks: dict[MarketId, tuple[date, ...]]
