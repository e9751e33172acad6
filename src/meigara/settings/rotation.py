"""Settings for events, the nightly selection and tiers."""

from typing import Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from meigara.settings.section import Fraction, SettingsTable


class EventSettings(SettingsTable):
    """What counts as news, and for how long."""

    pending_days: int = Field(ge=1, le=60)
    min_revision: PositiveFloat
    min_price_move: PositiveFloat
    min_traded_value_multiple: PositiveFloat
    quiet_days: int = Field(ge=0, le=60)


class RelationSettings(SettingsTable):
    """Which relations count, and how far news may spread along them."""

    min_confidence: Fraction
    ripples_per_day: NonNegativeInt


class RotationSettings(SettingsTable):
    """How stocks take turns, and how tiers are cut."""

    events: EventSettings
    relations: RelationSettings
    longest_waiting_slots: NonNegativeInt
    rival_slots: NonNegativeInt
    revival_rise: PositiveFloat
    max_failure_wait_days: PositiveInt
    tier_ends: tuple[Fraction, Fraction, Fraction]
    due_after_days: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]
    damping_days: PositiveInt
    expires_after_days: PositiveInt

    @model_validator(mode="after")
    def _tiers_in_order(self) -> Self:
        if list(self.tier_ends) != sorted(self.tier_ends):
            raise ValueError("tier_ends must rise from Tier 1 to Tier 3")
        return self
